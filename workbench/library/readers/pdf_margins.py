"""Drops the running headers, footers and page numbers of a PDF."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from workbench.library.readers.pdf_lines import Line, Run, lines_of

# Only a number that stands alone, and counts with the pages, is a page number: CVE-2024-0002 on page 2 is not.
_NUMBER = re.compile(r"(?<![\w.,/-])\d{1,5}(?![\w.,-])")
_ONLY_A_NUMBER = re.compile(
    r"(?:page |p\. |seite |página )?[-–—| ]*(\d{1,4}|[ivx]{1,5})(?: ?(?:of|von|de|sur|/) ?\d+)?[-–—| ]*", re.I
)
_MAX_LINES = 3
_MARGIN = 0.19  # Of the page's height. LaTeX puts its page numbers a sixth of the way up.
_APART = 1.7  # From the page's own text, in font sizes.

Sign = tuple[int, str, int | None]  # Height on the page, the words, and how far its number is from the page's.


def without_margins(pages: list[list[Run]], body_size: float) -> list[list[Run]]:
    candidates = [list(_outer_lines(lines_of(runs), body_size)) for runs in pages]
    seen = Counter(
        sign
        for number, lines in enumerate(candidates, 1)
        for sign in {sign for line in lines for sign in _signs(line, number)}
    )
    # Books change their header with the chapter and between left and right.
    often = 2 if len(pages) < 6 else 3
    kept = []
    for number, (runs, lines) in enumerate(zip(pages, candidates, strict=True), 1):
        running = [
            line
            for line in lines
            if _is_own_number(line, number, runs) or any(_count(seen, sign) >= often for sign in _signs(line, number))
        ]
        own = [run for run in runs if not any(abs(run.y - line.y) < 0.5 * line.size for line in running)]
        kept.append(own or runs)
    return kept


def _count(seen: Counter[Sign], sign: Sign) -> int:
    return sum(seen[sign[0] + shift, sign[1], sign[2]] for shift in (-1, 0, 1))


def _outer_lines(lines: list[Line], body_size: float) -> Iterator[Line]:
    """The first and last few, where a gap sets them off. A table's repeated header has no such gap."""
    for inwards in (lines, lines[::-1]):
        for index, (line, following) in enumerate(pairwise(inwards[: _MAX_LINES + 1])):
            if line.size > 1.25 * body_size or _MARGIN < line.runs[0].depth < 1 - _MARGIN:
                break
            if abs(following.y - line.y) > _APART * max(line.size, body_size):
                steps = [abs(two.y - one.y) for one, two in pairwise(inwards[index + 1 : index + 7])]
                if abs(following.y - line.y) > 1.2 * min(steps, default=0) or _ONLY_A_NUMBER.fullmatch(line.text):
                    yield from inwards[: index + 1]
                break


def _signs(line: Line, page: int) -> Iterator[Sign]:
    height = round(line.y / 4)
    yield height, line.text, None
    for number in _NUMBER.finditer(line.text):
        yield height, line.text[: number.start()] + line.text[number.end() :], int(number[0]) - page
    for run in (line.runs[0], line.runs[-1]):
        if len(line.runs) <= 3 and run.text.isdecimal() and len(run.text) < 6:
            yield height, "", int(run.text) - page


def _is_own_number(line: Line, page: int, runs: list[Run]) -> bool:
    """A page taken from a longer work has another number, which its place in the middle gives away."""
    found = _ONLY_A_NUMBER.fullmatch(line.text)
    if not found or not found[1].isdigit():
        return bool(found)
    middle = (min(run.left for run in runs) + max(run.right for run in runs)) / 2
    return int(found[1]) == page or (len(found[1]) < 4 and abs((line.left + line.right) / 2 - middle) < line.size)
