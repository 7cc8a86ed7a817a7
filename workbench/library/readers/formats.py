"""Tells a file's format from its bytes, and turns whatever goes wrong in a reader into a problem."""

import logging
import re
import zlib
from typing import Any
from zipfile import BadZipFile

from workbench.library.readers.content import Content
from workbench.library.readers.decoding import tidy
from workbench.library.readers.limits import LONGEST_LINK, MAX_DOCUMENT_BYTES, MAX_LINKS, Exhausted, too_large
from workbench.library.readers.reading import Entry, Outcomes, Problem, Unreadable

_LONGEST_TITLE = 500
_NO_TEXT = "it has no text"
# Some servers and mail programs put a few bytes first. Prose that mentions the signature has no objects after it.
_PDF = re.compile(rb"\s*%PDF-|.{0,1024}?%PDF-\d\.\d[ \t]*[\r\n]+%[\x80-\xff]{4}", re.DOTALL)
_NOT_READ = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP": (
        "it is a picture; if it shows text, save it as a PDF, which OCR can read"
    ),
    rb"\{\\rtf": "it is an RTF file; save it as DOCX or PDF",
    rb"7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|.{257}ustar(\x00|  \x00)": (
        "it is an archive other than zip or gzip; unpack it and add the folder"
    ),
}


def read_content(content: Content) -> Outcomes:
    if content.depth:
        yield from _outcomes(content)
        return
    try:
        yield from map(_tidied, _outcomes(content))
    except Exhausted as reason:
        yield Problem("", str(reason))


def _outcomes(content: Content) -> Outcomes:
    outcome = None
    try:
        for outcome in _by_signature(content):
            yield outcome
        if outcome is None:
            yield Problem("", _NO_TEXT)
    except Exhausted:
        raise
    except Unreadable as reason:
        yield Problem("", str(reason))
    except (EOFError, OSError, BadZipFile, zlib.error):
        part = "the rest of it" if outcome else "it"
        yield Problem("", f"{part} is damaged or cut off; copy or download it again")
    except RecursionError:
        yield Problem("", "it is nested too deeply to be a document; save what it says as text")
    except MemoryError:
        yield Problem("", "it needs more memory than there is; split it into smaller files")
    except Exception as error:
        # Parsers raise all sorts on damaged input, and one file must not end the adding of a folder.
        logging.getLogger(__name__).debug("Reading %r failed", content.name, exc_info=True)
        yield Problem("", f"it is damaged or of an unusual make ({type(error).__name__}); open it and save it again")


def _by_signature(content: Content) -> Outcomes:
    start = content.stream.read(2048)
    content.stream.seek(0)
    if start.startswith(b"\x1f\x8b"):
        from workbench.library.readers.archives import read_gzip

        return read_gzip(content)
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        from workbench.library.readers.archives import read_zip

        return read_zip(content)
    if re.match(rb"WARC/\d", start):
        from workbench.library.readers.warc import read_warc

        return read_warc(content)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise Unreadable(_about_old_office(content))
    for signature, reason in _NOT_READ.items():
        if re.match(signature, start, re.DOTALL):
            raise Unreadable(reason)
    if _PDF.match(start):
        from workbench.library.readers.pdf import read_pdf

        return read_pdf(content)
    from workbench.library.readers.text_formats import read_text

    return read_text(content)


def _about_old_office(content: Content) -> str:
    """Office also uses its old container to hold an encrypted DOCX or XLSX."""
    start = content.stream.read(2**24)
    if any(name.encode("utf-16-le") in start for name in ("EncryptedPackage", "EncryptionInfo")):
        return "it is an Office file that needs a password; open it and save a copy without one"
    return "it is in an old Office format (DOC, XLS, PPT or MSG); save it as DOCX, XLSX, PDF or EML"


def _tidied(outcome: Entry | Problem) -> Entry | Problem:
    if isinstance(outcome, Problem):
        return Problem(tidy(outcome.place), tidy(outcome.reason))
    reading = outcome.reading
    reading.text = tidy(reading.text)
    if not reading.text or reading.text.isspace():
        return Problem(tidy(outcome.url or outcome.place), _NO_TEXT)
    # Marks for rows and headings add to what the file itself held.
    if len(reading.text) > 2 * MAX_DOCUMENT_BYTES:
        return Problem(tidy(outcome.url or outcome.place), str(too_large(MAX_DOCUMENT_BYTES)))
    reading.title = " ".join(tidy(reading.title[:_LONGEST_TITLE]).split())
    if reading.meta:
        reading.meta = {name: _small(value) for name, value in reading.meta.items() if value}
    if reading.links:
        # A browser ignores line ends and tabs in an address.
        links = (re.sub(r"[\t\r\n]", "", link).partition("#")[0].strip() for link in dict.fromkeys(reading.links))
        reading.links = [link for link in dict.fromkeys(links) if 0 < len(link) <= LONGEST_LINK][:MAX_LINKS]
    if outcome.place.isprintable():
        return outcome
    # Escaping keeps two places apart where dropping characters might not.
    return Entry(repr(outcome.place)[1:-1], reading, outcome.url and tidy(outcome.url))


def _small(value: Any) -> Any:
    """The text keeps all of a list of 3,000 authors; meta travels with every hit."""
    if isinstance(value, list):
        return [_small(item) for item in value[:100]]
    return tidy(value[:2000]) if isinstance(value, str) else value
