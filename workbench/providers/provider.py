"""The seam between the broker and anything that can be searched."""

from typing import TYPE_CHECKING, Any, Protocol

from msgspec import Struct

from workbench.evidence.run import Source

if TYPE_CHECKING:
    from sandbox_runner.messages import QueryTerms

MUST_READ = "its page has to be read"


class Hits(Struct, frozen=True):
    """One page. A hit that comes without its text has its snippet stored as its text, and `snippet_only` set."""

    sources: list[Source]
    matches: int | None = None
    next: Any = None
    notes: list[str] = []
    dollars: float = 0.0
    tokens: int = 0


class Provider(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def kind(self) -> str:
        """ "collection", or a service's kind."""

    @property
    def at_once(self) -> int: ...

    def cost(self) -> dict[str, float]:
        """Of one page, by the budget's names."""

    def parts(self, terms: "QueryTerms") -> list["QueryTerms"]:
        """The queries that it takes to ask for this one."""

    def key(self, terms: "QueryTerms", cursor: Any) -> tuple[object, ...]:
        """All that a page depends on. When it changes, the search is made again."""

    def shortfalls(self, terms: "QueryTerms") -> list[str]:
        """What it cannot do as asked, in sentences for the step."""

    async def search(self, terms: "QueryTerms", cursor: Any) -> Hits:
        """Called for many queries at once. Raises ServiceError."""

    def breach(self, terms: "QueryTerms", hit: Source, text: str, *, whole: bool) -> str | None:
        """How a hit breaks the query's terms, or MUST_READ if only its whole text can tell."""
