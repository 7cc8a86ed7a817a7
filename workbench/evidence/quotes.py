"""Finds a quote in a page despite case, spacing, line-end hyphens and kinds of quotation mark, and nothing else."""

import re

from workbench.evidence.page import Page, fold
from workbench.evidence.run import Span

_MAX_PLACES = 500
_MAX_REMEMBERED = 2000
_PIECES = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|\S")
_LINE_END_HYPHEN = r"(?:\xad|- +)?"
_VERSION = re.compile(r"\d\.\d+$")
# What makes a version another version: 2.3.4rc1, 11.0.0-M12, 1.1.1k.
_VERSION_SUFFIX = re.compile(r"[-.]?(?:alpha|beta|rc|dev|pre|m|a|b)[-.]?\d|-?(?:alpha|beta|rc)\b")
_PATCH_LETTER = re.compile(r"[a-z]\b")
_FIRST_UNSPACED_SCRIPT = "\u0e00"


def find(page: Page, quote: str, within: Span | None = None) -> list[Span]:
    """Where the quote stands as whole words and whole numbers."""
    if within:
        return _find(page, quote, within)
    if (places := page.found.get(quote)) is None:
        if len(page.found) > _MAX_REMEMBERED:
            page.found.clear()
        places = page.found[quote] = _find(page, quote, None)
    return places


def _find(page: Page, quote: str, within: Span | None) -> list[Span]:
    wanted = " ".join(fold(quote).split())
    if not wanted:
        return []
    text = page.folded
    start, end = within or (0, len(text))
    places: list[Span] = []
    position = text.find(wanted, start, end)
    while position >= 0 and len(places) < _MAX_PLACES:
        if _is_whole(text, position, position + len(wanted)):
            places.append((position, position + len(wanted)))
        position = text.find(wanted, position + 1, end)
    if places:
        return places
    numbers = re.findall(r"\d+", wanted)
    if not all(number in text for number in numbers):
        return []
    matches = _loose_pattern(wanted).finditer(text, start, end)
    return [match.span() for match in matches if _is_whole(text, *match.span())][:_MAX_PLACES]


def _loose_pattern(wanted: str) -> re.Pattern[str]:
    parts, previous = [], ""
    for match in _PIECES.finditer(wanted):
        piece = match[0]
        if previous:
            # Words stay apart ("the rapist" is not "therapist"), and so do numbers; a mark may have any spacing.
            same_kind = previous.isalpha() == piece.isalpha() and previous[0].isalnum() and piece[0].isalnum()
            parts.append("[ -]+" if same_kind and piece.isalpha() else " +" if same_kind else " *")
        parts.append(_LINE_END_HYPHEN.join(piece) if piece.isalpha() else re.escape(piece))
        previous = piece
    return re.compile("".join(parts))


def _is_whole(text: str, start: int, end: int) -> bool:
    first, last = text[start], text[end - 1]
    before, after = text[max(0, start - 2) : start].rjust(2), text[end : end + 2].ljust(2)
    if _is_letter(first) and _is_letter(before[1]):
        return False
    if _is_letter(last) and (_is_letter(after[0]) or after == "'t"):
        return False
    if first.isdigit() and (before[1].isdigit() or (before[1] in ".," and before[0].isdigit())):
        return False
    if last.isdigit():
        if after[0].isdigit() or (after[0] in ".," and after[1].isdigit()):
            return False
        if _VERSION.search(text, start, end):
            has_three_parts = text.count(".", start, end) > 1
            return not (_VERSION_SUFFIX.match(text, end) or (has_three_parts and _PATCH_LETTER.match(text, end)))
    return True


def _is_letter(character: str) -> bool:
    """In a script that puts spaces between words."""
    return character.isalpha() and (character < _FIRST_UNSPACED_SCRIPT or "\u1e00" <= character < "\u2000")
