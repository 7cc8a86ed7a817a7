"""JSON Lines, read a line at a time so that the file may be of any size."""

import io
import re
from collections.abc import Generator
from contextlib import closing
from itertools import islice
from typing import Any

import msgspec

from workbench.library.readers.content import Content
from workbench.library.readers.decoding import decode, wide_encoding
from workbench.library.readers.json_documents import DECODER, parse_json, read_object
from workbench.library.readers.limits import MAX_DOCUMENT_BYTES, too_large
from workbench.library.readers.places import Places
from workbench.library.readers.reading import Entry, Outcomes, Problem, Unreadable

_OBJECT_LINE = re.compile(r'\{\s*".*\}', re.DOTALL)
_PROSE_SUFFIXES = (".md", ".markdown", ".log", ".rst")
_LINES_SUFFIXES = (".jsonl", ".ndjson")
_REMARKS = ("#", "//", "```")
_MAX_BAD_LINES = 1000


def is_json_lines(content: Content) -> bool:
    with closing(_lines(content)) as lines:
        start, has_remarks = [], False
        for line in islice(lines, 200):
            if line is None:
                break
            if line.startswith(_REMARKS):
                has_remarks = True
            elif line.strip():
                start.append(line.strip())
            if len(start) == 20:
                break
    objects = sum(bool(_OBJECT_LINE.fullmatch(line)) for line in start)
    if not objects or start[0] in ("[", "{") or start[0].startswith("[{"):
        return False
    if content.suffix in _LINES_SUFFIXES:
        return True
    if content.suffix in _PROSE_SUFFIXES:
        return objects == len(start) > 1 and not has_remarks
    # A damaged line still starts like the others. A note or a log has lines of prose between its objects.
    prose = 0 if content.suffix == ".json" else sum(not line.startswith(("{", "[")) for line in start)
    return objects > 1 and objects * 2 >= len(start) and prose * 10 <= len(start)


def read_json_lines(content: Content) -> Outcomes:
    places = Places()
    count = bad = 0
    for number, line in enumerate(_lines(content), 1):
        if not number % 10_000:
            content.alive()
        if line is not None and (line.isspace() or line.startswith(_REMARKS)):
            continue
        count += 1
        try:
            if line is None:
                raise too_large(MAX_DOCUMENT_BYTES)
            key, reading = read_object(_parse_line(line))
        except RecursionError:
            reason = "this line is nested too deeply to be a document; mend or remove it"
        except ValueError:
            reason = "this line is not a whole JSON object; mend or remove it"
        except Unreadable as problem:
            reason = str(problem)
        else:
            bad = 0
            yield Entry(places.claim(key or str(count)), reading)
            continue
        yield Problem(f"line {number}", reason)
        if (bad := bad + 1) == _MAX_BAD_LINES:
            yield Problem(f"from line {number + 1}", f"{bad:,} lines in a row gave nothing; export the file again")
            return


def _lines(content: Content) -> Generator[str | None, None, None]:
    """None stands for a line that is too long to hold."""
    content.stream.seek(0)
    encoding = wide_encoding(content.stream.read(2000)) or "utf-8"
    content.stream.seek(0)
    text = io.TextIOWrapper(content.stream, encoding, "surrogateescape" if "utf-8" in encoding else "replace")
    try:
        while line := text.readline(MAX_DOCUMENT_BYTES):
            if len(line) < MAX_DOCUMENT_BYTES:
                yield line
                continue
            yield None
            while line and not line.endswith("\n"):
                line = text.readline(MAX_DOCUMENT_BYTES)
    finally:
        if not content.stream.closed:
            text.detach()


def _parse_line(line: str) -> dict[str, Any]:
    try:
        value = DECODER.decode(line)
    except (msgspec.DecodeError, UnicodeError):
        # Another encoding, half a surrogate pair, NaN or a comma at the end.
        value = parse_json(decode(line.encode("utf-8", "surrogateescape")).strip().rstrip(","))
    if not isinstance(value, dict):
        raise ValueError
    return value
