"""One recorded run. The graph, the tables, the JSON result and the reports are all views of this.

A source, record or step is named by its position in the run's list of them. A text is named by its hash.
"""

from array import array
from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

Span = tuple[int, int]
Status = Literal["running", "ok", "error", "stopped"]
Basis = Literal["quoted", "converted", "judged", "given"]


def pack(numbers: Iterable[int]) -> bytes:
    return array("I", numbers).tobytes()


def unpack(packed: bytes) -> "array[int]":
    return array("I", packed)


def count(packed: bytes) -> int:
    return len(packed) // 4


class Kept(Struct, frozen=True, tag="kept"):
    step: int
    line: int
    reason: str


class Dropped(Struct, frozen=True, tag="dropped"):
    step: int | None  # None when the run ended before any step had decided.
    line: int
    reason: str


class Merged(Struct, frozen=True, tag="merged"):
    step: int
    line: int
    reason: str
    twin: int


Fate = Kept | Dropped | Merged


def fate_name(fate: Fate) -> str:
    return str(fate.__struct_config__.tag)


class Source(Struct, frozen=True):
    """A source in one state. Steps make new states and never change one."""

    url: str
    title: str
    text: str
    snippet: str = ""
    snippet_only: bool = False
    date: str | None = None
    score: float | None = None
    meta: dict[str, Any] = {}
    passages: tuple[Span, ...] | None = None
    private: bool = False
    retrieved_at: float = 0.0
    summary: bool = False  # Its snippet may be a service's words and not the page's.


class Evidence(Struct, frozen=True):
    field: str
    value: Any  # A cell that holds a list has one Evidence for each item.
    basis: Basis
    source: int
    text: str
    ok: bool
    checks: tuple[str, ...] = ()  # Those that it passed.
    quote: str = ""
    span: Span | None = None  # Of the quote in the text. None when it was not found, or is the source's title.
    pinned: bool = False  # The pipeline or the model said where to look.
    snippet_only: bool = False
    problem: str = ""
    page: int | None = None  # On which the quote starts, if the text has pages.

    def as_json(self, url: str) -> dict[str, Any]:
        promised = {"field": self.field, "basis": self.basis, "url": url, "quote": self.quote, "ok": self.ok}
        return promised | {
            "checks": list(self.checks),
            "snippet_only": self.snippet_only,
            "note": self.summary,
            "page": self.page,
        }

    @property
    def summary(self) -> str:
        if not self.ok:
            return self.problem
        words = "bound by the claim" if "claim" in self.checks else "found on the page"
        if self.basis == "judged":
            words = f"a model's judgement, from a quote {words}"
        elif self.basis == "converted":
            words = f"converted from a value {words}"
        return words + ("; rests only on a search snippet" if self.snippet_only else "")


class Record(Struct, frozen=True):
    values: dict[str, Any]
    evidence: tuple[Evidence, ...]
    sources: tuple[int, ...]

    @property
    def verified(self) -> bool:
        return any(e.basis != "given" for e in self.evidence) and all(e.ok for e in self.evidence)


class QueryOutcome(Struct, frozen=True):
    text: str
    options: dict[str, Any]
    step: int
    hits: bytes = b""  # Packed sources, best first.
    matches: int | None = None  # How many there were to see, if the provider says.
    problem: str = ""  # Why it was rejected or failed.
    ranks: list[tuple[str, bytes]] = []  # Each provider, with the packed sources that it sent, in its order.

    @property
    def seen(self) -> int:
        return max(count(self.hits), sum(count(sources) for _, sources in self.ranks))

    @property
    def providers(self) -> str:
        return ", ".join(dict.fromkeys(name for name, _ in self.ranks))

    @property
    def options_text(self) -> str:
        shown = {name: ", ".join(value) if isinstance(value, list) else value for name, value in self.options.items()}
        return "; ".join(f"{name}: {'all' if value is None else value}" for name, value in shown.items())

    @property
    def outcome(self) -> str:
        seen = f"{self.seen:,}" + (f" of {self.matches:,}" if self.matches else "")
        seen += f" ({count(self.hits):,} passed on)" if count(self.hits) < self.seen else ""
        return (f"{seen}; {self.problem}" if self.hits else self.problem) if self.problem else seen


