"""JSON. An object that reads like a document is a source; other data is set out as fields and rows."""

import json
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import msgspec

from workbench.library.readers.fields import roles_of
from workbench.library.readers.json_text import blocks_of, inline
from workbench.library.readers.limits import MAX_PARTS, too_many
from workbench.library.readers.places import Places
from workbench.library.readers.reading import Entry, Outcomes, Problem, Reading, Unreadable
from workbench.library.readers.references import described

# Decimals stay as they are written: version 1.10 is not 1.1.
DECODER = msgspec.json.Decoder(float_hook=str)
_LENIENT = json.JSONDecoder(parse_float=str, parse_constant=str, strict=False)
_COMMENT_OR_LAST_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//[^\n]*|/\*[^*]*+\*/|,(?=\s*+[]}])')
_DESCRIBING = ("authors", "date", "year", "journal", "doi", "pmid", "url")


def parse_json(text: str) -> Any:
    """Raises json.JSONDecodeError, which knows the line."""
    if len(text) > MAX_PARTS and text.count(",") + text.count("[") > MAX_PARTS:
        raise too_many("values")
    try:
        return DECODER.decode(text)
    except msgspec.DecodeError:
        return _LENIENT.decode(_COMMENT_OR_LAST_COMMA.sub(lambda match: match[1] or "", text))


def read_json(value: Any) -> Outcomes:
    if documents := _documents_in(value):
        yield from _read_documents(documents)
    elif isinstance(value, dict):
        yield Entry("", read_object(value)[1])
    else:
        yield Entry("", Reading("\n\n".join(blocks_of(value))))


def _read_documents(items: list[Any]) -> Outcomes:
    places = Places()
    for number, item in enumerate(items, 1):
        if isinstance(item, Problem):
            yield item
            continue
        try:
            key, reading = read_object(item if isinstance(item, dict) else {"text": inline(item)})
            yield Entry(places.claim(key or str(number)), reading)
        except Unreadable as reason:
            yield Problem(f"item {number}", str(reason))


def salvage_documents(text: str) -> Outcomes | None:
    """The whole objects of a damaged array of documents. Each is found by starting as the first one does."""
    first = re.match(r'\s*\[(\s*)\{\s*("[^"]*")', text)
    if not first:
        return None
    indent = first[1][first[1].rfind("\n") :] if "\n" in first[1] else ""
    opening = re.escape(indent) + r"\{" if indent else rf"\{{(?=\s*{re.escape(first[2])})"
    starts = [match.end() - 1 for match in re.finditer(opening, text)]
    items: list[Any] = []
    line, counted = 1, 0
    for start, end in pairwise([*starts, len(text)]):
        line, counted = line + text.count("\n", counted, start), start
        try:
            item, length = _LENIENT.raw_decode(text[start:end])
        except ValueError:
            item, length = None, 0
        is_whole = length and not text[start + length : end].strip(", \t\n]")
        items.append(item if is_whole else Problem(f"line {line}", "this JSON object is damaged or cut off; mend it"))
    return _read_documents(items) if _documents_in([item for item in items if isinstance(item, dict)]) else None


def _is_document(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    roles = roles_of(tuple(value)).keys()
    return bool(roles & {"text", "abstract"} or ("title" in roles and roles & {"authors", "doi", "url", "pmid"}))


def _documents_in(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value if sum(map(_is_document, value)) * 2 >= len(value) else []
    # An API wraps its results in a count and a cursor. An object with more to say is a document itself.
    if isinstance(value, dict) and not roles_of(tuple(value)).keys() & {"title", "text", "abstract"}:
        lists = [name for name, item in value.items() if isinstance(item, list) and _documents_in(item)]
        if len(lists) == 1 and len(inline({**value, lists[0]: None})) < 300:
            return value[lists[0]]
    return []


def read_object(item: dict[str, Any]) -> tuple[str, Reading]:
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
