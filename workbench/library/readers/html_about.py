"""What a page says about itself, in meta tags, Dublin Core and JSON-LD."""

import enum
import html
import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from workbench.evidence.twins import host_of
from workbench.library.readers.html_text import Element
from workbench.library.readers.reading import Reading, iso_date

_DATE_NAMES = (
    "article:published_time", "citation_publication_date", "citation_date", "dc.date", "date", "datepublished",
    "dc.date.issued", "dc.issued", "prism.publicationdate", "citation_online_date", "dc.created", "pubdate",
)  # fmt: skip
_AUTHOR_NAMES = ("citation_author", "dc.creator", "author", "article:author")
_DOI_NAMES = ("citation_doi", "prism.doi", "dc.identifier.doi", "dc.identifier", "doi")
_DOI = re.compile(r"(?:doi:\s*|info:doi/|https?://(?:dx\.)?doi\.org/)?(10\.\d{4,9}/\S+)", re.IGNORECASE)
_PARTIAL_DATE = re.compile(r"([12]\d{3})(?:[-/](0?[1-9]|1[0-2]))?")
_WORK = re.compile(r"(?:Article|Posting|Report|Review|QAPage)$")
_THREAD_TYPES = {"DiscussionForumPosting", "QAPage"}
_REFERENCE_TYPES = {"ScholarlyArticle", "MedicalScholarlyArticle", "TechArticle", "APIReference", "FAQPage", "HowTo"}
_THREAD_NAMES = re.compile(r"\b(?:forums?|viewtopic|thread|discussion)\b")
_ENTITY = re.compile(r"&#?\w+;")
_LONGEST_VALUE = 2000
_MOST_TAGS = 10_000


class Genre(enum.Enum):
    ARTICLE = enum.auto()
    THREAD = enum.auto()
    OTHER = enum.auto()


class About:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._tags: dict[str, list[str]] = {}
        for tag in islice(root.iter("meta"), _MOST_TAGS):
            name = tag.get("property") or tag.get("name") or tag.get("itemprop") or ""
            if content := _tidy(tag.get("content")):
                self._tags.setdefault(name.lower().replace("dcterms.", "dc."), []).append(content)
        self._things = list(islice(_linked_data(root), _MOST_TAGS))
        works = (thing for thing in self._things if any(map(_WORK.search, _types(thing))))
        self._work = next(works, next((thing for thing in self._things if "WebPage" in _types(thing)), {}))

    def reading(self) -> Reading:
        """One with no text yet."""
        dois = (_DOI.fullmatch(value) for value in [*self._values(*_DOI_NAMES), *self._identifiers()])
        meta = {
            "authors": self._authors(),
            "doi": next((doi[1] for doi in dois if doi), None),
            "canonical_url": self._canonical_url(),
        }
        return Reading("", self._title(), self._date(), {name: value for name, value in meta.items() if value})

    def host(self) -> str:
        hosts = map(host_of, [self._canonical_url(), *self._values("og:url")])
        return next(filter(None, hosts), "").removeprefix("www.")

    def genre(self) -> Genre:
        types = {name for thing in self._things for name in _types(thing)}
        types.update(address.rpartition("/")[2] for address in self._root.xpath("//@itemtype"))
        if types & _THREAD_TYPES or _THREAD_NAMES.search(self._root.xpath("string(body/@class)")):
            return Genre.THREAD
        if types & _REFERENCE_TYPES or "citation_title" in self._tags:
            return Genre.OTHER
        is_article = any(name.endswith(("Article", "Posting")) for name in types)
        return Genre.ARTICLE if is_article or "article" in map(str.lower, self._values("og:type")) else Genre.OTHER

    def _values(self, *names: str) -> list[str]:
        return [value for name in names for value in self._tags.get(name, ())]

    def _title(self) -> str:
        # A paper's own title comes first: the page's has the journal's name in it too.
        titles = [
            *self._values("citation_title"),
            self._root.xpath("string(descendant::title[not(ancestor::svg)][1])"),
            *self._values("og:title", "dc.title"),
            self._work.get("headline"),
            self._root.xpath("string(descendant::h1[1])"),
        ]
        return next(filter(None, map(_tidy, titles)), "")[:300]

    def _date(self) -> str | None:
        stated = [*self._values(*_DATE_NAMES), _tidy(self._work.get("datePublished"))]
        if day := next(filter(None, map(iso_date, stated)), None):
            return day
        if partial := next(filter(None, map(_PARTIAL_DATE.fullmatch, stated)), None):
            return f"{partial[1]}-{int(partial[2] or 1):02}-01"
        return iso_date(_tidy(self._root.xpath("string(descendant::time[@datetime][1]/@datetime)")))

    def _authors(self) -> list[str]:
        by_id = {thing["@id"]: thing for thing in self._things if isinstance(thing.get("@id"), str)}
        linked: list[object] = [
            (author.get("name") or by_id.get(_tidy(author.get("@id")), {}).get("name"))
            if isinstance(author, dict)
            else author
            for author in _listed(self._work.get("author"))
        ]
        listed = [name for names in self._values("citation_authors") for name in names.split(";")]
        sources: list[Sequence[object]] = [*map(self._values, _AUTHOR_NAMES), listed, linked]
        for names in sources:
            if found := [name for name in map(_tidy, names) if name and "://" not in name]:
                return list(dict.fromkeys(found))
        return []

    def _identifiers(self) -> Iterator[str]:
        for name in ("identifier", "sameAs", "@id"):
            for value in _listed(self._work.get(name)):
                yield _tidy(value.get("value") if isinstance(value, dict) else value)

    def _canonical_url(self) -> str:
        links = (link for link in self._root.iter("link") if "canonical" in link.get("rel", "").lower().split())
        return next((_tidy(link.get("href")) for link in links), "")


def _tidy(value: object) -> str:
    if not isinstance(value, str):
        return ""
    # Sites leave entities in their JSON, and JSON can spell half a character, which no store takes.
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), value[:_LONGEST_VALUE])
    return " ".join(text.encode("utf-8", "ignore").decode().replace("\x00", "").split())


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _types(thing: dict[str, Any]) -> list[str]:
    return [_tidy(name).rpartition("/")[2] for name in _listed(thing.get("@type"))]


def _linked_data(root: Element) -> Iterator[dict[str, Any]]:
    for script in root.iter("script"):
        if "ld+json" in script.get("type", "").lower():
            try:
                data = json.loads(script.text or "", strict=False)
            except (ValueError, RecursionError):
                continue
            for outer in _listed(data):
                if isinstance(outer, dict):
                    things = [outer, *_listed(outer.get("@graph")), outer.get("mainEntity")]
                    yield from (thing for thing in things if isinstance(thing, dict))
