"""Opens a PDF, reads its pages, and says which of them are scans."""

import contextlib
import ctypes
import re
import zlib
from itertools import groupby, islice
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from workbench.library.readers import ocr
from workbench.library.readers.content import Content
from workbench.library.readers.limits import (
    MAX_DOCUMENT_BYTES,
    MAX_LINKS,
    MAX_PACKED_BYTES,
    MAX_PDF_PAGES,
    may_unpack_to,
    read_whole,
    too_large,
)
from workbench.library.readers.pdf_about import about
from workbench.library.readers.pdf_headings import Outline
from workbench.library.readers.pdf_lines import lines_of
from workbench.library.readers.pdf_links import links_on
from workbench.library.readers.pdf_mending import mend
from workbench.library.readers.pdf_runs import runs_of
from workbench.library.readers.pdf_text import PageRuns, typeset
from workbench.library.readers.pdfium_lock import PDFIUM_LOCK
from workbench.library.readers.reading import Entry, Outcomes, Problem, Unreadable

_STREAM = re.compile(rb"stream(?<!endstream)\r?\n(?=[\x08\x18\x28\x38\x48\x58\x68\x78])")
_NO_CHARACTER = re.compile("[\x00-\x1f\ue000-\uf8ff\ufffd]")
_STAMP_LENGTH = 80  # A scan may carry a line of real text, such as who downloaded it.
_MAX_PAGE_CHARACTERS = 500_000
_CUT_OFF = "it is a PDF that is cut off; copy or download it again"


def read_pdf(content: Content) -> Outcomes:
    if (content.size or 0) > MAX_PACKED_BYTES:
        raise too_large(MAX_PACKED_BYTES)
    data = read_whole(content.stream, MAX_PACKED_BYTES)
    _refuse_bombs(data)
    is_whole = b"%%EOF" in data[-(2**16) :]
    document = _open(data, is_whole)
    links: list[str] = []
    try:
        pages, lost, recognised = _read_pages(document, content, links)
        with PDFIUM_LOCK:
            metadata, outline = _metadata(document), _outline(document)
    finally:
        with PDFIUM_LOCK:
            document.close()
    if not any(page for number, page in enumerate(pages, 1) if number not in lost):
        reason = next(iter(lost.values()), "it is a PDF with no text on its pages")
        raise Unreadable(reason if is_whole else _CUT_OFF)
    text = typeset(pages, outline, content.alive)
    reading = about(metadata, data, text, [lines_of(page[0]) if page else [] for page in pages[:3]])
    reading.meta |= {"pages": len(pages), "ocr": recognised}
    reading.links = links
    yield Entry("", reading)
    for (_, reason), stretch in groupby(enumerate(lost), key=lambda each: (each[1] - each[0], lost[each[1]])):
        first, *others = (number for _, number in stretch)
        yield Problem(f"pages {first}-{others[-1]}" if others else f"page {first}", reason)
    if not is_whole:
        yield Problem("its end", _CUT_OFF)


def _refuse_bombs(data: bytes) -> None:
    """PDFium unpacks a page's contents whole and cannot be stopped. Pictures it leaves packed."""
    left = 5 * MAX_DOCUMENT_BYTES + min(may_unpack_to(len(data)), 20 * len(data))
    end = 0
    while (stream := _STREAM.search(data, end)) and (end := data.find(b"endstream", stream.end())) > 0:
        if re.search(rb"/Subtype\s*/Image", data[max(0, stream.start() - 600) : stream.start()].rpartition(b" obj")[2]):
            continue
        packed = data[stream.end() : end]
        try:
            # A stream can be packed several times over.
            while packed and left > 0:
                left -= len(packed := zlib.decompressobj().decompress(packed, left))
        except zlib.error:
            continue
        if left <= 0:
            raise Unreadable(
                "it is a PDF that unpacks to far more than its size, as a zip bomb does; print it to a new PDF"
            )


def _open(data: bytes, is_whole: bool) -> Any:
    with PDFIUM_LOCK:
        try:
            document = pypdfium2.PdfDocument(data)
        except pypdfium2.PdfiumError as error:
            if error.err_code == pdfium.FPDF_ERR_PASSWORD:
                raise Unreadable("it is a PDF that needs a password; open it and save a copy without one") from None
            if error.err_code == pdfium.FPDF_ERR_SECURITY:
                raise Unreadable("it is a PDF encrypted for certain readers; save an unprotected copy") from None
            raise Unreadable("it is a damaged PDF; copy or download it again" if is_whole else _CUT_OFF) from None
        if document.get_formtype() == pdfium.FORMTYPE_ACRO_FORM:
            document.init_forms()
        return document


