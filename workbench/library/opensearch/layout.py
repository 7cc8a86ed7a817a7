"""How documents lie in an index: in one that we made, or in another whose fields the user has mapped."""

import datetime
import hashlib
import re
from typing import Any
from urllib.parse import quote

from workbench.library import words
from workbench.library.readers.reading import iso_date
from workbench.library.word_index import places
from workbench.store.collections import Collection, Document

ROLES = ("text", "title", "url", "date", "authors", "doi")
OWN_MARK = {"search_workbench": 1}

_OWN_FIELDS = {"text": "text", "title": "title", "url": "url", "date": "date"}
_FOLDED = ["lowercase", "asciifolding"]
# Java names Unicode's scripts with "Is" in front.
_WORD = re.sub(r"\\p\{(?=\w{3})", r"\\p{Is", words.WORD)

OWN_INDEX = {
    "settings": {
        "auto_expand_replicas": "0-1",
        "analysis": {
            "tokenizer": {"words": {"type": "pattern", "pattern": _WORD, "group": 0}},
            "filter": {"english": {"type": "stemmer", "language": "porter2"}},
            "analyzer": {
                "exact": {"tokenizer": "words", "filter": _FOLDED},
                "stems": {"tokenizer": "words", "filter": [*_FOLDED, "english"]},
            },
        },
    },
    "mappings": {
        "_meta": OWN_MARK,
        "dynamic": False,
        "properties": {
            "key": {"type": "keyword"},
            "origin": {"type": "keyword"},
            "place": {"type": "keyword"},
            "date": {"type": "date"},
            "title": {"type": "text", "analyzer": "stems", "index_options": "freqs", "copy_to": ["stems", "exact"]},
            "text": {"type": "text", "index": False, "copy_to": ["stems", "exact"]},
            "stems": {"type": "text", "analyzer": "stems", "index_options": "freqs"},
            "exact": {"type": "text", "analyzer": "exact"},
        },
    },
}


def key_of(name: str) -> str:
    """Of a URL, which may be too long for an id, or of a file's path, which stays on this machine."""
    return hashlib.sha256(name.encode()).hexdigest()[:32]


def as_stored(document: Document) -> dict[str, Any]:
    stored = {name: getattr(document, name) for name in ("url", "title", "text", "date", "meta")}
    return stored | {"key": key_of(document.url), "origin": key_of(document.origin), "place": places(document.url)}


def wanted_fields(fields: dict[str, str]) -> list[str]:
    return list(fields.values()) or [*_OWN_FIELDS, "meta"]


def own_address(collection: Collection) -> str:
    """What stands before the id in the URL of a document that has none."""
    return f"opensearch://{collection.name}/"


def as_document(collection: Collection, hit: dict[str, Any]) -> Document:
    assert collection.cluster
    fields, stored = collection.cluster.fields or _OWN_FIELDS, hit.get("_source") or {}
    values = {role: _values(stored, field) for role, field in fields.items()}
    first = {role: some[0] for role, some in values.items() if some}
    url = first.get("url") or own_address(collection) + quote(hit["_id"], safe="")
    mapped = {"authors": values.get("authors"), "doi": first.get("doi")}
    meta = {k: v for k, v in mapped.items() if v} if collection.cluster.fields else stored.get("meta") or {}
    return Document(url, first.get("title") or url, "\n\n".join(values["text"]), _day(first.get("date", "")), meta)


def _values(stored: Any, field: str) -> list[str]:
    """A field's name may lead through objects and lists of them."""
    if isinstance(stored, list):
        return [value for item in stored for value in _values(item, field)]
    if not field:
        return [] if stored is None or isinstance(stored, dict) else [str(stored)]
    name, _, rest = (field, "", "") if isinstance(stored, dict) and field in stored else field.partition(".")
    return _values(stored.get(name), rest) if isinstance(stored, dict) else []


def _day(written: str) -> str | None:
    if re.fullmatch(r"\d{9,13}", written):  # Since 1970, in seconds or in milliseconds.
        seconds = int(written) / (1000 if len(written) > 10 else 1)
        return datetime.datetime.fromtimestamp(seconds, datetime.UTC).date().isoformat()
    if re.fullmatch(r"\d{4}(-\d\d)?", written):
        written = f"{written}-01-01"[:10]
    return iso_date(written)
