"""Draws one page of a PDF, and finds a quote on it."""

import contextlib
import ctypes
import unicodedata
from collections.abc import Iterator
from typing import Any

import pypdfium2
from pypdfium2 import raw

from workbench.app.views import PageImage
from workbench.errors import WorkbenchError
from workbench.library.readers import PDFIUM_LOCK

_MAX_PIXELS = 4000
_PIECE = 24  # Letters. A quote is found in pieces, since it may run over a column or onto the next page.


def render(data: bytes, number: int, quote: str, width: int) -> PageImage:
    try:
        with PDFIUM_LOCK, contextlib.closing(pypdfium2.PdfDocument(data)) as document:
            number = min(max(number, 1), len(document))
            page = document[number - 1]
            scale = min(width / page.get_width(), _MAX_PIXELS / max(page.get_size()))
            bitmap = page.render(scale, rev_byteorder=True, force_bitmap_format=raw.FPDFBitmap_BGR)
            size = bitmap.width, bitmap.height
            marks = [_in_pixels(page, box, size) for box in _boxes(page.get_textpage(), quote)]
            pixels = bitmap.to_numpy().tobytes()
            bitmap.close()
            return PageImage(number, len(document), *size, pixels, marks)
    except pypdfium2.PdfiumError as error:
        raise WorkbenchError(f"The page cannot be drawn ({error}). Its text is in the reader.") from error


def _letters(text: str) -> str:
    """The reader joined lines, and mended ligatures and accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _boxes(text: Any, quote: str) -> Iterator[tuple[float, float, float, float]]:
    each = [_letters(chr(min(raw.FPDFText_GetUnicode(text, n), 0x10FFFF))) for n in range(text.count_chars())]
    letters, character_of = "".join(each), [n for n, some in enumerate(each) for _ in some]
    wanted, position = _letters(quote), 0
    while position < len(wanted):
        length = min(_PIECE, len(wanted))
        if position + length > len(wanted) or wanted[position : position + length] not in letters:
            position += 1
            continue
        while position + length < len(wanted) and wanted[position : position + length + 1] in letters:
            length += 1
        start = letters.index(wanted[position : position + length])
        first, last = character_of[start], character_of[start + length - 1]
        yield from map(text.get_rect, range(text.count_rects(first, last - first + 1)))
        position += length


def _in_pixels(page: Any, box: tuple[float, ...], size: tuple[int, int]) -> tuple[float, float, float, float]:
    corners = []
    for x, y in (box[:2], box[2:]):
        across, down = ctypes.c_int(), ctypes.c_int()
        raw.FPDF_PageToDevice(page, 0, 0, *size, 0, x, y, across, down)
        corners.append((across.value, down.value))
    (left, right), (top, bottom) = map(sorted, zip(*corners, strict=True))
    return left, top, right - left, bottom - top
