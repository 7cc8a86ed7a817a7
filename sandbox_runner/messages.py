"""Everything that crosses the pipe.

The host owns every source, text and record. The child names them by *handle*, a number that the host issued for one
state of one of them, and names each Sources or Records by a *batch* number of its own. So no message can say what
a text holds or whether a check passed.

A notice gets no reply. A request gets `{"value": …}` or `{"error": "…"}`.
"""

from dataclasses import dataclass
from typing import Any, Literal, TypedDict

Kind = Literal["sources", "records"]
Operation = Literal[
    "search", "documents", "fetch", "links", "filter", "top", "slice", "dedupe", "rerank", "prefer", "passages",
    "extract", "parse", "verify", "llm", "show",
]  # fmt: skip


# From the host


class Lockdown(TypedDict):
    host_pid: int
    cpu_seconds: int
    memory_bytes: int
    file_bytes: int
    seccomp_error: str | None  # When None, the frame's raw bytes are the compiled filter.


class Start(TypedDict):
    code: str
    time: float


class SourceRow(TypedDict):
    handle: int
    url: str
    host: str
    title: str
    date: str | None
    snippet: str
    score: float | None
    meta: dict[str, Any]


class RecordRow(TypedDict):
    handle: int
    values: dict[str, Any]
    verified: bool
    sources: list[int]


# Parts of the child's messages


@dataclass(frozen=True)
class Site:
    """Where in the pipeline an SDK call is written."""

    operation: Operation
    line: int
    column: int
    end_line: int
    end_column: int


@dataclass
class QueryTerms:
    text: str
    sites: list[str]
    phrases: list[str]
    after: str | None
    before: str | None
    within: list[str]
    k: int | None
    semantic: float | None
    tags: dict[str, Any]
    raw: bool = False


@dataclass
class Field:
    name: str
    description: str
    schema: dict[str, Any]


# Notices


@dataclass
class Ready:
    missing_layers: dict[str, str]


@dataclass
class Finished:
    error: str | None
    line: int | None


@dataclass
class Printed:
    text: str


@dataclass
class Opened:
    """Plain Python iterated over a batch, or took an item from it."""

    batch: int
    line: int
    iterated: bool


@dataclass
class Wrapped:
    """Loose items became a batch again."""

    line: int
    kind: Kind
    handles: list[int]
    out: int


@dataclass
class Added:
    line: int
    left: int
    right: int
    out: int


@dataclass
class Selected:
    """A step passed on these positions of a batch, in this order."""

    site: Site
    batch: int
    positions: list[int]
    reason: str
    out: int


@dataclass
class QueriesFiltered:
    site: Site
    passed: int
    dropped: list[QueryTerms]
    reason: str


@dataclass
class Shown:
    site: Site
    parts: list[tuple[Literal["batch", "sources", "records"], int]]
    plain: list[Any]


# Requests


@dataclass
class Search:
    site: Site
    queries: list[QueryTerms]
    filtered_at: Site | None
    out: int


@dataclass
class Documents:
    site: Site
    collection: str | None
    out: int


@dataclass
class FetchUrls:
    site: Site
    urls: list[str]
    out: int


@dataclass
class BatchRequest:
    site: Site
    batch: int
    out: int


@dataclass
class Fetch(BatchRequest):
    pass


@dataclass
class Links(BatchRequest):
    chosen: list[str] | None  # With None, the reply lists the links to choose from.


@dataclass
class Dedupe(BatchRequest):
    by: list[str]


@dataclass
class Rerank(BatchRequest):
    question: str
    semantic: float | None


@dataclass
class Passages(BatchRequest):
    question: str
    n: int
    semantic: float | None


@dataclass
class Extract(BatchRequest):
    fields: list[Field]


@dataclass
class Parse(BatchRequest):
    rows: list[list[dict[str, Any]]]  # For each source of the batch, what the function gave.


@dataclass
class Verify(BatchRequest):
    claim: str | None


@dataclass
class Llm:
    site: Site
    prompts: list[str]
    schema: dict[str, Any] | None


@dataclass
class ReadTexts:
    """The reply lists byte lengths for as many as fit, and its raw bytes are those texts in UTF-8."""

    handles: list[int]


@dataclass
class ReadEvidence:
    record: int


FROM_CHILD: tuple[type, ...] = (
    Ready, Finished, Printed, Opened, Wrapped, Added, Selected, QueriesFiltered, Shown,
    Search, Documents, FetchUrls, Fetch, Links, Dedupe, Rerank, Passages, Extract, Parse, Verify, Llm, ReadTexts,
    ReadEvidence,
)  # fmt: skip