class Ranking(Struct, frozen=True):
    """What one call of a ranking step did. Scores are in the order of `after`."""

    before: bytes
    after: bytes
    scores_before: list[float | None]
    scores_after: list[float | None]


class Step(Struct, frozen=True):
    """One SDK call site, or one line of plain Python that handled sources (operation "python")."""

    operation: str
    line: int
    position: tuple[int, int, int]  # Column, last line, last column.
    calls: int
    unit: str  # What it passes on: "sources", "records", "queries" or "replies".
    taken: int  # In that unit, like `passed`.
    passed: int
    sources_in: bytes
    sources_out: bytes
    records_in: bytes
    records_out: bytes
    lost: dict[str, bytes]  # Reason: the sources that it took in and did not pass on.
    flows: dict[int, int]  # Earlier step: how many sources came from it.
    rankings: list[Ranking]
    notes: list[str]
    reason: str = ""  # Why it last dropped a record or a query.


class Usage(Struct):
    searches: int = 0
    fetches: int = 0
    model_calls: int = 0
    cached_calls: int = 0
    tokens: int = 0
    web_searches: int = 0  # Those of the searches that a service answered.
    dollars: float = 0.0

    def add(self, other: "Usage") -> None:
        for name in self.__struct_fields__:
            setattr(self, name, getattr(self, name) + getattr(other, name))

    @property
    def spent(self) -> str:
        return (
            f"{counted(self.searches, 'search', 'searches')} · {counted(self.fetches, 'fetch', 'fetches')} · "
            f"{counted(self.model_calls, 'model call')} · {counted(self.tokens, 'token')}"
        ) + (f" · {in_dollars(self.dollars)}" if self.dollars else "")

    def __str__(self) -> str:
        return self.spent + (f" · {self.cached_calls:,} reused" if self.cached_calls else "")


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def in_dollars(amount: float) -> str:
    return f"${amount:,.{3 if 0 < amount < 0.1 else 2}f}"


class Failure(Struct, frozen=True):
    message: str
    line: int | None = None

    def __str__(self) -> str:
        return f"Line {self.line}: {self.message}" if self.line else self.message


class Citation(Struct, frozen=True):
    number: int
    source: int
    text: str
    span: Span | None
    quote: str
    title: str
    record: int | None = None
    snippet_only: bool = False
    page: int | None = None


class Answer(Struct, frozen=True):
    text: str  # With markers such as [1].
    citations: list[Citation]
    label: str  # Who or what wrote it.
    model: str | None = None
    markers: list[tuple[int, int, int]] = []  # Start, end and number. A quoted page may have brackets of its own.

    def parts(self) -> list[tuple[str, int | None]]:
        """Each stretch of text, with the number of the citation that follows it."""
        parts: list[tuple[str, int | None]] = []
        position = 0
        for start, end, number in self.markers:
            parts.append((self.text[position:start], number))
            position = end
        return [*parts, (self.text[position:], None)]


class Findings(Struct, frozen=True):
    sources: list[Source] = []
    source_fates: list[Fate] = []
    shown_sources: list[int] = []
    records: list[Record] = []
    record_fates: list[Fate] = []
    shown_records: list[int] = []
    queries: list[QueryOutcome] = []
    shown_values: list[Any] = []
    steps: list[Step] = []

    def sources_in_order(self) -> list[int]:
        """The kept ones first, in the order shown."""
        return list(dict.fromkeys([*self.shown_sources, *range(len(self.sources))]))

    def records_in_order(self) -> list[int]:
        return list(dict.fromkeys([*self.shown_records, *range(len(self.records))]))

    def tally(self) -> dict[str, int]:
        kinds = [type(fate) for fate in self.source_fates]
        return {"kept": kinds.count(Kept), "dropped": kinds.count(Dropped), "merged": kinds.count(Merged)}


class Run(Struct, kw_only=True):
    id: str
    session: str
    turn: int
    version: int
    code: str
    started: float
    seconds: float = 0.0
    status: Status = "running"
    error: Failure | None = None
    stdout: str = ""
    findings: Findings = Findings()
    answer: Answer | None = None
    usage: Usage
    starting_files: dict[str, str] = {}  # Name: hash.
    files: dict[str, str] = {}
    calls: dict[str, str] = {}  # Key: hash of the reply that this run got, failures included.

    @property
    def written_files(self) -> list[str]:
        return [name for name, content in self.files.items() if self.starting_files.get(name) != content]
