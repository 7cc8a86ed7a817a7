"""The seam between the broker and anything that can be searched."""

from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from workbench.evidence.run import Source

if TYPE_CHECKING:
    from sandbox_runner.messages import QueryTerms


class Hits(Struct, frozen=True):
    """A hit that comes without its page has its snippet stored as its text, and `snippet_only` set."""

    sources: list[Source]
    matches: int | None = None


class Provider(Protocol):
    @property
    def name(self) -> str: ...

    def revision(self, terms: "QueryTerms") -> str:
        """Part of a stored search's key: when it changes, the search is made again."""

    def shortfalls(self, terms: "QueryTerms") -> list[str]:
        """What it cannot do as asked, in sentences for the step."""

    async def search(self, terms: "QueryTerms") -> Hits:
        """Called for many queries at once. Raises ServiceError."""
