"""Bytes to text, in whichever encoding and line ends they were saved with."""

import codecs
import re

from workbench.library.readers.reading import Unreadable

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_META_CHARSET = re.compile(rb"<meta[^>]+charset=[\"']?([\w-]+)", re.IGNORECASE)
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f\ufeff]")
_TERMINAL_COLOURS = re.compile(r"\x1b\[[\d;]*[mK]")
_NOT_TEXT = "it is not text, Markdown, HTML or a web archive"


def decode(data: bytes, declared: str | None = None) -> str:
    text = _TERMINAL_COLOURS.sub("", _characters(data, declared))
    if len(_CONTROLS.findall(text, 0, 4000)) > max(2, min(len(text), 4000) // 50):
        raise Unreadable(_NOT_TEXT)
    return _CONTROLS.sub("", re.sub(r"\r+\n|\r", "\n", text))


def _characters(data: bytes, declared: str | None) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    start = data[:2000]
    for zeros, others, encoding in ((start[1::2], start[::2], "utf-16-le"), (start[::2], start[1::2], "utf-16-be")):
        if zeros.count(0) > len(zeros) / 2 and others.count(0) < len(others) / 20:
            return data.decode(encoding, "replace")
    meta = _META_CHARSET.search(start)
    # Valid UTF-8 is almost never an accident, while labels are often wrong.
    for candidate in ("utf-8", declared, meta and meta[1].decode()):
        if candidate and not candidate.lower().startswith(("utf-16", "utf-32")):
            try:
                return data.decode("cp1252" if candidate.lower() in ("iso-8859-1", "latin1") else candidate)
            except (UnicodeError, LookupError):
                continue
    return _guess(data)


def _guess(data: bytes) -> str:
    nearly = data.decode("utf-8", "replace")
    broken = nearly.count("\ufffd")
    if broken * 4 < len(re.findall(r"[^\x00-\x7f]", nearly)) - broken:
        return nearly
    import charset_normalizer

    guesses = charset_normalizer.from_bytes(data)
    best = guesses.best()
    if best is None:
        raise Unreadable(_NOT_TEXT)
    # A few accents fit many code pages equally well, and Windows-1252 is by far the likeliest of them.
    for guess in guesses:
        as_good = guess.chaos <= best.chaos and guess.coherence >= best.coherence - 0.05
        if as_good and "cp1252" in guess.could_be_from_charset:
            return str(guess)
    return str(best)
