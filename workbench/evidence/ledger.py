"""Follows a running pipeline's sources and records from step to step, and settles their fates."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from workbench.evidence.fates import Holder, Trail
from workbench.evidence.inventory import Inventory
from workbench.evidence.run import Dropped, Fate, Findings, Kept, Merged, QueryOutcome
from workbench.evidence.steps import OpenStep

SHOWN = "shown"


@dataclass(slots=True)
class Batch:
    kind: str
    handles: list[int]
    origins: dict[int, list[int]]  # Step: the handles that came from it.
    holder: Holder | None = None


@dataclass(frozen=True, slots=True)
class Loss:
    """Why a step did not pass an item on. With a twin, it was merged into that item."""

    reason: str
    twin: int | None = None


class Ledger:
    def __init__(self) -> None:
        self.inventory = Inventory()
        self.queries: list[QueryOutcome] = []
        self.shown_values: list[Any] = []
        self._steps: list[OpenStep] = []
        self._step_at: dict[tuple[object, ...], OpenStep] = {}
        self._trails = {"sources": Trail(), "records": Trail()}
        self._moments = itertools.count()
        # The line of plain Python that last took each item out of a batch.
        self._taken_out_by: dict[str, dict[int, OpenStep]] = {"sources": {}, "records": {}}

    def step(self, operation: str, line: int, position: tuple[int, int, int] = (0, 0, 0)) -> OpenStep:
        key = (operation, line, position)
        if key not in self._step_at:
            self._step_at[key] = OpenStep(len(self._steps), operation, line, position)
            self._steps.append(self._step_at[key])
        return self._step_at[key]

    def passed(
        self,
        step: OpenStep,
        taken: Batch | None,
        kind: str,
        handles: list[int],
        losses: Mapping[int, Loss] | Loss,
    ) -> Batch:
        """Records one call. `losses` is by handle of `taken`, or is one Loss for all that did not come out."""
        step.calls += 1
        step.unit = kind
        if taken:
            self._take(step, taken)
        self._put_out(step, kind, handles)
        if taken:
            self._lose(step, taken, kind, handles, losses)
        return self._hold(Batch(kind, handles, {step.number: handles}), step.line)

    def loose(self, kind: str, handles: list[int]) -> Batch:
        """Items that reach the SDK again after plain Python has had them."""
        states, takers = self.inventory.states(kind), self._taken_out_by[kind]
        origins: dict[int, list[int]] = {}
        for handle in handles:
            if taker := takers.get(states.item_of[handle]):
                origins.setdefault(taker.number, []).append(handle)
        for number, came in origins.items():
            self._put_out(self._steps[number], kind, came)
        return Batch(kind, handles, origins)

    def wrapped(self, kind: str, handles: list[int], line: int) -> Batch:
        return self._hold(self.loose(kind, handles), line)

    def added(self, left: Batch, right: Batch, line: int) -> Batch:
        origins = dict(left.origins)
        for step, handles in right.origins.items():
            origins[step] = origins.get(step, []) + handles
        return self._hold(Batch(left.kind, left.handles + right.handles, origins), line)

    def opened(self, batch: Batch, line: int, *, iterated: bool) -> None:
        assert batch.holder
        if iterated:
            batch.holder.iterated_at = batch.holder.iterated_at or line
        else:
            batch.holder.indexed_at = batch.holder.indexed_at or line
        step = self.step("python", line)
        step.calls += 1
        step.unit = batch.kind
        self._take(step, batch)
        items = self.inventory.states(batch.kind).items(batch.handles)
        self._taken_out_by[batch.kind].update(dict.fromkeys(items, step))

    def shown(self, step: OpenStep, batches: Sequence[Batch]) -> None:
        step.calls += 1
        for batch in batches:
            self._take(step, batch)
            self._put_out(step, batch.kind, batch.handles)
            states = self.inventory.states(batch.kind)
            states.show(batch.handles)
            self._trails[batch.kind].shown(states.items(batch.handles), Kept(step.number, step.line, SHOWN))
            if batch.kind == "records":
                step.unit = "records"
                behind = self.inventory.sources_behind("records", batch.handles)
                self._trails["sources"].shown(behind, Kept(step.number, step.line, "gave a record that was shown"))

    def findings(self, *, finished: bool, end_line: int | None = None) -> Findings:
        def fates(kind: str) -> list[Fate]:
            total = len(self.inventory.states(kind).reported)
            python_step = lambda line: self.step("python", line).number  # noqa: E731
            return self._trails[kind].fates(total, python_step, finished=finished, end_line=end_line)

        source_fates, record_fates = fates("sources"), fates("records")
        python_losses: dict[int, dict[int, str]] = {s.number: {} for s in self._steps if s.operation == "python"}
        for source, fate in enumerate(source_fates):
            if fate.step in python_losses:
                python_losses[fate.step][source] = fate.reason
        deciding = {fate.step for fate in (*source_fates, *record_fates)}
        # A loop that only printed what it saw is no part of the flow.
        steps = [s for s in self._steps if s.operation != "python" or s.sources_out or s.number in deciding]
        numbers = {step.number: number for number, step in enumerate(steps)}
        renumbered = {
            fate: fate if fate.step is None else replace(fate, step=numbers[fate.step])
            for fate in {*source_fates, *record_fates}
        }
        return Findings(
            sources=list(self.inventory.sources.reported),
            source_fates=[renumbered[fate] for fate in source_fates],
            shown_sources=list(self._trails["sources"].kept),
            records=list(self.inventory.records.reported),
            record_fates=[renumbered[fate] for fate in record_fates],
            shown_records=list(self._trails["records"].kept),
            queries=[replace(query, step=numbers[query.step]) for query in self.queries],
            shown_values=list(self.shown_values),
            steps=[step.close(numbers, python_losses.get(step.number, {})) for step in steps],
        )

    def _take(self, step: OpenStep, batch: Batch) -> None:
        step.sources_in.update(dict.fromkeys(self.inventory.sources_behind(batch.kind, batch.handles)))
        if batch.kind == "records":
            step.records_in.update(dict.fromkeys(self.inventory.records.items(batch.handles)))
        for origin, handles in batch.origins.items():
            step.receive(origin, self.inventory.sources_behind(batch.kind, handles))

    def _put_out(self, step: OpenStep, kind: str, handles: list[int]) -> None:
        step.sources_out.update(dict.fromkeys(self.inventory.sources_behind(kind, handles)))
        if kind == "records":
            step.records_out.update(dict.fromkeys(self.inventory.records.items(handles)))

    def _lose(
        self, step: OpenStep, taken: Batch, kind: str, handles: list[int], losses: Mapping[int, Loss] | Loss
    ) -> None:
        inventory = self.inventory
        sources_out = set(inventory.sources_behind(kind, handles))
        items_out = set(inventory.records.items(handles)) if taken.kind == "records" else sources_out
        item_of = inventory.states(taken.kind).item_of
        same_for_all = _fate(step, losses) if isinstance(losses, Loss) else None
        lost: dict[int, Dropped | Merged] = {}
        lost_sources = {} if taken.kind == "records" else lost
        for handle in taken.handles:
            if item_of[handle] in items_out:
                continue
            lost[item_of[handle]] = fate = same_for_all or _fate(step, losses[handle])  # type: ignore[index]
            if taken.kind == "records":
                behind = inventory.records.by_handle[handle].sources
                as_source = Dropped(step.number, step.line, fate.reason)
                lost_sources.update((source, as_source) for source in behind if source not in sources_out)
        moment = next(self._moments)
        self._trails["sources"].lost(lost_sources, moment)
        if taken.kind == "records":
            self._trails["records"].lost(lost, moment)
            step.reason = next((fate.reason for fate in lost.values()), step.reason)
        step.reasons.update(
            (source, "merged into a twin" if isinstance(fate, Merged) else fate.reason)
            for source, fate in lost_sources.items()
        )

    def _hold(self, batch: Batch, line: int) -> Batch:
        batch.holder = Holder(next(self._moments), line)
        self._trails["sources"].held(self.inventory.sources_behind(batch.kind, batch.handles), batch.holder)
        if batch.kind == "records":
            self._trails["records"].held(self.inventory.records.items(batch.handles), batch.holder)
        return batch


def _fate(step: OpenStep, loss: Loss) -> Dropped | Merged:
    if loss.twin is None:
        return Dropped(step.number, step.line, loss.reason)
    return Merged(step.number, step.line, loss.reason, loss.twin)
