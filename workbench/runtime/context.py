"""What the operations of one run share: what it may reach, and its record so far."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sandbox_runner import messages
from workbench.errors import WorkbenchError
from workbench.evidence.ledger import Batch, Ledger, Loss
from workbench.evidence.page import Page
from workbench.evidence.run import Record, Source
from workbench.evidence.steps import OpenStep
from workbench.evidence.twins import host_of
from workbench.library.library import Library
from workbench.models.chat import Chat
from workbench.providers.chosen import ChosenServices
from workbench.runtime.limits import LimitReached, Limits
from workbench.runtime.sandbox import BadMessage
from workbench.runtime.stopping import Stop
from workbench.runtime.stored_calls import StoredCalls
from workbench.store.collections import Collection
from workbench.store.store import Store

PASSAGE_GAP = "\n\n[…]\n\n"


@dataclass(slots=True)
class Reach:
    """All that a run can get at."""

    store: Store
    library: Library
    collections: list[Collection]
    collections_were_given: bool
    services: ChosenServices
    chat: Chat | None
    holds_private_text: bool
    user_wrote: Callable[[], str]  # The session's prompts and the user's own code. A URL in those is not made up.
    may_fetch: Callable[[list[str]], bool] = lambda _: False  # Asks the user about made-up URLs, and waits.
    note_reading: Callable[[Collection], None] = lambda _: None  # Before any of a collection's text reaches the run.
    open_copy: Callable[[str], Awaitable[str | None]] | None = None  # From a DOI to the address of a free copy.


@dataclass(slots=True)
class Context:
    reach: Reach
    calls: StoredCalls
    stop: Stop
    limits: Limits
    ledger: Ledger = field(default_factory=Ledger)
    _batches: dict[int, Batch] = field(default_factory=dict)
    _items_handled: int = 0

    def chat(self, operation: str) -> Chat:
        if self.reach.chat is None:
            instead = " Or use .parse(), which needs none." if operation == "extract" else ""
            way_out = "Choose one in Settings, or set WORKBENCH_MODEL and OPENAI_BASE_URL."
            raise WorkbenchError(f"{operation}() needs a model. {way_out}{instead}")
        return self.reach.chat

    def step(self, site: messages.Site) -> OpenStep:
        return self.ledger.step(site.operation, site.line, (site.column, site.end_line, site.end_column))

    def batch(self, number: int, kind: str | None = None) -> Batch:
        batch = self._batches.get(number)
        if batch is None or kind not in (None, batch.kind):
            raise BadMessage("an unknown batch")
        return batch

    def known(self, kind: str, handles: list[int]) -> list[int]:
        if handles and not 0 <= min(handles) <= max(handles) < len(self.ledger.inventory.states(kind).by_handle):
            raise BadMessage("an unknown handle")
        return handles

    def keep(self, number: int, batch: Batch) -> None:
        self._batches[number] = batch
        self._items_handled += len(batch.handles)
        if self._items_handled > self.limits.items_handled:
            raise LimitReached(
                f"The pipeline's steps passed on more than {self.limits.items_handled:,} items in all. "
                "Look for a loop that never ends, or one that adds to a long list again and again."
            )

    def sources(self, handles: Sequence[int]) -> list[Source]:
        by_handle = self.ledger.inventory.sources.by_handle
        return [by_handle[handle] for handle in handles]

    def records(self, handles: Sequence[int]) -> list[Record]:
        by_handle = self.ledger.inventory.records.by_handle
        return [by_handle[handle] for handle in handles]

    def pages(self, sources: Sequence[Source]) -> Iterator[Page]:
        for page in self.reach.store.texts.pages([source.text for source in sources]):
            self.stop.check()
            yield page

    def retrieve(self, source: Source) -> int:
        self.reach.holds_private_text |= source.private
        return self.ledger.inventory.retrieve(source)

    def answer(
        self, site: messages.Site, taken: Batch | None, out: int, kind: str, handles: list[int],
        losses: Mapping[int, Loss] | Loss,
    ) -> list[messages.SourceRow] | list[messages.RecordRow]:  # fmt: skip
        """Records the call, and gives its result as the child needs it."""
        self.keep(out, self.ledger.passed(self.step(site), taken, kind, handles, losses))
        if kind == "sources":
            return [self._source_row(handle) for handle in handles]
        return [self._record_row(handle) for handle in handles]

    def _source_row(self, handle: int) -> messages.SourceRow:
        states = self.ledger.inventory.sources
        source = states.by_handle[handle]
        return messages.SourceRow(
            handle=handle,
            url=source.url,
            host=host_of(source.url),
            title=source.title,
            date=source.date,
            snippet=source.snippet,
            score=source.score,
            meta=source.meta,
        )

    def _record_row(self, handle: int) -> messages.RecordRow:
        inventory = self.ledger.inventory
        record = inventory.records.by_handle[handle]
        return messages.RecordRow(
            handle=handle,
            values=record.values,
            verified=record.verified,
            sources=[inventory.read_as[source] for source in record.sources],
        )


def text_of(source: Source, page: Page) -> str:
    """The text as the pipeline sees it."""
    if source.passages is None:
        return page.text
    return PASSAGE_GAP.join(page.text[start:end] for start, end in source.passages)
