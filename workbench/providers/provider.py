"""The seam between the broker and anything that can be searched."""

from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from workbench.evidence.run import Source
from workbench.library.library import Library
from workbench.store.collections import Collection

if TYPE_CHECKING:
    from sandbox_runner.messages import QueryTerms


class Hits(Struct, frozen=True):
    """A hit that comes without its page has its snippet stored as its text, and `snippet_only` set."""

    sources: list[Source]
    matches: int | None = None


class Provider(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def revision(self) -> str:
        """Part of a stored search's key: when it changes, the search is made again."""

    async def search(self, terms: "QueryTerms") -> Hits:
        """Raises ServiceError."""


class CollectionProvider:
    def __init__(self, library: Library, collection: Collection) -> None:
        self._library = library
        self._collection = collection
        self.name = collection.name
        self.revision = f"{collection.id}@{collection.revision}"

    async def search(self, terms: "QueryTerms") -> Hits:
        return Hits(*self._library.search(self._collection, terms))
