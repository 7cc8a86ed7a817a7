"""How much a file may hold or unpack to. docs/files.md states these."""

import zipfile
from typing import IO

from workbench.library.readers.reading import Unreadable

MAX_DOCUMENT_BYTES = 20 * 2**20  # One text, page, table or line of JSON Lines.
MAX_EXPORT_BYTES = 100 * 2**20  # A file that is read whole and gives many sources, or is mostly pictures.
MAX_PACKED_BYTES = 256 * 2**20  # A PDF, or a zip or Office file that has to be held in memory.
MAX_PDF_PAGES = 10_000
MAX_FETCHED_OCR_PAGES = 10  # A page takes seconds, and a run is waiting.
MAX_SHEET_CELLS = 10_000_000
MAX_PARTS = 5_000_000  # Values, tags or lines held at once. Each takes up to 200 bytes, however short it is.
MAX_MEMBERS = 100_000
MAX_NESTING = 4
MAX_LINKS = 50_000
LONGEST_LINK = 4000

# Text packs to about a fifth, and repetitive logs and sheets to a fiftieth. Deflate's best is 1,032 to 1.
MAX_RATIO = 250
_ALWAYS_UNPACKED = MAX_DOCUMENT_BYTES

BOMB = (
    f"it unpacks to over {MAX_RATIO} times its size, as a zip bomb does; if you trust it, unpack it and add the files"
)


def too_large(limit: int) -> Unreadable:
    return Unreadable(f"it is larger than {limit >> 20} MB; split it into smaller files")


def too_many(parts: str) -> Unreadable:
    return Unreadable(f"it has more than {MAX_PARTS:,} {parts}; split it into smaller files")


def read_whole(stream: IO[bytes], limit: int) -> bytes:
    stream.seek(0)
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise too_large(limit)
    return data


def may_unpack_to(packed_size: int) -> int:
    return _ALWAYS_UNPACKED + MAX_RATIO * packed_size


class Exhausted(Exception):
    """Ends the whole file, where Unreadable ends only one of its members."""


class Allowance:
    """Shared by all levels of one file, since nested archives multiply what each level may do."""

    def __init__(self, file_size: int) -> None:
        self._bytes = may_unpack_to(file_size)
        self._members = MAX_MEMBERS

    def covers(self, size: int) -> bool:
        return size <= self._bytes

    def unpack(self, size: int) -> None:
        self._bytes -= size
        if self._bytes < 0:
            raise Exhausted(BOMB)

    def open_members(self, count: int) -> None:
        self._members -= count
        if self._members < 0:
            raise Exhausted(f"it holds more than {MAX_MEMBERS:,} files; unpack it and add the folder")


def is_encrypted(member: zipfile.ZipInfo) -> bool:
    return bool(member.flag_bits & 1)


def admit(member: zipfile.ZipInfo, allowance: Allowance) -> None:
    """zipfile never gives more than the size that a member declares, so that size can be trusted."""
    if is_encrypted(member):
        raise Unreadable("it needs a password; unpack it and add the files")
    # zipfile puts no bound on what one block of bzip2 or LZMA unpacks to.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("it is packed by a method other than deflate; unpack it and add the files")
    if member.file_size > may_unpack_to(member.compress_size):
        raise Unreadable(BOMB)
    allowance.unpack(member.file_size)
