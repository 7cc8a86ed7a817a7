"""A collection as a provider. Queries that arrive together are searched together, off the network's thread."""

import asyncio
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from workbench.errors import ServiceError, WorkbenchError
from workbench.evidence.run import Source
from workbench.library.library import Library
from workbench.library.shelf import semantic_share
from workbench.library.words import wanted
from workbench.providers.batching import Batcher
from workbench.providers.provider import Hits
from workbench.store.collections import Collection

if TYPE_CHECKING:
    from sandbox_runner.messages import QueryTerms
    from workbench.library.vectors import Vectors

_QUERIES_A_BATCH = 32
_BATCHES_AT_ONCE = 2


class _Abandoned(Exception):
    pass


class CollectionProvider:
    kind = "collection"
    at_once = 2 * _QUERIES_A_BATCH * _BATCHES_AT_ONCE

    def __init__(self, library: Library, collection: Collection) -> None:
        self.name = collection.name
        self._library = library
        self._collection = collection
        self._caveats = library.caveats(collection)
        self._batcher: Batcher[QueryTerms, Hits] = Batcher(
            lambda *batch: asyncio.to_thread(self._search, *batch), _QUERIES_A_BATCH, _BATCHES_AT_ONCE
        )

    def cost(self) -> dict[str, float]:
        return {}

    def parts(self, terms: "QueryTerms") -> list["QueryTerms"]:
        return [terms]

    def key(self, terms: "QueryTerms", cursor: None) -> tuple[object, ...]:
        vectors = self._vectors(terms)
        model = f"+{vectors.model.id}" if vectors and not isinstance(vectors, str) else ""
        asked = (terms.text, terms.sites, terms.phrases, terms.after, terms.before, terms.k, terms.semantic)
        return f"{self._collection.id}@{self._collection.revision}{model}", *asked

    def shortfalls(self, terms: "QueryTerms") -> list[str]:
        said = [f"Searched by words alone. {why}"] if isinstance(why := self._vectors(terms), str) else []
        return (
            self._caveats
            + said
            + ["A collection has no query language, so a raw query was taken as plain words."] * terms.raw
        )

    async def search(self, terms: "QueryTerms", cursor: None) -> Hits:
        return await self._batcher.ask(terms)

    def breach(self, terms: "QueryTerms", hit: Source, text: str, *, whole: bool) -> None:
        """The index keeps every term itself."""

    @functools.cached_property
    def _meaning(self) -> "Vectors | str":
        """The vectors to search with, or why there are none."""
        try:
            if (vectors := self._library.vectors()) is None:
                return "No embedding model is chosen: see Library > Search Models, or `workbench models`."
            if not self._library.has_vectors(self._collection, vectors):
                return f"The vectors of '{self.name}' are not ready: let it finish, or refresh it."
        except WorkbenchError as problem:
            return str(problem)
        return vectors

    def _vectors(self, terms: "QueryTerms") -> "Vectors | str | None":
        return self._meaning if terms.semantic != 0 and semantic_share(terms, wanted(terms.text)) else None

    def _search(self, queries: list["QueryTerms"], abandoned: Callable[[], bool]) -> list[Hits | Exception]:
        def check() -> None:
            if abandoned():
                raise _Abandoned

        vectors = next((v for v in map(self._vectors, queries) if v and not isinstance(v, str)), None)
        found = self._library.search(self._collection, queries, vectors, check)
        return [one if isinstance(one, ServiceError) else Hits(one.sources, one.matches) for one in found]
