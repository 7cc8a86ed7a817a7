"""What makes two sources, or two records, the same."""

import functools
import re
import zlib
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from workbench.evidence.run import Record, Source

_TRACKING = re.compile(r"utm_.*|fbclid|gclid|msclkid|mc_[ce]id")
_DOI = re.compile(r"10\.\d{4,9}/\S+")
_SKETCH_SIZE = 64
_NEAR_IDENTICAL = 0.9
_SHORTEST_COMPARED = 5  # Words.


@functools.lru_cache(2**17)
def host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def on_site(url: str, site: str) -> bool:
    """`site` takes in its subdomains, and may go on with the start of a path."""
    host, _, path = site.partition("/")
    return f".{host_of(url)}".endswith(f".{host}") and urlsplit(url).path.startswith(f"/{path}" if path else "")


def identities(source: Source) -> dict[str, str]:
    """Keys that only the same document has, each with the words for what it is."""
    keys = {_canonical(source.url): "same address"}
    canonical = str(source.meta.get("canonical_url") or "")
    # Many sites wrongly name their front page as every page's canonical address.
    if canonical.partition("://")[2].strip("/").count("/"):
        keys[_canonical(canonical)] = "same address"
    if doi := _DOI.search(str(source.meta.get("doi") or (source.url if on_site(source.url, "doi.org") else ""))):
        keys[f"doi:{doi[0].lower()}"] = "same DOI"
    return keys


def _canonical(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    if parts.scheme not in ("http", "https"):
        return url
    query = urlencode(sorted((k, v) for k, v in parse_qsl(parts.query, True) if not _TRACKING.fullmatch(k)))
    path = re.sub(r"/(index\.html?)?$", "", parts.path)
    route = parts.fragment if parts.fragment.startswith(("/", "!")) else ""
    return f"{parts.netloc.lower().removeprefix('www.')}{path}?{query}#{route}"


class Fingerprint:
    """Texts are near copies when they share most runs of words and every number.

    The numbers keep apart two notices that were written from one template.
    """

    def __init__(self, text: str) -> None:
        words = re.findall(r"\w+", text.lower())
        self.numbers = frozenset(re.findall(r"\d+(?:\.\d+)*", text))
        starts = range(len(words) - _SHORTEST_COMPARED + 1)
        runs = {zlib.crc32(" ".join(words[i : i + _SHORTEST_COMPARED]).encode()) for i in starts}
        self.sketch = sorted(runs or {zlib.crc32(text.encode())})[:_SKETCH_SIZE]

    def buckets(self) -> list[tuple[frozenset[str], int]]:
        """Near copies share one of these, so that no others need be compared."""
        return [(self.numbers, run) for run in self.sketch[:4]]

    def matches(self, other: "Fingerprint") -> bool:
        smallest = sorted({*self.sketch, *other.sketch})[:_SKETCH_SIZE]
        shared = set(smallest).intersection(self.sketch, other.sketch)
        return self.numbers == other.numbers and len(shared) >= _NEAR_IDENTICAL * len(smallest)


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
