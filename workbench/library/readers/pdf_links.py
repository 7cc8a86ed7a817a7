"""The web addresses that a PDF's pages link to."""

import ctypes
from collections.abc import Iterator
from typing import Any

import pypdfium2.raw as pdfium

_LONGEST_ADDRESS = 4096


def links_on(document: Any, page: Any) -> Iterator[str]:
    """The caller holds PDFium's lock."""
    position, link = ctypes.c_int(0), pdfium.FPDF_LINK()
    while pdfium.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
        action = pdfium.FPDFLink_GetAction(link)
        if action and pdfium.FPDFAction_GetType(action) == pdfium.PDFACTION_URI:
            buffer = ctypes.create_string_buffer(_LONGEST_ADDRESS)
            pdfium.FPDFAction_GetURIPath(document, action, buffer, len(buffer))
            yield buffer.value.decode("utf-8", "replace")
