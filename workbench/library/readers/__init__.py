"""Turns the bytes of a file or a fetched page into Markdown-like text. The kind is judged by content."""

import re
import unicodedata

from workbench.library.readers.decoding import decode
from workbench.library.readers.plain import read_plain
from workbench.library.readers.reading import Reading, Unreadable

MAX_DOCUMENT_BYTES = 20 * 2**20

_HTML_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*<(!doctype\s+html|html|head|body)\b", re.I | re.S)
_SIGNATURES = {b"%PDF-": "a PDF", b"PK\x03\x04": "a zip or Office file", b"\xd0\xcf\x11\xe0": "an Office file"}


def read_document(data: bytes, *, declared_html: bool = False, charset: str | None = None) -> Reading:
    if len(data) > MAX_DOCUMENT_BYTES:
        raise Unreadable(f"it is larger than {MAX_DOCUMENT_BYTES >> 20} MB; split it into smaller files")
    for signature, kind in _SIGNATURES.items():
        if data.startswith(signature):
            raise Unreadable(f"it is {kind}, which cannot be read yet; save it as text, Markdown or HTML")
    text = unicodedata.normalize("NFC", decode(data, charset))
    if _HTML_START.match(text[:4000]) or (declared_html and re.search(r"</\w+>|<(p|br)\b", text, re.I)):
        from workbench.library.readers.html import read_html

        reading = read_html(text)
    else:
        reading = read_plain(text)
    if not reading.text.strip():
        raise Unreadable("it has no text")
    return reading
