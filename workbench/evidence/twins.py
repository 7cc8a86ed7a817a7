"""What makes two records the same, and two addresses of one site. Twins among sources are in source_twins."""

import functools
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from workbench.evidence.run import Record

_PLAIN_HOST = re.compile(r"[a-z]+://([a-z0-9._-]+)(?::\d+)?(?:[/?#]|\Z)")


@functools.lru_cache(2**17)
def host_of(url: str) -> str:
    if plain := _PLAIN_HOST.match(url):  # Much faster, and this is asked of every source.
        return plain[1]
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def on_site(url: str, site: str) -> bool:
    """`site` takes in its subdomains, and may go on with the start of a path."""
    host, _, path = site.partition("/")
    return f".{host_of(url)}".endswith(f".{host}") and urlsplit(url).path.startswith(f"/{path}" if path else "")


def comparable(value: Any) -> str:
    return " ".join(value.casefold().split()) if isinstance(value, str) else repr(value)


def pool(records: Sequence[Record]) -> Record:
    """The first record, with its empty cells filled from the others, and all their evidence for its values."""
    values = dict(records[0].values)
    for record in records[1:]:
        values.update({name: value for name, value in record.values.items() if values.get(name) is None})
    evidence = {
        (e.field, repr(e.value), e.source, e.span, e.ok, e.checks): e
        for record in records
        for e in record.evidence
        if comparable(record.values.get(e.field)) == comparable(values.get(e.field))
    }
    sources = dict.fromkeys([*records[0].sources, *(e.source for e in evidence.values())])
    return Record(values, tuple(evidence.values()), tuple(sources))
