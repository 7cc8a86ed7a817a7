"""Zip and gzip files. Members are unpacked as they are read, and never written to disk."""

import contextlib
import gzip
import io
import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import PurePosixPath
from typing import IO, Any

from workbench.library.readers.content import Content, placed_in
from workbench.library.readers.limits import (
    BOMB,
    MAX_PACKED_BYTES,
    MAX_RATIO,
    Allowance,
    Exhausted,
    admit,
    is_encrypted,
    may_unpack_to,
    read_whole,
)
from workbench.library.readers.places import Places
from workbench.library.readers.reading import Outcomes, Problem, Unreadable

_JUNK = {"__macosx", "thumbs.db", "desktop.ini"}
_SUPPORT_FILES = (".css", ".js", ".map", ".svg", ".pyc")
_OTHER_OFFICE_FILES = {
    "ppt/presentation.xml": "it is a PowerPoint file; save it as PDF",
    "xl/workbook.bin": "it is a binary workbook; save it as XLSX",
    "META-INF/manifest.xml": "it is an OpenDocument file; save it as DOCX, XLSX or PDF",
    "Index/Document.iwa": "it is a Pages, Numbers or Keynote file; export it as DOCX, XLSX or PDF",
}
_WORD_TEXT = re.compile(r"word/document\d*\.xml")
_UTF8_NAME = 0x800


def read_gzip(content: Content) -> Outcomes:
    name = content.name[:-3] if content.suffix == ".gz" else content.name
    with io.BufferedReader(_Gunzipped(content.stream, content.allowance), 2**16) as stream:
        # While it looks like a bomb, read ahead: one made of JSON Lines would give a million sources before it shows.
        with contextlib.suppress(EOFError, OSError, zlib.error):
            while stream.read(2**22) and stream.tell() > MAX_RATIO * content.stream.tell():
                pass
        stream.seek(0)
        yield from content.read_inner(stream, None, name, declared_html=content.declared_html, charset=content.charset)


class _Gunzipped(io.RawIOBase):
    """gzip does not say how much it holds, so that is counted on the way."""

    def __init__(self, packed: IO[bytes], allowance: Allowance) -> None:
        self._packed = packed
        self._unpacked = gzip.GzipFile(fileobj=packed, mode="rb")
        self._allowance = allowance
        self._counted = 0

    def readinto(self, buffer: Any) -> int:
        data = self._unpacked.read1(min(len(buffer), 2**20))
        buffer[: len(data)] = data
        position = self._unpacked.tell()
        if position > self._counted:
            self._allowance.unpack(position - self._counted)
            self._counted = position
            if position > may_unpack_to(self._packed.tell()):
                raise Exhausted(BOMB)
        return len(data)

    def seek(self, offset: int, whence: int = 0) -> int:
        if (offset, whence) == (0, 0):  # Afresh, since a damaged part may have been met.
            self._packed.seek(0)
            self._unpacked = gzip.GzipFile(fileobj=self._packed, mode="rb")
        return self._unpacked.seek(offset, whence)

    def tell(self) -> int:
        return self._unpacked.tell()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


def read_zip(content: Content) -> Outcomes:
    # A zip is read from its end, and seeking in a packed stream unpacks it again each time.
    stream = io.BytesIO(read_whole(content.stream, MAX_PACKED_BYTES)) if content.depth else content.stream
    with zipfile.ZipFile(stream) as archive:
        content.allowance.open_members(len(archive.infolist()))
        names = set(archive.namelist())
        for marker, reason in _OTHER_OFFICE_FILES.items():
            if marker in names:
                raise Unreadable(reason)
        if main := next(filter(_WORD_TEXT.fullmatch, sorted(names)), None):
            from workbench.library.readers.office import Package
            from workbench.library.readers.word import read_word

            yield from read_word(Package(archive, content.allowance), main)
        elif "xl/workbook.xml" in names:
            from workbench.library.readers.office import Package
            from workbench.library.readers.workbook import read_workbook

            yield from read_workbook(Package(archive, content.allowance), replace(content, stream=stream))
        else:
            yield from _read_members(archive, content)


def _read_members(archive: zipfile.ZipFile, content: Content) -> Outcomes:
    places = Places()
    members = [(path, member) for member in archive.infolist() if not member.is_dir() and (path := _path_of(member))]
    if not members:
        raise Unreadable("it is a zip with no files in it")
    if all(is_encrypted(member) for _, member in members):
        raise Unreadable("it is a zip that needs a password; unpack it and add the folder")
    # Refused before any of it is read, since many modest members can be a bomb together.
    sizes = [member.file_size for _, member in members if member.file_size <= may_unpack_to(member.compress_size)]
    if not content.allowance.covers(sum(sizes)):
        raise Exhausted(BOMB)
    for path, member in members:
        content.alive()
        place = places.claim(path.replace("#", "%23"))
        try:
            if path.lower().endswith(_SUPPORT_FILES):
                raise Unreadable("it is a script, style sheet or drawing; unpack it and name it by itself to add it")
            admit(member, content.allowance)
            stream = archive.open(member)
        except Unreadable as reason:
            yield Problem(place, str(reason))
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
            yield Problem(place, "it is damaged; copy or download the zip again")
        else:
            with stream:
                yield from placed_in(place, content.read_inner(stream, member.file_size, path))


def _path_of(member: zipfile.ZipInfo) -> str:
    """Empty for hidden files and for what a file manager leaves behind."""
    name = member.filename
    if not member.flag_bits & _UTF8_NAME and not name.isascii():
        # macOS writes UTF-8 without saying so.
        unmarked = name.encode("cp437", "replace").decode("utf-8", "replace")
        name = name if "\ufffd" in unmarked else unmarked
    parts = [part for part in PurePosixPath(name.replace("\\", "/")).parts if part.strip("/") not in ("", "..")]
    return "" if any(part.startswith((".", "~$")) or part.lower() in _JUNK for part in parts) else "/".join(parts)
