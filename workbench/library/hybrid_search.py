"""Searches one state of a local collection by words and by meaning at once."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from workbench.evidence.run import Source
from workbench.library.blending import DEPTH, Asked, Hit, Space
from workbench.library.shelf import Found, semantic_share
from workbench.library.vectors import Embedded, Vectors
from workbench.library.word_index import id_of
from workbench.library.word_search import Matches, WordSearch, has_filters
from workbench.library.words import Wanted
from workbench.store.collections import Collection, opening_of
from workbench.store.store import Store

if TYPE_CHECKING:
    from sandbox_runner.messages import QueryTerms


class HybridSearch:
    def __init__(self, store: Store, collection: Collection, vectors: Vectors, check: Callable[[], None]) -> None:
        self._texts = store.texts
        self._embedder = vectors.model.embedder()
        self._ids: list[int] = []
        embedded: list[Embedded] = []
        for change in store.collections.changes(collection, 0):
            self._ids += [id_of(source.url) for source in change.added]
            embedded += vectors.of(change.added, lambda _: check())
        self._places = {number: place for place, number in enumerate(self._ids)}
        self._space = Space(self._embedder, embedded) if embedded else None

    def search(self, by_words: WordSearch, queries: Sequence[tuple["QueryTerms", Wanted]]) -> list[Found]:
        if self._space is None:
            return [Found([], 0) for _ in queries]
        matches = [
            by_words.best(terms, wanted, None if terms.k is None else max(terms.k, DEPTH + 1))
            for terms, wanted in queries
        ]
        asked = []
        for (terms, wanted), matched in zip(queries, matches, strict=True):
            allowed = None
            if has_filters(terms):
                allowed = np.zeros(len(self._ids), bool)
                allowed[self._known(by_words.passing(terms))] = True
            named = []
            if wanted.identifiers and terms.semantic is None:
                named = self._known(by_words.holding(wanted.identifiers, list(matched.scores)))
            scores = {self._places[number]: score for number, score in matched.scores.items() if number in self._places}
            # Alone, so that a query's vector does not depend on which others were asked with it.
            [vector] = self._embedder.queries([terms.text])
            asked.append(Asked(vector, scores, semantic_share(terms, wanted), terms.k, allowed, set(named)))
        return [
            Found(sources := self._sources(by_words, *query, matched, hits), max(matched.total, len(sources)))
            for query, matched, hits in zip(queries, matches, self._space.rank(asked), strict=True)
        ]

    def _known(self, ids: Sequence[int]) -> list[int]:
        """The word index may be a revision ahead."""
        return [self._places[number] for number in ids if number in self._places]

    def _sources(
        self, by_words: WordSearch, terms: "QueryTerms", wanted: Wanted, matched: Matches, hits: Sequence[Hit]
    ) -> list[Source]:
        """The snippet comes from the side that did more to find it."""
        worded = {
            hit.document: (matched.parts[number], hit.score)
            for hit in hits
            if (number := self._ids[hit.document]) in matched.parts
            and (hit.mostly_by_words or terms.phrases or wanted.identifiers)
        }
        sources = dict(zip(worded, by_words.sources(terms, wanted, worded.values()), strict=True))
        others = [(hit, by_words.source(self._ids[hit.document])) for hit in hits if hit.document not in worded]
        present = [(hit, source) for hit, source in others if source]
        for (hit, source), page in zip(present, self._texts.pages([s.text for _, s in present]), strict=True):
            sources[hit.document] = replace(source, score=hit.score, snippet=opening_of(page.text[slice(*hit.nearest)]))
        return [sources[hit.document] for hit in hits if hit.document in sources]
