"""Turns a file or a fetched page into Markdown-like text. The kind is judged by content, and parsers load late."""

import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from workbench.library.readers.content import Content
from workbench.library.readers.formats import read_content
from workbench.library.readers.joining import join
from workbench.library.readers.limits import MAX_DOCUMENT_BYTES, MAX_FETCHED_OCR_PAGES, MAX_PDF_PAGES, Allowance
from workbench.library.readers.ocr import is_installed as has_ocr
from workbench.library.readers.pdfium_lock import PDFIUM_LOCK
from workbench.library.readers.reading import Entry, Problem, Reading, Unreadable

__all__ = [
    "MAX_DOCUMENT_BYTES",
    "PDFIUM_LOCK",
    "Entry",
    "Problem",
    "Reading",
    "Unreadable",
    "read_document",
    "read_file",
    "reader_version",
]

_VERSION = 5  # Raise it whenever a file would give other text or links, so that collections read their files again.


class _Interrupted(BaseException):
    """Carries what the caller's `alive` raised past the handlers for bad content."""


def reader_version() -> str:
    return f"{_VERSION}+ocr" if has_ocr() else str(_VERSION)


def read_file(path: Path, *, alive: Callable[[], None] = lambda: None, ocr: bool = True) -> Iterator[Entry | Problem]:
    """Gives at least one outcome, and never raises for bad content. Long work calls `alive` now and then."""

    def report() -> None:
        try:
            alive()
        except Exception as error:
            raise _Interrupted(error) from None

    try:
        # Opening a pipe would wait for ever.
        if path.exists() and not path.is_file():
            yield Problem("", "it is not a regular file")
            return
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            ocr_pages = MAX_PDF_PAGES if ocr else 0
            yield from read_content(Content(file, size, path.name, Allowance(size), read_content, report, ocr_pages))
    except _Interrupted as interrupted:
        raise interrupted.args[0] from None
    except OSError as error:
        yield Problem("", f"it cannot be opened ({error.strerror})")


def read_document(data: bytes, *, declared_html: bool = False, charset: str | None = None) -> Reading:
    """One text for a fetched page, whatever it holds. Several threads may call it at once."""
    content = Content(
        io.BytesIO(data),
        len(data),
        name="",
        allowance=Allowance(len(data)),
        reader=read_content,
        alive=lambda: None,
        ocr_pages=MAX_FETCHED_OCR_PAGES,
        declared_html=declared_html,
        charset=charset,
    )
    reading, problems = join(read_content(content))
    if reading is None:
        raise Unreadable(problems[0].reason)
    if problems:
        reading.meta["skipped"] = [f"{problem.place or 'a part'}: {problem.reason}" for problem in problems[:5]]
    return reading
