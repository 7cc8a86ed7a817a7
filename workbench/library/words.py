"""How text is cut into words, for the index and for ranking alike."""

import functools
import re
import unicodedata
from dataclasses import dataclass

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

# Korean has spaces, but none between a word and its particles.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}"
_UNSPACED_RUN = re.compile(
    "[\u0e00-\u0e7f\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f]{2,}"
)
# A version is one word, and so is C++. In scripts without spaces each character is one, and words are phrases.
WORD = rf"\d+(?:\.\d+)*|[{_UNSPACED}]|[cCfF](?:\+\+|#)|[\p{{L}}\p{{M}}&&[^{_UNSPACED}]]+"
_JOINED_WORDS = re.compile(r"\w+(?:[-_:/.]\w+)*")
_DIGITS_IN_A_NAME = 5

_FILLER = frozenset(
    """
    a about an and any are as at be been but by can could did do does for from had has have how i if in into is it its
    me my no not of on or our s should so such t tell than that the their them then there these they this to was we
    were what when where which who whom why will with would you your
    """.split()  # noqa: SIM905
)


@functools.cache
def analyzer(*, stemmed: bool) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.regex(WORD))
    builder = builder.filter(Filter.remove_long(80)).filter(Filter.lowercase()).filter(Filter.ascii_fold())
    return (builder.filter(Filter.stemmer("english")) if stemmed else builder).build()


def stems(text: str) -> list[str]:
    return analyzer(stemmed=True).analyze(text)


def exact_words(text: str) -> list[str]:
    return analyzer(stemmed=False).analyze(text)


def is_filler(word: str) -> bool:
    return word in _FILLER


def key_stems(text: str) -> list[str]:
    """The stems of a question's telling words, or of all its words if none is telling."""
    every = stems(text)
    return [stem for stem, word in zip(every, exact_words(text), strict=True) if not is_filler(word)] or every


def set_apart_identifiers(text: str) -> tuple[list[str], str]:
    """Those such as CVE-2024-3094, whose parts mean nothing apart, and the text without them."""
    identifiers = []

    def set_apart(match: re.Match[str]) -> str:
        if match[0].isascii() and re.search(r"\d", match[0]) and len(exact_words(match[0])) > 1:
            identifiers.append(match[0])
            return " "
        return match[0]

    return identifiers, _JOINED_WORDS.sub(set_apart, text)


@dataclass(frozen=True, slots=True)
class Wanted:
    """What a query's text asks for: any of these words, by their stems, and any of these runs of words."""

    words: list[str]
    stems: list[str]
    runs: list[str]
    identifiers: list[str]  # Long enough to name one thing, as CVE-2024-3094 and 2.4.59 do and IL-6 does not.
    has_meaning: bool  # To an embedding model, one CVE id or version is much like any other.


@functools.lru_cache(4096)
def wanted(text: str) -> Wanted:
    identifiers, rest = set_apart_identifiers(unicodedata.normalize("NFC", text))
    pairs = [run[start : start + 2] for run in _UNSPACED_RUN.findall(rest) for start in range(len(run) - 1)]
    rest = _UNSPACED_RUN.sub(" ", rest)
    telling = [word for word in exact_words(rest) if not is_filler(word)]
    has_meaning = bool(pairs) or any(word.isalpha() and len(word) > 1 for word in telling)
    naming = [name for name in identifiers if sum(map(str.isdigit, name)) >= _DIGITS_IN_A_NAME]
    naming += [word for word in telling if word.count(".") > 1]
    chosen = telling or ([] if identifiers or pairs else exact_words(rest))
    return Wanted(chosen, stems(" ".join(chosen)), identifiers + pairs, naming, has_meaning)


def has_phrase(text: str, phrase: str) -> bool:
    return f" {' '.join(exact_words(phrase))} " in f" {' '.join(exact_words(text))} "
