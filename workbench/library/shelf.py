"""The seam between a collection and where it lives: on this machine, or in OpenSearch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from workbench.errors import ServiceError
from workbench.evidence.run import Source
from workbench.library.progress import OnProgress
from workbench.library.words import Wanted
from workbench.store.collections import Collection, Document

if TYPE_CHECKING:
    from sandbox_runner.messages import QueryTerms
    from workbench.library.vectors import Vectors

DEFAULT_SEMANTIC = 0.5


@dataclass(frozen=True, slots=True)
class Found:
    sources: list[Source]
    matches: int | None


def semantic_share(terms: "QueryTerms", wanted: Wanted) -> float:
    """For a search that has vectors at hand."""
    if terms.semantic is None:
        return DEFAULT_SEMANTIC if wanted.has_meaning else 0
    return terms.semantic if wanted.stems or wanted.runs else 0


class Shelf(Protocol):
    def put(self, collection: Collection, documents: Sequence[Document], gone: Sequence[str]) -> int:
        """Returns how many documents were new or changed."""

    def urls_from(self, collection: Collection, origin: str) -> set[str]: ...

    def index_words(self, collection: Collection, on_progress: OnProgress) -> None:
        """Makes all that was put searchable."""

    def make_vectors(self, collection: Collection, vectors: "Vectors", on_progress: OnProgress) -> None: ...

    def has_vectors(self, collection: Collection, vectors: "Vectors") -> bool: ...

    def sources(self, collection: Collection, urls: Sequence[str] | None) -> list[Source]:
        """Those with these URLs, or all, in the order of their URLs."""

    def search(
        self,
        collection: Collection,
        asked: Sequence["QueryTerms"],
        vectors: "Vectors | None",
        check: Callable[[], None],
    ) -> Sequence[Found | ServiceError]:
        """`check` is called during long work, and raises when nobody waits for the result any more."""
