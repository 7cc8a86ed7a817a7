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
from workbench.evidence.run import Usage
from workbench.runtime.limits import LimitReached, Limits
from workbench.runtime.stopping import Stop, in_background
from workbench.store.sessions import Sessions

T = TypeVar("T")
Meter = Literal["searches", "fetches", "model_calls"]

_NULL = Raw(b"null")
_IDLE_SECONDS = 0.05


class _Reply(Struct):
    value: Raw = _NULL
    problem: str | None = None
    lasting: bool = False


@dataclass(frozen=True, slots=True)
class Failed:
    problem: str


@dataclass(frozen=True, slots=True)
class Call(Generic[T]):
    key: str
    make: Callable[[], Awaitable[T]]


def key_of(operation: str, *parts: object) -> str:
    """Keys hold what the pipeline asked for, never the wording of our prompts, which may change."""
    return f"{operation}:{hashlib.sha256(json.encode(parts, order='deterministic')).hexdigest()[:32]}"


class StoredCalls:
    def __init__(
        self, sessions: Sessions, session: str, usage: Usage, stop: Stop, limits: Limits, *, refresh: bool = False
    ) -> None:
        self.usage = usage
        self.used: dict[str, str] = {}
        self.while_waiting: Callable[[], None] = lambda: None
        self._sessions = sessions
        self._session = session
        self._stop = stop
        self._refresh = refresh
        self._allowed = {"fetches": limits.new_fetches, "model_calls": limits.new_model_calls}

    def find(self, keys: Sequence[str], kind: type[T], meter: Meter | None = None) -> dict[str, T | Failed]:
        """A passing failure counts as stored only within the run that met it."""
        wanted = [key for key in dict.fromkeys(keys) if not self._refresh or key in self.used]
        found: dict[str, T | Failed] = {}
        for key, (name, content) in self._sessions.stored_replies(self._session, wanted).items():
            reply = json.decode(content, type=_Reply)
            if reply.problem is None or reply.lasting or key in self.used:
                found[key] = json.decode(reply.value, type=kind) if reply.problem is None else Failed(reply.problem)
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
        room = self._allowed[meter] - getattr(self.usage, meter) if meter in self._allowed else len(new)
        if new:
            found |= self._make(new[:room], meter, at_once)
        if len(new) > room:
            raise LimitReached(
                f"This run reached its limit of {self._allowed[meter]:,} new {meter.replace('_', ' ')}. "
                "They are stored: run again to go on from here."
            )
        return [found[call.key] for call in calls]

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
        waiting = iter(calls)

        async def work() -> None:
            for call in waiting:
                try:
                    arrived.put((call.key, await call.make()))
                except ServiceError as error:
                    if error.total:
                        raise
                    arrived.put((call.key, error))

        async def work_together() -> None:
            try:
                async with asyncio.TaskGroup() as group:
                    for _ in range(min(at_once, len(calls))):
                        group.create_task(work())
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None

        future = in_background(work_together())
        future.add_done_callback(lambda _: arrived.put(None))
        results: dict[str, T | Failed] = {}
        try:
            with self._stop.doing(future.cancel):
                done = False
                while not done:
                    batch = _drain(arrived)
                    done = None in batch
                    new = dict(filter(None, batch))
                    setattr(self.usage, meter, getattr(self.usage, meter) + len(new))
                    self._store(new)
                    results |= {k: Failed(str(v)) if isinstance(v, ServiceError) else v for k, v in new.items()}
                    self.while_waiting()
        finally:
            future.cancel()
        self._stop.check()
        future.result()
        return results

    def _store(self, outcomes: dict[str, Any]) -> None:
        if outcomes:
            replies = {
                key: json.encode(
                    _Reply(problem=str(outcome), lasting=outcome.lasting)
                    if isinstance(outcome, ServiceError)
                    else _Reply(Raw(json.encode(outcome)))
                )
                for key, outcome in outcomes.items()
            }
            self.used |= self._sessions.store_replies(self._session, replies)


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
