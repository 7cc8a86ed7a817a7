"""A PDF page's characters, gathered into runs: words that stand side by side with no wide gap."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pypdfium2.raw as pdfium

from workbench.library.readers.pdf_lines import LIST_MARK, Run

# PDFium gives 2 for a hyphen at a line's end, and adds no line break after it.
_WORD = re.compile("[^ \t\r\n\xa0\x02\ufffe]+[\x02\ufffe]?|[\x02\ufffe]")
_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?!um)|cmbx|cmb\d|sfbx|sfsx|ssbx", re.IGNORECASE)
_FIXED_WIDTH = re.compile(
    r"mono(?!type)|courier|consol|menlo|typewriter|cmtt|sftt|nimbusmon|lettergothic", re.IGNORECASE
)
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufefc]")
_CELL_GAP, _FIXED_WIDTH_CELL_GAP, _LIST_GAP = 0.9, 1.5, 3.5  # In font sizes.


def runs_of(text_page: Any) -> list[list[Run]]:
    """A list for each direction that text runs in, the main one first. Each is turned upright."""
    by_direction: dict[int, list[Run]] = {}
    for direction, word in _Characters(text_page).words():
        by_direction.setdefault(direction, []).append(word)
    left, bottom, right, top = text_page.page.get_bbox()
    turned = []
    for direction, words in by_direction.items():
        edges = [_upright(x, y, direction)[1] for x in (left, right) for y in (bottom, top)]
        turned.append(runs := _runs(words))
        for run in runs:
            run.depth = (run.y - min(edges)) / max(1, max(edges) - min(edges))
    return sorted(turned, key=lambda runs: -sum(len(run.text) for run in runs))


def _runs(words: list[Run]) -> list[Run]:
    # In a tight table, cells are told from words by starting at the same place in line after line.
    spaced = [two for one, two in pairwise(words) if not two.fixed_width and two.left - one.right > 0.5 * two.size]
    stops = Counter(round(word.left, 1) for word in spaced)
    at_stops = {id(word) for word in spaced if stops[round(word.left, 1)] > 2}
    groups = [[words[0]]]
    for word in words[1:]:
        if _goes_on(groups[-1], word, id(word) in at_stops):
            groups[-1].append(word)
        else:
            groups.append([word])
    return [_merged(group, order) for order, group in enumerate(groups)]


def _goes_on(words: list[Run], word: Run, is_at_stop: bool) -> bool:
    last = words[-1]
    size = max(last.size, word.size)
    if abs(word.y - last.y) > 0.6 * size:
        return False
    gap = word.left - last.right
    if gap < -size and any(_RIGHT_TO_LEFT.search(each.text) for each in (word, *words[-5:])):
        gap = min(each.left for each in words) - word.right
    if len(words) == 1 and LIST_MARK.fullmatch(last.text):
        return -size < gap < _LIST_GAP * size
    widest = _FIXED_WIDTH_CELL_GAP if last.fixed_width and word.fixed_width else _CELL_GAP
    return not is_at_stop and -size < gap < widest * size


def _merged(words: list[Run], order: int) -> Run:
    sizes: Counter[float] = Counter()
    text = ""
    for index, word in enumerate(words):
        sizes[word.size] += len(word.text)
        last = words[index - 1]
        # PDFium breaks the line at a raised or lowered character.
        touches = abs(word.left - last.right) < 0.08 * word.size and abs(word.y - last.y) > 0.1 * word.size
        is_note = index == 1 and last.text.isdigit() and last.size < word.size and word.text.istitle()
        if index and (is_note or not touches):
            text += " "
        elif index and text[-1].isdigit() and not word.text.isalpha() and word.y < last.y and word.size < last.size:
            text += "^"
        text += word.text
    size = sizes.most_common(1)[0][0]
    lettered = [word for word in words if any(map(str.isalpha, word.text))] or words
    return Run(
        text,
        min(word.left for word in words),
        max(word.right for word in words),
        next(word.y for word in words if word.size == size),
        size,
        all(word.bold for word in lettered),
        all(word.fixed_width for word in lettered),
        order,
    )


class _Characters:
    """Asks PDFium about the ends of each word only, since every call costs a microsecond or two."""

    def __init__(self, text_page: Any) -> None:
        self._page = text_page.raw
        self._matrix, self._box = pdfium.FS_MATRIX(), pdfium.FS_RECTF()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._name = ctypes.create_string_buffer(200)
        self._faces: dict[bytes, tuple[bool, bool]] = {}

    def words(self) -> Iterator[tuple[int, Run]]:
        codes = (
            pdfium.FPDFText_GetUnicode(self._page, index) for index in range(pdfium.FPDFText_CountChars(self._page))
        )
        text = "".join(chr(code) if 0 < code < 0x110000 else "\ufffd" for code in codes)
        for word in _WORD.finditer(text):
            start, end = word.span()
            direction, size = self._direction_and_size(start)
            for piece in self._pieces(text, start, end, direction, size):
                yield direction, piece

    def _pieces(self, text: str, start: int, end: int, direction: int, size: float) -> Iterator[Run]:
        """A word that leaves its baseline is parted there: 10 with a raised 6 is not 106."""
        whole = self._word(text, start, end, direction, size)
        has_digits = not text[start:end].isalpha() and any(map(str.isdigit, text[start:end]))
        inner = range(start + 1, end) if has_digits else range(max(start + 1, end - 1), end)
        if all(abs(self._baseline(index, direction) - whole.y) < 0.25 * size for index in inner):
            yield whole
            return
        y = whole.y
        for index in range(start + 1, end):
            if abs((next_y := self._baseline(index, direction)) - y) >= 0.25 * size:
                yield self._word(text, start, index, direction, size)
                start, y, size = index, next_y, self._direction_and_size(index)[1]
        yield self._word(text, start, end, direction, size)

    def _direction_and_size(self, index: int) -> tuple[int, float]:
        pdfium.FPDFText_GetMatrix(self._page, index, matrix := self._matrix)
        size = pdfium.FPDFText_GetFontSize(self._page, index)
        degrees = math.degrees(math.atan2(matrix.b, matrix.a)) + (180 if size < 0 else 0)
        size = abs(size) * math.hypot(matrix.c, matrix.d)
        if size < 2:  # A bitmap font, which carries its scale inside.
            pdfium.FPDFText_GetLooseCharBox(self._page, index, box := self._box)
            size = max(2, abs(box.top - box.bottom))
        return round(degrees / 15) * 15 % 360, round(size, 1)

    def _baseline(self, index: int, direction: int) -> float:
        pdfium.FPDFText_GetCharOrigin(self._page, index, self._x, self._y)
        return _upright(self._x.value, self._y.value, direction)[1]

    def _word(self, text: str, start: int, end: int, direction: int, size: float) -> Run:
        edges = []
        for index in {start, end - 1}:
            pdfium.FPDFText_GetLooseCharBox(self._page, index, box := self._box)
            edges += [_upright(box.left, box.top, direction)[0], _upright(box.right, box.bottom, direction)[0]]
        self._name.value = b""
        pdfium.FPDFText_GetFontInfo(self._page, (start + end) // 2, self._name, len(self._name), None)
        if (name := self._name.value) not in self._faces:
            face = name.decode("latin-1")
            self._faces[name] = bool(_BOLD.search(face)), bool(_FIXED_WIDTH.search(face))
        written = text[start : end - 1] + "-" if text[end - 1] in "\x02\ufffe" else text[start:end]
        return Run(written, min(edges), max(edges), self._baseline(start, direction), size, *self._faces[name])


def _upright(x: float, y: float, direction: int) -> tuple[float, float]:
    """Along the line, and down the page."""
    if not direction:
        return x, -y
    cos, sin = math.cos(math.radians(direction)), math.sin(math.radians(direction))
    return x * cos + y * sin, x * sin - y * cos
