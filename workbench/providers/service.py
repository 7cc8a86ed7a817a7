"""What a search service is to the broker. Ours and other packages' are written against this module alone.

A service builds requests and reads replies. Pacing, retries, storing, paging on and checking hits against the query's
terms are done once, round all of them.
"""

import abc
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Protocol, TypeVar

from workbench.errors import ServiceError

T = TypeVar("T")

ENTRY_POINTS = "search_workbench.providers"


@dataclass(frozen=True, slots=True)
class Account:
    url: str  # With no slash at its end.
    key: str = field(default="", repr=False)
    contact: str = ""  # The user's mail address, for the services that ask who is calling.


@dataclass(frozen=True, slots=True)
class Abilities:
    """What the service does itself. The broker makes up the rest, and checks every hit in any case."""

    page_size: int  # The most hits that one request gives.
    deepest: int | None  # The most that paging reaches for one query. None: all of them.
    per_second: float
    at_once: int
    sites: int = 0  # How many one request can be restricted to. With 0, `Search.sites` is always empty.
    phrase: bool = False  # Trusted to match exactly. Otherwise the broker reads the page to check.
    after: bool = False
    before: bool = False
    syntax: bool = False  # It has a query language, in which a `raw` search is written.
    batch: int = 1  # Searches a call of `pages`. Above 1 only where the reply keeps them apart.
    dollars: float = 0.0  # The list price of one request, for when the reply does not say.
    quotable: bool = True  # False where a snippet may be a model's summary and not the page's words.


@dataclass(frozen=True, slots=True)
class Search:
    """One page of one query. Phrases and dates are always given: use them as far as the service can."""

    text: str
    size: int = 10  # At most `page_size`, and the same for every page of a query.
    sites: tuple[str, ...] = ()  # Hosts without paths. Each takes in its subdomains.
    phrases: tuple[str, ...] = ()
    after: str | None = None  # ISO days: from `after` up to, but not including, `before`.
    before: str | None = None
    raw: bool = False  # The text is in the service's own syntax, and goes to it unchanged.
    people: bool = False
    cursor: Any = None  # The last page's `next`.


@dataclass(frozen=True, slots=True)
class Result:
    url: str
    title: str
    snippet: str = ""  # Plain text.
    date: str | None = None  # The ISO day on which it was published.
    meta: dict[str, Any] = field(default_factory=dict)  # Such as authors (a list), doi, journal, year and open_url.
    text: str | None = None  # The whole of a record that is itself the source, as Markdown. It is then not fetched.


@dataclass(frozen=True, slots=True)
class Page:
    results: list[Result]
    total: int | None = None
    next: Any = None  # A JSON value that leads to the next page. None at the end.
    dollars: float | None = None
    tokens: int = 0
    notes: list[str] = field(default_factory=list)  # Sentences on what was not done as asked.


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]  # Names in any case.
    body: bytes

    def json(self) -> Any:
        """None if it is not JSON."""
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            return None


class Passing(ServiceError):
    """The request is tried again."""


class Throttled(Passing):
    """All requests to the service slow down, and wait this many seconds if it said so."""

    def __init__(self, message: str = "too many requests", seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds


class OutOfOrder(ServiceError):
    """A wrong key or a spent quota: the run asks the service nothing more. The text names the cause and the way out."""

    def __init__(self, message: str) -> None:
        super().__init__(message, total=True)


class Http(Protocol):
    account: Account

    async def request(
        self, method: str, path: str, read: Callable[[bytes], T], *,
        params: Mapping[str, Any] | None = None, json: object = None, form: Mapping[str, str] | None = None,
        extra_headers: Mapping[str, str] | None = None,
    ) -> T:  # fmt: skip
        """Sends `path` under the account's URL, with the service's headers, in its turn.

        `read` makes the result from a good reply's body. If it raises `Passing`, or fails as on a malformed reply
        (ValueError, LookupError, TypeError, AttributeError, SyntaxError), the request is tried again.
        """


class Service(abc.ABC):
    name: ClassVar[str]  # For `within=`: small letters, digits and hyphens.
    title: ClassVar[str]
    kind: ClassVar[Literal["web", "reference", "scholarly", "security"]]
    terms: ClassVar[str]  # A line on its limits, price and terms.
    url: ClassVar[str]  # Empty if the user has to give one.
    key: ClassVar[Literal["needed", "optional", "none"]] = "none"
    key_variables: ClassVar[tuple[str, ...]] = ()
    key_page: ClassVar[str] = ""  # Where to get one.
    asks_for_contact: ClassVar[bool] = False
    has_people: ClassVar[bool] = False
    is_a_model: ClassVar[bool] = False  # A hosted model reads the query.
    example: ClassVar[str] = "solar eclipse"  # A query that is sure to have hits, to test with.

    @abc.abstractmethod
    def abilities(self, account: Account, *, people: bool = False) -> Abilities: ...

    @abc.abstractmethod
    async def page(self, search: Search, http: Http) -> Page:
        """Raises ServiceError, with `lasting` for a query that the service can never answer."""

    def can_share(self, search: Search) -> bool:
        """Whether it gains from going to `pages`. The others go by themselves, and are stored as each comes."""
        return True

    async def pages(self, searches: Sequence[Search], http: Http) -> Sequence[Page | ServiceError]:
        """Several at once, for a service with `batch` above 1."""
        raise NotImplementedError

    def headers(self, account: Account) -> dict[str, str]:
        return {}

    def problem(self, reply: Reply, account: Account) -> ServiceError | None:
        """Sees every reply, a 200 too. With None, its status decides.

        By status, 401 and 403 are a refused key, 402 is no credit, 429 is a throttle, and 408 and 5xx pass. Any other
        is that query's failure, in the words of `message`.
        """
        return None

    def message(self, reply: Reply) -> str:
        """The service's own words for an error."""
        said = reply.json()
        for name in ("detail", "error", "message", "detail"):
            said = said.get(name) or said if isinstance(said, dict) else said
        return said if isinstance(said, str) else ""
