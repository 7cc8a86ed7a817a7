"""A collection as a provider. Queries that arrive together are searched together, off the network's thread."""

import asyncio
import functools
from typing import TYPE_CHECKING

from workbench.errors import ServiceError, WorkbenchError
from workbench.library.library import Library
from workbench.library.shelf import semantic_share
from workbench.library.words import wanted
from workbench.providers.provider import Hits
from workbench.store.collections import Collection

if TYPE_CHECKING:
    from sandbox_runner.messages import QueryTerms
    from workbench.library.vectors import Vectors

_QUERIES_A_BATCH = 32
_BATCHES_AT_ONCE = 2

Waiting = list[tuple["QueryTerms", "asyncio.Future[Hits]"]]


class _Abandoned(Exception):
    pass


class CollectionProvider:
    def __init__(self, library: Library, collection: Collection) -> None:
        self.name = collection.name
        self._library = library
        self._collection = collection
        self._waiting: Waiting = []
        self._workers: set[asyncio.Task[None]] = set()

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

    def revision(self, terms: "QueryTerms") -> str:
        vectors = self._vectors(terms)
        model = f"+{vectors.model.id}" if vectors and not isinstance(vectors, str) else ""
        return f"{self._collection.id}@{self._collection.revision}{model}"

    def shortfalls(self, terms: "QueryTerms") -> list[str]:
        return [f"Searched by words alone. {why}"] if isinstance(why := self._vectors(terms), str) else []

    async def search(self, terms: "QueryTerms") -> Hits:
        self._waiting.append((terms, reply := asyncio.get_running_loop().create_future()))
        self._workers = {worker for worker in self._workers if not worker.done()}
        if len(self._workers) < _BATCHES_AT_ONCE:
            self._workers.add(asyncio.create_task(self._work()))
        return await reply

    async def _work(self) -> None:
        while batch := self._waiting[:_QUERIES_A_BATCH]:
            del self._waiting[:_QUERIES_A_BATCH]
            try:
                outcomes = await asyncio.to_thread(self._search, batch)
            except Exception as error:
                outcomes = [error] * len(batch)
            for (_, reply), outcome in zip(batch, outcomes, strict=True):
                if not reply.done():
                    reply.set_exception(outcome) if isinstance(outcome, Exception) else reply.set_result(outcome)

    def _search(self, batch: Waiting) -> list[Hits | Exception]:
        def check() -> None:
            if batch[0][1].cancelled():
                raise _Abandoned

        check()
        queries = [terms for terms, _ in batch]
        vectors = next((v for v in map(self._vectors, queries) if v and not isinstance(v, str)), None)
        found = self._library.search(self._collection, queries, vectors, check)
        return [one if isinstance(one, ServiceError) else Hits(one.sources, one.matches) for one in found]
