"""A collection on this machine: documents in the store, words in tantivy, and vectors in memory."""

import contextlib
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from workbench.evidence.run import Source
from workbench.library import word_index, words
from workbench.library.progress import OnProgress, Progress
from workbench.library.shelf import Found, semantic_share
from workbench.library.word_search import WordSearch
from workbench.store.collections import Collection, Document
from workbench.store.store import Store

if TYPE_CHECKING:
    from sandbox_runner.messages import QueryTerms
    from workbench.library.hybrid_search import HybridSearch
    from workbench.library.vectors import Vectors


@contextlib.contextmanager
def _holding(lock: threading.Lock, while_waiting: Callable[[], None]) -> Iterator[None]:
    while not lock.acquire(timeout=0.1):
        while_waiting()
    try:
        yield
    finally:
        lock.release()


class LocalShelf:
    def __init__(self, store: Store, folder: Path, collection: Collection) -> None:
        self._store = store
        self._folder = folder / f"{collection.id}-{word_index.FORMAT}"
        self._words: tuple[int, WordSearch] | None = None
        self._hybrid: tuple[int, str, HybridSearch] | None = None
        self._indexing, self._loading = threading.Lock(), threading.Lock()

    def put(self, collection: Collection, documents: Sequence[Document], gone: Sequence[str]) -> int:
        return self._store.collections.put(collection, documents, gone)

    def urls_from(self, collection: Collection, origin: str) -> set[str]:
        return self._store.collections.urls_from(collection, origin)

    def sources(self, collection: Collection, urls: Sequence[str] | None) -> list[Source]:
        return self._store.collections.sources(collection, urls=urls)

    def index_words(self, collection: Collection, on_progress: OnProgress) -> None:
        self._word_search(collection, on_progress)

    def has_vectors(self, collection: Collection, vectors: "Vectors") -> bool:
        covered = vectors.covered(collection)
        return covered >= collection.revision or not self._store.collections.count_since(collection, covered)

    def make_vectors(self, collection: Collection, vectors: "Vectors", on_progress: OnProgress) -> None:
        since = vectors.covered(collection)
        on_done = _counting(Progress("vectors", 0, self._store.collections.count_since(collection, since)), on_progress)
        for change in self._store.collections.changes(collection, since):
            vectors.of(change.added, on_done)
            vectors.cover(collection, change.revision)
        vectors.cover(collection, collection.revision)

    def search(
        self,
        collection: Collection,
        asked: Sequence["QueryTerms"],
        vectors: "Vectors | None",
        check: Callable[[], None],
    ) -> list[Found]:
        by_words = self._word_search(collection, lambda _: check())
        found: dict[int, Found] = {}
        blended = {}
        for number, terms in enumerate(asked):
            wanted = words.wanted(terms.text)
            if vectors and semantic_share(terms, wanted):
                blended[number] = terms, wanted
                continue
            check()
            matches = by_words.best(terms, wanted, terms.k)
            hits = [(matches.parts[document], score) for document, score in matches.scores.items()]
            found[number] = Found(by_words.sources(terms, wanted, hits), matches.total)
        if vectors and blended:
            hybrid = self._hybrid_search(collection, vectors, check)
            found.update(zip(blended, hybrid.search(by_words, list(blended.values())), strict=True))
        for one in found.values():  # It may have been marked otherwise when it was indexed.
            one.sources[:] = [replace(source, private=not collection.public) for source in one.sources]
        return [found[number] for number in range(len(asked))]

    def _word_search(self, collection: Collection, on_progress: OnProgress) -> WordSearch:
        """Brings the index up to the collection's revision, which also mends one that a crash left behind."""
        if (ready := self._words) and ready[0] >= collection.revision:
            return ready[1]
        with _holding(self._indexing, lambda: on_progress(Progress("words"))):
            if not self._words or self._words[0] < collection.revision:
                for outdated in set(self._folder.parent.glob(f"{collection.id}-*")) - {self._folder}:
                    shutil.rmtree(outdated, ignore_errors=True)
                index = word_index.WordIndex(self._folder)
                if index.revision != collection.revision:
                    waiting = Progress("words", 0, self._store.collections.count_since(collection, index.revision))
                    index.follow(self._store, collection, _counting(waiting, on_progress))
                self._words = index.revision, WordSearch(index.searcher(), self._store.blobs)
            return self._words[1]

    def _hybrid_search(self, collection: Collection, vectors: "Vectors", check: Callable[[], None]) -> "HybridSearch":
        from workbench.library.hybrid_search import HybridSearch

        with _holding(self._loading, check):
            if not self._hybrid or self._hybrid[:2] != (collection.revision, vectors.model.id):
                self._hybrid = None  # So that two are never in memory at once.
                made = HybridSearch(self._store, collection, vectors, check)
                self._hybrid = collection.revision, vectors.model.id, made
            return self._hybrid[2]


def _counting(start: Progress, on_progress: OnProgress) -> Callable[[int], None]:
    done = 0

    def count(more: int) -> None:
        nonlocal done
        done += more
        on_progress(Progress(start.phase, min(done, start.total), start.total))

    return count
