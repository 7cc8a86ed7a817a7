"""Each call that costs something is stored by itself, so that an edit pays only for the calls that it made new."""

import asyncio
import contextlib
import hashlib
import queue
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from msgspec import Raw, Struct, json

from workbench.errors import ServiceError
from workbench.runtime.budget import Purse
from workbench.runtime.limits import LimitReached, Limits
from workbench.runtime.stopping import Stop, in_background
from workbench.store.sessions import Sessions

T = TypeVar("T")
Meter = Literal["searches", "fetches", "model_calls"]

_NULL = Raw(b"null")
_IDLE_SECONDS = 0.05
_USUAL_COST: dict[Meter, dict[str, float]] = {
    "searches": {},
    "fetches": {"fetches": 1},
    "model_calls": {"tokens": 0, "dollars": 0},
}


class _Reply(Struct, omit_defaults=True):
    value: Raw = _NULL
    problem: str | None = None
    lasting: bool = False
    total: bool = False


@dataclass(frozen=True, slots=True)
class Failed:
    problem: str
    total: bool = False


@dataclass(frozen=True, slots=True)
class Call(Generic[T]):
    key: str
    make: Callable[[], Awaitable[T]]
    cost: dict[str, float] | None = None  # By the budget's names. None: the usual for its kind.
    lane: tuple[str, int] | None = None  # A name and how many at once. A slow lane holds up no other.


def key_of(operation: str, *parts: object) -> str:
    """Keys hold what the pipeline asked for, never the wording of our prompts, which may change."""
    return f"{operation}:{hashlib.sha256(json.encode(parts, order='deterministic')).hexdigest()[:32]}"