def _read_pages(document: Any, content: Content, links: list[str]) -> tuple[list[PageRuns], dict[int, str], bool]:
    """Also gives the reason for each page that is lost, by its number, and whether OCR read any. Adds to `links`."""
    with PDFIUM_LOCK:
        count = len(document)
    if count > MAX_PDF_PAGES:
        raise Unreadable(f"it has more than {MAX_PDF_PAGES:,} pages; split it into smaller files")
    pages: list[PageRuns] = []
    lost = {}
    recognised, length, ocr_pages = False, 0, content.ocr_pages
    for index in range(count):
        content.alive()
        page: PageRuns = []
        try:
            page, needs_ocr = _read_page(document, index, links)
            if needs_ocr and ocr_pages and ocr.is_installed():
                ocr_pages -= 1
                if runs := ocr.read_page(document, index, content.alive):
                    page, recognised = [runs], True
                elif not page:
                    lost[index + 1] = "it is a scan or picture in which OCR found no text"
            elif needs_ocr:
                way_out = (
                    "add the file to a collection, where OCR reads it" if ocr.is_installed() else ocr.HOW_TO_INSTALL
                )
                lost[index + 1] = f"{needs_ocr}; {way_out}"
        except pypdfium2.PdfiumError:
            lost[index + 1] = "it is damaged; copy or download the PDF again"
        pages.append(page)
        length += sum(len(run.text) for runs in page for run in runs)
        if length > MAX_DOCUMENT_BYTES:
            raise Unreadable(f"it holds more than {MAX_DOCUMENT_BYTES >> 20} MB of text; split it into smaller files")
    return pages, lost, recognised


def _read_page(document: Any, index: int, links: list[str]) -> tuple[PageRuns, str]:
    """Also says why the page needs OCR, if it does."""
    with PDFIUM_LOCK:
        page = document[index]
        try:
            links += islice(links_on(document, page), MAX_LINKS - len(links))
            # What was typed into a form is no part of the page until it is flattened.
            if document.formenv and pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY) == pdfium.FLATTEN_SUCCESS:
                page.close()
                page = document[index]
            text_page = page.get_textpage()
            if text_page.count_chars() > _MAX_PAGE_CHARACTERS:
                raise Unreadable(f"its page {index + 1} has over {_MAX_PAGE_CHARACTERS:,} characters; remove that page")
            directions = runs_of(text_page)
            text = "".join(run.text for runs in directions for run in runs)
            is_scan = len(text) < _STAMP_LENGTH and _is_picture(page, has_text=bool(text))
        finally:
            page.close()
    if len(_NO_CHARACTER.findall(text)) > max(20, 0.4 * len(text)):
        return [], "its fonts do not say which letters they draw, so it has to be read like a scan"
    for run in (run for runs in directions for run in runs):
        run.text = mend(run.text)
    kept = ([run for run in runs if run.text] for runs in directions)
    return list(filter(None, kept)), "it is a scan with no text layer" if is_scan else ""


def _is_picture(page: Any, *, has_text: bool) -> bool:
    width, height = page.get_size()
    covered = shapes = 0
    for drawn in page.get_objects(max_depth=4):
        if drawn.type == pdfium.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = drawn.get_bounds()
            # Inside a form, bounds are in that form's units.
            covered += (right - left) * (top - bottom) if not drawn.level or has_text else width * height
        shapes += drawn.type == pdfium.FPDF_PAGEOBJ_PATH
    # Text that was turned into outlines is a great many shapes.
    return covered > (0.85 if has_text else 0.1) * width * height or (not has_text and shapes > 200)


def _metadata(document: Any) -> dict[str, str]:
    found = {}
    for name in ("Title", "Author", "Subject", "CreationDate", "doi"):
        buffer = ctypes.create_string_buffer(2**14)
        pdfium.FPDF_GetMetaText(document, name.encode() + b"\0", buffer, len(buffer))
        found[name] = " ".join(buffer.raw.decode("utf-16-le", "replace").partition("\0")[0].split())
    return found


def _outline(document: Any) -> Outline:
    outline: Outline = {}
    for bookmark in document.get_toc(max_depth=6):
        if (target := bookmark.get_dest()) and (index := target.get_index()) is not None:
            with contextlib.suppress(UnicodeError):
                outline.setdefault(index, []).append((mend(bookmark.get_title()), bookmark.level + 1))
    return outline
