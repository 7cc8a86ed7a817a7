"""Mends what typesetting does to words: ligatures, loose accents and hyphens at line ends."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import ftfy

from workbench.library.readers.decoding import tidy

_ACCENTS = dict(zip("¨´`ˆ˜ˇ˘˚˝¸˙", "\u0308\u0301\u0300\u0302\u0303\u030c\u0306\u030a\u030b\u0327\u0307", strict=True))
# These also serve as quotation marks, apostrophes and mathematics, so each counts only on the letters it is usual on.
_LOOSE_ACCENT = re.compile(
    r"([¨ˇ˘˚˝]) ?([A-Za-zı])|([´ˆ]|(?<=[^\W\d_])`)([aeiouyıAEIOU])|(˜)([nao])|(¸) ?([cC])|([cCsS]) ?(¸)"
)
# TeX's older fonts keep their ligatures where control characters belong.
_TEX_LIGATURES = dict(
    zip("\x0b\x0c\x0e\x0f\x1b\x1c\x1d\x1e\x1f", ["ff", "fi", "ffi", "ffl", "ff", "fi", "fl", "ffi", "ffl"], strict=True)
)
_TEX_LIGATURE = re.compile(f"(?<=[A-Za-z])[{''.join(_TEX_LIGATURES)}]|[{''.join(_TEX_LIGATURES)}](?=[a-z]{{2}})")
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u200b\u2028\u2029\ufffe\uffff]|\xad(?!$)")
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fdf]")
_LEADER = re.compile(r" ?(?:\. ?){6,}")  # The dots that lead to a page number.
_WORD = re.compile(r"[^\W\d_]+")
_COMPOUND = re.compile(r"(?<![^\W\d_])(?=([^\W\d_]+-[^\W\d_]+))")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_OPEN_LINK = re.compile(r"(?:https?:|www\.|\b10\.\d{4})\S*$")
# Parts that seldom make one word with what is on the other side of the hyphen.
_FIRST_PARTS = {
    "self",
    "well",
    "cross",
    "third",
    "half",
    "high",
    "low",
    "open",
    "long",
    "short",
    "real",
    "two",
    "three",
}
_LAST_PARTS = {"based", "known", "specific", "related", "free", "level", "term", "scale", "party", "driven", "of"}


def mend(text: str) -> str:
    text = _LEADER.sub(" … ", text).strip() if "." in text else text
    if text.isascii() and text.isprintable() and "`" not in text:
        return text
    text = _TEX_LIGATURE.sub(lambda code: _TEX_LIGATURES[code[0]], text)
    text = _UNSEEN.sub("", ftfy.fix_encoding(ftfy.fixes.fix_surrogates(text)))
    text = _PRESENTATION_FORMS.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
    return tidy(_LOOSE_ACCENT.sub(_accented, text)).strip()


def _accented(match: re.Match[str]) -> str:
    accent, letter = sorted(filter(None, match.groups()), key=lambda part: part not in _ACCENTS)
    composed = unicodedata.normalize("NFC", letter.replace("ı", "i") + _ACCENTS[accent])
    return composed if len(composed) == 1 else match[0]


class Reflow:
    """Joins lines. Whether a hyphen belongs to its word is learnt from the rest of the document."""

    def __init__(self, lines: Iterable[str]) -> None:
        text = "\n".join(lines).lower()
        self._words = Counter(_WORD.findall(text))
        self._compounds = Counter(_COMPOUND.findall(text))
        for halves in re.findall(r"(?<![^\W\d_])([^\W\d_]+)[-\xad‐]\n(?=([^\W\d_]+))", text):
            self._words.subtract(halves)

    def join(self, lines: Iterable[str]) -> str:
        parts: list[str] = []
        for line in lines:
            if parts:
                parts[-1] = self.ended(parts[-1], line)
            parts.append(line)
        return "".join(parts).rstrip("\xad")

    def ended(self, line: str, following: str) -> str:
        """The line as it has to end for the next to follow it directly."""
        end, start = line[-200:].rpartition(" ")[2], following.partition(" ")[0]
        if end.endswith("\xad"):
            return line[:-1]
        if _UNSPACED.match(end[-1:]) and _UNSPACED.match(start):
            return line
        if _OPEN_LINK.search(end):
            runs_on = end.endswith(("-", "_", "=", ":", "//")) or (
                end[-1] in "/." and re.match(r"[a-z\d]\S*[/.=_-]\w", start)
            )
            return line if runs_on else f"{line} "
        if len(end) < 2 or not end.endswith(("-", "‐", "–", "—")) or start in ("and", "or", "und", "oder", "bzw."):
            return f"{line} "
        return line[:-1] if end[-1] in "-‐" and self._is_one_word(end[:-1], start) else line

    def _is_one_word(self, end: str, start: str) -> bool:
        before, after = _WORD.match(end[::-1]), _WORD.match(start)
        if not before or not after:
            return False
        first, last = before[0][::-1], after[0]
        whole, compound = self._words[(first + last).lower()], self._compounds[f"{first}-{last}".lower()]
        if whole > 0 or compound:
            return whole > compound
        if not last.islower() or (first.isupper() or len(first) < 2):
            return False
        first = first.lower()
        if first in _FIRST_PARTS or last in _LAST_PARTS:
            return last in ("er", "est", "ing", "ed", "ly", "ity", "ish")
        return not all(self._words[half] > 0 and len(half) > (1 if "-" in end + start else 3) for half in (first, last))
