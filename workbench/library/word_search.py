"""Searches one state of a word index: BM25 with phrase, site and date filters. No text is ever query syntax."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import tantivy
from msgspec import msgpack
from msgspec.structs import replace
from tantivy import DocAddress, Occur, Query

from workbench.evidence.run import Source
from workbench.library import words
from workbench.library.word_index import SCHEMA, Stored, day_number
from workbench.store.blobs import Blobs
from workbench.store.collections import opening_of

if TYPE_CHECKING:
    from sandbox_runner.messages import QueryTerms

TITLE_WEIGHT = 0.3  # Beyond the title's words counting as the text's own.
SNIPPET_CHARACTERS = 240

_FIRST = Query.const_score_query(Query.term_query(SCHEMA, "first", True), 0)
_decode = msgpack.Decoder(Stored).decode


@dataclass(frozen=True, slots=True)
class Matches:
    """The best documents by id, best first, each with its best part."""

    scores: dict[int, float]
    parts: dict[int, DocAddress]
    total: int


def _any(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _all(queries: Sequence[Query]) -> Query:
    return queries[0] if len(queries) == 1 else Query.boolean_query([(Occur.Must, query) for query in queries])


def _phrase(text: str, field: str) -> Query:
    phrase = words.exact_words(unicodedata.normalize("NFC", text))
    if len(phrase) > 1:
        return Query.phrase_query(SCHEMA, field, list(phrase))
    return Query.term_query(SCHEMA, field, phrase[0]) if phrase else Query.empty_query()


def _stems(stems: Iterable[str], field: str) -> list[Query]:
    return [Query.term_query(SCHEMA, field, stem, "basic" if field == "all_stems" else "freq") for stem in stems]


def _site(site: str) -> Query:
    if "/" not in site:
        return Query.term_query(SCHEMA, "place", site, "basic")
    literal = "".join(rf"\x{{{ord(character):x}}}" for character in site[:200])
    return Query.regex_query(SCHEMA, "place", f"{literal}.*")


def _site_and_dates(terms: "QueryTerms") -> list[Query]:
    filters = [_any(map(_site, terms.sites))] if terms.sites else []
    if terms.after or terms.before:
        low, high = day_number(terms.after or "0"), day_number(terms.before or "99999999")
        filters.append(Query.range_query(SCHEMA, "day", tantivy.FieldType.Integer, low, high, True, False))
    return [Query.const_score_query(one, 0) for one in filters]


def _document_filters(terms: "QueryTerms") -> list[Query]:
    phrases = [_any([_phrase(phrase, "exact"), _phrase(phrase, "all_exact")]) for phrase in terms.phrases]
    return [_FIRST, *_site_and_dates(terms), *phrases]


def has_filters(terms: "QueryTerms") -> bool:
    return bool(terms.sites or terms.phrases or terms.after or terms.before)


def is_listing(terms: "QueryTerms") -> bool:
    """A query with no text lists what passes its filters, and `*` lists everything."""
    return terms.text.strip() == "*" or (not terms.text.strip() and has_filters(terms))


class WordSearch:
    def __init__(self, searcher: tantivy.Searcher, blobs: Blobs) -> None:
        self._searcher, self._blobs = searcher, blobs
        self._entries = searcher.num_docs
        self._has_parts = self._count(_FIRST) < self._entries

    def best(self, terms: "QueryTerms", wanted: words.Wanted, depth: int | None) -> Matches:
        listing = is_listing(terms)
        if not self._entries or not (listing or wanted.stems or wanted.runs):
            return Matches({}, {}, 0)
        required = [*_site_and_dates(terms), *self._with_phrases(terms.phrases)]
        if not listing:
            titles = [Query.boost_query(term, TITLE_WEIGHT) for term in _stems(wanted.stems, "title")]
            runs = [_phrase(run, "exact") for run in wanted.runs]
            required.append(_any([*_stems(wanted.stems, "stems"), *titles, *runs]))
        elif not terms.phrases:
            required.append(_FIRST)
        query = _all(required)

        limit = self._entries if depth is None else min(self._entries, max(1, depth) * (4 if self._has_parts else 1))
        while True:
            result = self._searcher.search(query, limit, count=not self._has_parts)
            hits = result.hits
            scores: dict[int, float] = {}
            parts: dict[int, DocAddress] = {}
            for number, (score, address) in zip(self._ids([address for _, address in hits]), hits, strict=True):
                if number not in scores and len(scores) != depth:
                    scores[number], parts[number] = score, address
            saw_all = len(hits) < limit or limit == self._entries
            if saw_all or len(scores) == depth:
                break
            limit = min(self._entries, limit * 4)  # A few long documents took all the places.
        if not self._has_parts:
            return Matches(scores, parts, result.count)  # type: ignore[attr-defined]
        if len(scores) != depth:
            return Matches(scores, parts, len(scores))
        return Matches(scores, parts, self._count(self._documents(terms, None if listing else wanted)))

    def passing(self, terms: "QueryTerms") -> list[int]:
        """The documents that pass the query's filters, whatever its text."""
        return self._every(_all(_document_filters(terms)))

    def holding(self, phrases: Sequence[str], among: Sequence[int]) -> list[int]:
        held = _any(_phrase(phrase, field) for phrase in phrases for field in ("exact", "all_exact"))
        return self._every(_all([_FIRST, Query.term_set_query(SCHEMA, "id", among), held]))

    def sources(
        self, terms: "QueryTerms", wanted: words.Wanted, hits: Iterable[tuple[DocAddress, float]]
    ) -> list[Source]:
        """Each with its score, and a snippet from the part that matched."""
        marked = wanted.stems + words.key_stems(" ".join([*wanted.runs, *terms.phrases]))
        snippets = tantivy.SnippetGenerator.create(self._searcher, _any(_stems(marked, "stems")), SCHEMA, "stems")
        snippets.set_max_num_chars(SNIPPET_CHARACTERS)
        scored = [(_decode(self._searcher.doc(address)["stored"][0]), score) for address, score in hits]
        texts = self._blobs.get(stored.source.text for stored, _ in scored if stored.part is None)
        sources = []
        for stored, score in scored:
            text, part = stored.part or texts.get(stored.source.text, b"").decode(), tantivy.Document()
            part.add_text("stems", text)
            snippet = " ".join(snippets.snippet_from_doc(part).fragment().split()) or opening_of(text)
            sources.append(replace(stored.source, score=round(score, 4), snippet=snippet))
        return sources

    def source(self, number: int) -> Source | None:
        hits = self._searcher.search(Query.term_query(SCHEMA, "id", number), 1, count=False).hits
        return _decode(self._searcher.doc(hits[0][1])["stored"][0]).source if hits else None

    def _with_phrases(self, phrases: Sequence[str]) -> list[Query]:
        """Every part of a document that has all the phrases passes, and those that hold one score for it."""
        scored = [_phrase(phrase, "exact") for phrase in phrases]
        if not scored or not self._has_parts:
            return scored
        long = self._every(_all([_phrase(phrase, "all_exact") for phrase in phrases]))
        passing = Query.const_score_query(_any([_all(scored), Query.term_set_query(SCHEMA, "id", long)]), 0)
        return [Query.boolean_query([(Occur.Must, passing), *((Occur.Should, phrase) for phrase in scored)])]

    def _documents(self, terms: "QueryTerms", wanted: words.Wanted | None) -> Query:
        filters = _document_filters(terms)
        if wanted is None:
            return _all(filters)
        stems = [term for field in ("stems", "all_stems") for term in _stems(set(wanted.stems), field)]
        runs = [_phrase(run, field) for field in ("exact", "all_exact") for run in wanted.runs]
        return _all([*filters, _any(stems + runs)])

    def _count(self, query: Query) -> int:
        return self._searcher.search(Query.const_score_query(query, 0), 1).count  # type: ignore[attr-defined]

    def _every(self, query: Query) -> list[int]:
        hits = self._searcher.search(query, limit, count=False).hits if (limit := self._count(query)) else []
        return self._ids([address for _, address in hits])

    def _ids(self, addresses: list[DocAddress]) -> list[int]:
        return self._searcher.fast_field_values("id", addresses)  # type: ignore[return-value]
