"""Web archives. Each page keeps the URL that it was saved from."""

import io
import re
import zlib
from typing import Any

from workbench.library.readers.content import Content, placed_in
from workbench.library.readers.joining import join
from workbench.library.readers.limits import MAX_PACKED_BYTES, may_unpack_to, too_large
from workbench.library.readers.places import Places
from workbench.library.readers.reading import Entry, Outcomes, Problem, Unreadable

_DOCUMENT_TYPES = re.compile(
    r"html|text/(plain|(x-)?markdown|csv|tab-sep)|pdf|officedocument|rfc822|bibtex|research-info|[/+]json|octet-stream|^$"
)


def read_warc(content: Content) -> Outcomes:
    """Images, scripts and redirects are passed over without a word: they are no documents."""
    from warcio import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    places = Places()
    try:
        for record in ArchiveIterator(_Unpacked(content.stream)):
            content.alive()
            url = (record.rec_headers.get_header("WARC-Target-URI") or "").strip("<>")
            if record.rec_type in ("response", "resource") and url.startswith(("http://", "https://")):
                try:
                    yield from _read_page(record, url, places, content)
                except Unreadable as reason:
                    yield Problem(url, str(reason))
    except (ArchiveLoadFailed, OSError, zlib.error):
        raise Unreadable("the rest of the archive is damaged or cut off; copy or download it again") from None


def _read_page(record: Any, url: str, places: Places, content: Content) -> Outcomes:
    headers = record.http_headers
    content_type = ((headers.get_header("Content-Type") if headers else record.content_type) or "").lower()
    status = headers.get_statuscode() if headers else "200"
    if not _DOCUMENT_TYPES.search(content_type) or status.startswith("3"):
        return
    if not status.startswith("2"):
        raise Unreadable(f"it was saved as an error page (HTTP {status})")
    # A body may be compressed once more, as it was sent.
    limit = min(MAX_PACKED_BYTES, may_unpack_to(record.length or 0))
    data = record.content_stream().read(limit + 1)
    content.allowance.unpack(max(0, len(data) - (record.length or 0)))
    if len(data) > limit:
        raise too_large(limit)
    record.raw_stream.read(2**16)
    if getattr(record.raw_stream, "limit", 0) > 0:
        raise Unreadable("the archive ends in the middle of it; copy or download the archive again")
    if "octet-stream" in content_type and not data.startswith((b"%PDF-", b"PK")):
        return
    charset = re.search(r"charset=\"?([\w-]+)", content_type)
    html = "html" in content_type
    # As for a fetched page, one URL is one source, however many entries are behind it.
    inner = content.read_inner(
        io.BytesIO(data), len(data), "", declared_html=html, charset=charset[1] if charset else None
    )
    reading, problems = join(inner)
    if reading and reading.text.strip():
        yield Entry(places.claim(url), reading, url)
    elif not problems:
        raise Unreadable("it has no text")
    yield from placed_in(url, iter(problems))


class _Unpacked(io.RawIOBase):
    """warcio takes gzip's EOFError for the archive's proper end."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._position = 0

    def read(self, size: int = -1) -> bytes:
        try:
            data: bytes = self._stream.read1(size)
        except EOFError as error:
            raise OSError(error) from error
        self._position += len(data)
        return data

    def tell(self) -> int:
        return self._position
