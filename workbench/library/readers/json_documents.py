"""JSON and JSON Lines. An object that reads like a document is a source; other data is set out as fields and rows."""

import io
import json
import re
from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import islice
from typing import Any

import msgspec

from workbench.library.readers.content import Content
from workbench.library.readers.decoding import decode, wide_encoding
from workbench.library.readers.fields import roles_of
from workbench.library.readers.json_text import blocks_of, inline
from workbench.library.readers.limits import MAX_DOCUMENT_BYTES, too_large
from workbench.library.readers.places import Places
from workbench.library.readers.reading import Entry, Outcomes, Problem, Reading, Unreadable
from workbench.library.readers.references import described

# Decimals stay as they are written: version 1.10 is not 1.1.
_DECODER = msgspec.json.Decoder(float_hook=str)
_LENIENT = json.JSONDecoder(parse_float=str, parse_constant=str, strict=False)
_COMMENT_OR_LAST_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*+")|//[^\n]*|/\*[^*]*+\*/|,(?=\s*+[]}])')
_OBJECT_LINE = re.compile(r'\{\s*".*\}', re.DOTALL)
_PROSE_SUFFIXES = (".md", ".markdown", ".log", ".rst")
_LINES_SUFFIXES = (".jsonl", ".ndjson")
_MAX_BAD_LINES = 1000
_DESCRIBING = ("authors", "date", "year", "journal", "doi", "pmid", "url")


def is_json_lines(content: Content) -> bool:
    with closing(_lines(content)) as lines:
        start = []
        for line in islice(lines, 200):
            if line is None:
                break
            if line.strip() and not line.startswith(("#", "//")):
                start.append(line.strip())
            if len(start) == 20:
                break
    objects = sum(bool(_OBJECT_LINE.fullmatch(line)) for line in start)
    if not objects or start[0] in ("[", "{") or start[0].startswith("[{"):
        return False
    if content.suffix in _LINES_SUFFIXES:
        return True
    if content.suffix in _PROSE_SUFFIXES:
        return objects == len(start) > 1
    return objects > 1 and objects >= len(start) * (0.5 if start[0].startswith("{") else 0.9)


def read_json_lines(content: Content) -> Outcomes:
    places = Places()
    count = bad = 0
    for number, line in enumerate(_lines(content), 1):
        if not number % 10_000:
            content.alive()
        if line is not None and (line.isspace() or line.startswith(("#", "//"))):
            continue
        count += 1
        try:
            if line is None:
                raise too_large(MAX_DOCUMENT_BYTES)
            key, reading = _read_object(_parse_line(line))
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
        value = _DECODER.decode(line)
    except (msgspec.DecodeError, UnicodeError):
        # Another encoding, half a surrogate pair, NaN or a comma at the end.
        value = _LENIENT.decode(decode(line.encode("utf-8", "surrogateescape")).strip().rstrip(","))
    if not isinstance(value, dict):
        raise ValueError
    return value


def parse_json(text: str) -> Any:
    """Raises json.JSONDecodeError, which knows the line."""
    try:
        return _DECODER.decode(text)
    except msgspec.DecodeError:
        return _LENIENT.decode(_COMMENT_OR_LAST_COMMA.sub(lambda match: match[1] or "", text))


def read_json(value: Any) -> Outcomes:
    if documents := _documents_in(value):
        places = Places()
        for number, item in enumerate(documents, 1):
            try:
                key, reading = _read_object(item if isinstance(item, dict) else {"text": inline(item)})
                yield Entry(places.claim(key or str(number)), reading)
            except Unreadable as reason:
                yield Problem(f"item {number}", str(reason))
    elif isinstance(value, dict):
        yield Entry("", _read_object(value)[1])
    else:
        yield Entry("", Reading("\n\n".join(blocks_of(value))))


def _is_document(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    roles = roles_of(tuple(value)).keys()
    return bool(roles & {"text", "abstract"} or ("title" in roles and roles & {"authors", "doi", "url", "pmid"}))


def _documents_in(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value if sum(map(_is_document, value)) * 2 > len(value) else []
    # An API wraps its results in a count and a cursor. An object with more to say is a document itself.
    if isinstance(value, dict) and not roles_of(tuple(value)).keys() & {"title", "text", "abstract"}:
        lists = [name for name, item in value.items() if isinstance(item, list) and _documents_in(item)]
        if len(lists) == 1 and len(inline({**value, lists[0]: None})) < 300:
            return value[lists[0]]
    return []


def _read_object(item: dict[str, Any]) -> tuple[str, Reading]:
    """Gives the object's own key too, if it has one."""
    labels = tuple(item)
    roles = roles_of(labels)
    rest = item.copy()
    key = inline(rest.pop(labels[roles["id"][0]])) if "id" in roles else ""
    title = _take_text(rest, labels, roles.get("title", ()))
    body = _take_text(rest, labels, roles.get("text", ())) or _take_text(rest, labels, roles.get("abstract", ()))
    reading = Reading(body or title, title)
    if any(rest.values()) or not body:
        if key and not body:
            rest = {labels[roles["id"][0]]: key} | rest
        reading.date, reading.meta = described(_about(rest))
        if url := reading.meta.pop("url", None):
            reading.meta["canonical_url"] = url
        if title or body or any(item[label] for label in rest if label in item and inline(item[label]) != key):
            reading.text = "\n\n".join(filter(None, [reading.text, *blocks_of(rest)]))
    if not reading.text:
        raise Unreadable("this entry has no text; fill it in or remove it")
    return key or reading.meta.get("pmid") or reading.meta.get("doi", ""), reading


def _take_text(rest: dict[str, Any], labels: tuple[str, ...], positions: Iterable[int]) -> str:
    for position in positions:
        value = rest[labels[position]]
        if isinstance(value, list) and all(isinstance(part, str) for part in value):
            value = "\n\n".join(value)
        if isinstance(value, str) and (value := value.strip()):
            del rest[labels[position]]
            return value
    return ""


def _about(rest: dict[str, Any]) -> dict[str, list[str]]:
    for name in ("metadata", "meta"):
        if isinstance(rest.get(name), dict):
            rest = rest[name] | rest
    labels = tuple(label for label, value in rest.items() if value)
    about = {}
    for role, positions in roles_of(labels).items():
        if role in _DESCRIBING:
            value = rest[labels[positions[0]]]
            about[role] = [inline(part) for part in (value if isinstance(value, list) else [value])]
    return about
