"""The sources and records of a running pipeline, and the handle of each state that one has been in."""

from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from workbench.evidence.run import Record, Source

State = TypeVar("State", Source, Record)


class States(Generic[State]):
    def __init__(self) -> None:
        self.by_handle: list[State] = []
        self.item_of: list[int] = []
        self.reported: list[State] = []  # For each item: the state that was shown, else the latest.
        self._shown: set[int] = set()

    def add(self, state: State, item: int | None = None) -> int:
        """Returns the handle of a new state of `item`, or of a new item."""
        if item is None:
            item = len(self.reported)
            self.reported.append(state)
        elif item not in self._shown:
            self.reported[item] = state
        self.by_handle.append(state)
        self.item_of.append(item)
        return len(self.by_handle) - 1

    def revise(self, handle: int, state: State) -> int:
        return self.add(state, self.item_of[handle])

    def items(self, handles: Iterable[int]) -> list[int]:
        return [self.item_of[handle] for handle in handles]

    def show(self, handles: Sequence[int]) -> None:
        for handle in handles:
            self.reported[self.item_of[handle]] = self.by_handle[handle]
        self._shown.update(self.items(handles))


class Inventory:
    def __init__(self) -> None:
        self.sources: States[Source] = States()
        self.records: States[Record] = States()
        self.source_by_url: dict[str, int] = {}
        self.read_as: dict[int, int] = {}  # Source: the handle of the state that records were last read from.

    def retrieve(self, source: Source) -> int:
        handle = self.sources.add(source, self.source_by_url.get(source.url))
        self.source_by_url[source.url] = self.sources.item_of[handle]
        return handle

    def states(self, kind: str) -> States[Source] | States[Record]:
        return self.sources if kind == "sources" else self.records

    def sources_behind(self, kind: str, handles: Iterable[int]) -> list[int]:
        if kind == "sources":
            return self.sources.items(handles)
        return [source for handle in handles for source in self.records.by_handle[handle].sources]