class StoredCalls:
    def __init__(
        self, sessions: Sessions, session: str, purse: Purse, stop: Stop, limits: Limits, *, refresh: bool = False
    ) -> None:
        self.session = session
        self.usage = purse.usage
        self.used: dict[str, str] = {}
        self.limit_reached: str | None = None  # The budget's, which left a call unmade.
        self.while_waiting: Callable[[], None] = lambda: None
        self._sessions = sessions
        self._purse = purse
        self._stop = stop
        self._refresh = refresh
        self._model_calls = limits.new_model_calls

    @property
    def unmade(self) -> Failed:
        """The outcome of a call that the budget left unmade."""
        return Failed(f"the budget of {self.limit_reached} ran out first")

    def find(self, keys: Sequence[str], kind: type[T], meter: Meter | None = None) -> dict[str, T | Failed]:
        """A passing failure counts as stored only within the run that met it."""
        wanted = [key for key in dict.fromkeys(keys) if not self._refresh or key in self.used]
        found: dict[str, T | Failed] = {}
        for key, (name, content) in self._sessions.stored_replies(self.session, wanted).items():
            reply = json.decode(content, type=_Reply)
            if reply.problem is None or reply.lasting or key in self.used:
                failed = Failed(reply.problem or "", reply.total)
                found[key] = json.decode(reply.value, type=kind) if reply.problem is None else failed
                self.usage.cached_calls += meter is not None
                self.used[key] = name
        return found

    def computed(self, keys: Sequence[str], kind: type[T], compute: Callable[[int], T]) -> list[T]:
        """For the host's own work. `compute` gets the position of a key that is not stored."""

        def one_by_one(positions: list[int]) -> Iterator[T]:
            for position in positions:
                self._stop.check()
                yield compute(position)

        return self.computed_together(keys, kind, one_by_one)

    def computed_together(
        self, keys: Sequence[str], kind: type[T], compute: Callable[[list[int]], Iterable[T]]
    ) -> list[T]:
        found = {key: value for key, value in self.find(keys, kind).items() if not isinstance(value, Failed)}
        if missing := {key: position for position, key in enumerate(keys) if key not in found}:
            new = dict(zip(missing, compute(list(missing.values())), strict=True))
            self._store(new)
            found |= new
        return [found[key] for key in keys]

    def made(self, calls: Sequence[Call[T]], kind: type[T], meter: Meter, at_once: int) -> list[T | Failed]:
        """Results in input order. Each is stored as it arrives, so Stop or a crash loses none that was paid for."""
        found = self.find([call.key for call in calls], kind, meter)
        new = list({call.key: call for call in calls if call.key not in found}.values())
        room = max(0, self._model_calls - self.usage.model_calls) if meter == "model_calls" else len(new)
        if new:
            found |= self._make(new[:room], meter, at_once)
        if len(new) > room and not self.limit_reached:
            raise LimitReached(
                f"This run reached its limit of {self._model_calls:,} new model calls. "
                "They are stored: run again to go on from here."
            )
        unmade = self.unmade
        return [found.get(call.key, unmade) for call in calls]

    def made_in_groups(
        self, groups: Sequence[Sequence[Call[T]]], kind: type[T], meter: Meter, at_once: int
    ) -> list[list[T | Failed]]:
        results = self.made([call for group in groups for call in group], kind, meter, at_once)
        rest = iter(results)
        return [[next(rest) for _ in group] for group in groups]

    def forget(self, key: str) -> None:
        self._store({key: ServiceError("the reply could not be used")})

    def _make(self, calls: Sequence[Call[T]], meter: Meter, at_once: int) -> dict[str, T | Failed]:
        arrived: queue.SimpleQueue[tuple[str, T | ServiceError] | None] = queue.SimpleQueue()
        future = in_background(self._work_through(calls, meter, at_once, arrived.put))
        future.add_done_callback(lambda _: arrived.put(None))
        results: dict[str, T | Failed] = {}
        paid = any(_cost(call, meter) for call in calls)
        try:
            with self._stop.doing(future.cancel):
                done = False
                while not done:
                    batch = _drain(arrived)
                    done = None in batch
                    self._store(new := dict(filter(None, batch)))
                    results |= {
                        k: Failed(str(v), v.total) if isinstance(v, ServiceError) else v for k, v in new.items()
                    }
                    self.while_waiting()
                    if paid and not done and (late := self._purse.out_of_time()):
                        self.limit_reached = late
                        future.cancel()
        finally:
            future.cancel()
        self._stop.check()
        if not future.cancelled():
            future.result()
        return results

    async def _work_through(
        self, calls: Sequence[Call[T]], meter: Meter, at_once: int, arrive: Callable[[tuple[str, Any]], None]
    ) -> None:
        under_way, settled = 0, asyncio.Event()

        async def work(waiting: Iterator[Call[T]]) -> None:
            nonlocal under_way
            for call in waiting:
                while limit := self._purse.reserve(cost := _cost(call, meter)):
                    if not under_way:
                        self.limit_reached = limit
                        return
                    await settled.wait()  # One that fails gives back what was set aside for it.
                under_way += bool(cost)
                outcome: T | ServiceError
                try:
                    outcome = await call.make()
                except ServiceError as error:
                    if error.total and call.lane is None:
                        raise
                    outcome = error
                finally:
                    self._purse.release(cost)
                    under_way -= bool(cost)
                    settled.set()
                    settled.clear()
                if not (isinstance(outcome, ServiceError) and outcome.total):
                    setattr(self.usage, meter, getattr(self.usage, meter) + 1)
                arrive((call.key, outcome))

        lanes: dict[tuple[str, int], list[Call[T]]] = {}
        for call in calls:
            lanes.setdefault(call.lane or ("", at_once), []).append(call)
        try:
            async with asyncio.TaskGroup() as group:
                for (_, width), in_lane in lanes.items():
                    waiting = iter(in_lane)
                    for _ in range(min(width, len(in_lane))):
                        group.create_task(work(waiting))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    def _store(self, outcomes: dict[str, Any]) -> None:
        if outcomes:
            replies = {
                key: json.encode(
                    _Reply(problem=str(outcome), lasting=outcome.lasting, total=outcome.total)
                    if isinstance(outcome, ServiceError)
                    else _Reply(Raw(json.encode(outcome)))
                )
                for key, outcome in outcomes.items()
            }
            self.used |= self._sessions.store_replies(self.session, replies)


def _cost(call: Call[Any], meter: Meter) -> dict[str, float]:
    return _USUAL_COST[meter] if call.cost is None else call.cost


def _drain(arrived: "queue.SimpleQueue[T | None]") -> list[T | None]:
    """What arrives in one short while, so that many replies share a transaction."""
    batch: list[T | None] = []
    deadline = time.monotonic() + _IDLE_SECONDS
    with contextlib.suppress(queue.Empty):
        while not batch or batch[-1] is not None:
            if (left := deadline - time.monotonic()) <= 0:
                break
            batch.append(arrived.get(timeout=left))
    return batch
