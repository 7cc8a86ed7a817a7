"""Guesses the encoding of text that is not Unicode and does not say what it is."""

import re

# Rarer ones only add wrong guesses.
_USUAL = [
    "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258", "cp874", "cp866", "cp850",
    "iso8859_2", "iso8859_5", "iso8859_7", "koi8_r", "koi8_u", "mac_roman", "cp932", "euc_jp", "gb18030", "cp950",
    "big5hkscs", "cp949",
]  # fmt: skip
_WESTERN = ("àâæçéèêëîïôœùûü", "äöüßé", "áéíñóúü", "áàâãçéêíóôõú", "àèéìòù", "åäöé", "æøåé", "áðéíóúýþæö")
_CENTRAL = ("áčďéěíňóřšťúůýž", "ąćęłńóśźż", "áéíóöőúüű", "áäčďéíĺľňóôŕšťúýž", "čćđšž")
_ALPHABETS = {"cp1252": _WESTERN, "cp1254": ("çğıöşüâîi\u0307",), "mac_roman": _WESTERN, "cp850": _WESTERN}
_SIGNS = set("‘’‚“”„«»–—…•·€£¥°±×µ²³½¼¾©®™§¿¡ªº´\xa0\xad")
_ODD = re.compile(r"[^\x00-\x7f]{4}|[a-zß-ÿ][À-Þ]|[A-Z][À-ÞŠŒŽŸ][a-z]{2}|[A-Za-z][‚„«¿¡£¥³¼½¾©§ªº±€][a-z]")


def guess_code_page(sample: bytes) -> str | None:
    """Statistics need a few sentences, so what a few characters can settle is tried first."""
    for encoding, alphabets in _ALPHABETS.items():
        if _is_spelt_with(alphabets, sample.decode(encoding, "replace")):
            return encoding
    for encoding in ("cp932", "euc_jp"):
        text = sample.decode(encoding, "replace")
        if "\ufffd" not in text and len(re.findall("[ぁ-ん]", text)) * 4 > len(re.findall(r"[^\x00-\x7f]", text)):
            return encoding
    for encoding in ("cp1251", "koi8_r", "cp866"):
        if _is_russian(sample.decode(encoding, "replace")):
            return encoding
    # A list of Western names can pass for these too, but has far fewer accents.
    accents = len(re.findall(rb"[\x80-\xff]", sample))
    if accents > max(5, len(sample) / 20) and _is_spelt_with(_CENTRAL, sample.decode("cp1250", "replace")):
        return "cp1250"
    import charset_normalizer

    guesses = charset_normalizer.from_bytes(sample, cp_isolation=_USUAL)
    best = guesses.best()
    if best is None:
        # Rules drawn in characters and the like are too messy for it.
        return "cp1252" if accents * 5 < len(sample) else None
    # A few accents fit many code pages equally well, and Windows-1252 is by far the likeliest of them.
    for guess in guesses:
        as_good = guess.chaos <= best.chaos and guess.coherence >= best.coherence - 0.05
        if as_good and "cp1252" in guess.could_be_from_charset:
            return "cp1252"
    return best.encoding


def _is_spelt_with(alphabets: tuple[str, ...], text: str) -> bool:
    """Whether it is ASCII but for the accents of one language, and punctuation in likely places."""
    others = set("".join(character for character in set(text) - _SIGNS if not character.isascii()).lower())
    has_latin_words = bool(re.search("[A-Za-z]{2}", text)) or not others
    return has_latin_words and any(others <= set(letters) for letters in alphabets) and not _ODD.search(text)


def _is_russian(text: str) -> bool:
    """Eight small letters make up over half of any Russian text."""
    others = len(re.findall(r"[^\x00-\x7f]", text))
    in_words = "".join(re.findall(r"\b[А-ЯЁ]?[а-яё]+\b", text))
    return len(in_words) > max(10, 0.8 * others) and len(re.findall("[оеаинтср]", in_words)) > 0.48 * len(in_words)
