"""What the window is sent. Each view is small however large the run is: tables come a page at a time."""

from typing import Literal

from msgspec import Struct

from workbench.app.settings import Settings
from workbench.evidence.run import Answer, Failure, Span, Status, Usage
from workbench.runtime.budget import Budget

TableKind = Literal["sources", "records", "queries"]


class StepView(Struct, frozen=True):
    number: int
    operation: str
    line: int
    position: tuple[int, int, int]
    calls: int
    unit: str
    taken: int
    passed: int
    sources_in: int
    sources_out: int
    lost: dict[str, int]
    flows: dict[int, int]
    notes: list[str]
    reason: str  # Why it last dropped a record or a query.

    @property
    def name(self) -> str:
        return "Python" if self.operation == "python" else self.operation


class RunView(Struct, frozen=True):
    id: str
    turn: int
    code: str
    credit: str
    status: Status
    error: Failure | None
    output: str
    seconds: float
    usage: Usage
    tally: dict[str, int]
    steps: list[StepView]
    sizes: dict[TableKind, int]
    shown_records: int
    spent: dict[str, float]  # By all the runs of its turn, under the budget's names.
    failed_code: str | None = None  # Set when this evidence stands in for a later run that failed before any step.

    @property
    def ran_out(self) -> bool:
        """The user's own Stop leaves no error."""
        return self.status == "stopped" and self.error is not None


class TurnView(Struct, frozen=True):
    id: int
    prompt: str | None
    run: str | None = None
    has_code: bool = False
    status: Status | None = None  # None while it has no run.
    error: Failure | None = None
    answer: Answer | None = None
    tally: dict[str, int] = {}
    usage: Usage | None = None  # Of all its runs.
    credit: str = ""


class SessionView(Struct, frozen=True):
    id: str
    name: str
    draft_prompt: str
    draft_code: str
    collections: list[str]
    files: dict[str, int]  # Name: size.
    turns: list[TurnView]
    run: RunView | None


class Overview(Struct, frozen=True):
    """What is not one session's."""

    sessions: list[tuple[str, str, float]] = []
    collections: dict[str, int] = {}
    model: str | None = None
    examples: list[str] = []
    unfinished: list[str] = []
    skipped: dict[str, int] = {}
    searches_by_meaning: bool = False
    services: list[str] = []  # The titles of those that a search goes to when it names none.
    budget: Budget = Budget()


class SettingsView(Struct, frozen=True):
    settings: Settings
    overridden: dict[str, str]  # Setting: the value that the environment gives it.
    has_keyring: bool
    has_saved_key: bool
    has_environment_key: bool
    missing_layers: dict[str, str]


class TableQuery(Struct, frozen=True):
    kind: TableKind
    step: int | None = None
    only_lost: bool = False  # Only what that step did not pass on.
    fate: str | None = None
    words: str = ""
    sort_column: int = -1
    descending: bool = False


class Row(Struct, frozen=True):
    item: int
    cells: list[str]
    fate: str = ""
    source: int | None = None
    step: int | None = None
    failed_columns: list[int] = []


class TablePage(Struct, frozen=True):
    columns: list[str]
    total: int
    rows: list[Row]


class Pick(Struct, frozen=True):
    """A source to read, with the quotes to mark in it."""

    source: int
    record: int | None = None
    field: str | None = None
    citation: int | None = None


class Mark(Struct, frozen=True):
    span: Span
    strong: bool


class SourceView(Struct, frozen=True):
    pick: Pick
    title: str
    url: str
    date: str | None
    fate: str
    reason: str
    line: int
    path: dict[int, str]  # Step: what it did with the source.
    checks: list[tuple[bool, str]]
    snippet_only: bool
    text: str  # Of a very long text, the part around the mark.
    marks: list[Mark]
    citations: list[int]
    page: int | None = None  # Of the first mark.
    has_pdf: bool = False
    could_not_be_read: bool = False


class PageImage(Struct, frozen=True):
    number: int
    pages: int
    width: int
    height: int
    rgb: bytes
    marks: list[tuple[float, float, float, float]]  # Left, top, width and height, in pixels.


class CollectionView(Struct, frozen=True):
    name: str
    facts: list[str]
    roots: dict[str, bool]  # Path: whether it was read to the end.
    skipped: list[tuple[str, str]]
    skipped_in_all: int
    read_only: bool
    local_models_only: bool


class ModelsView(Struct, frozen=True):
    chosen: dict[str, str]
    recommended: dict[str, str]
    hub: str


class ServiceView(Struct, frozen=True):
    name: str
    title: str
    kind: str
    terms: str
    usual_url: str
    usual_rate: float
    key: str  # Whether it takes one.
    key_page: str
    key_source: str  # "saved", the name of a variable, or nothing.
    asks_for_contact: bool
    chosen: bool
    when: Literal["always", "named", "fallback"]
    url: str
    per_second: float | None


class ServicesView(Struct, frozen=True):
    services: list[ServiceView]
    contact: str
    problems: list[str]


class ConsentWanted(Struct, frozen=True):
    session: str
    question: str


class CodeWritten(Struct, frozen=True):
    session: str
    code: str


class StatusChanged(Struct, frozen=True):
    session: str | None
    text: str


class RunChanged(Struct, frozen=True):
    session: str
    run: RunView


class TurnBegan(Struct, frozen=True):
    session: str
    turn: TurnView


class LibraryWorking(Struct, frozen=True):
    """With no text, the work has ended."""

    subject: str = ""
    text: str = ""
    done: int = 0
    total: int = 0
    problem: str = ""
    session: None = None


Event = CodeWritten | StatusChanged | RunChanged | TurnBegan | LibraryWorking | ConsentWanted
