"""Gathers calls that arrive together, and makes them as one."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Batcher(Generic[Item, Outcome]):
    """`make` also gets a function that says whether nobody waits for the batch any more."""

    def __init__(
        self, make: Callable[[list[Item], Callable[[], bool]], Awaitable[Sequence[Outcome | Exception]]], size: int,
        at_once: int,
    ) -> None:  # fmt: skip
        self._make, self._size, self._at_once = make, size, at_once
        self._waiting: list[tuple[Item, asyncio.Future[Outcome]]] = []
        self._workers: set[asyncio.Task[None]] = set()

    async def ask(self, item: Item) -> Outcome:
        self._waiting.append((item, reply := asyncio.get_running_loop().create_future()))
        self._workers = {worker for worker in self._workers if not worker.done()}
        if len(self._workers) < self._at_once:
            self._workers.add(asyncio.create_task(self._work()))
        return await reply

    def abandon(self) -> None:
        for worker in self._workers:
            worker.cancel()

    async def _work(self) -> None:
        while batch := self._waiting[: self._size]:
            del self._waiting[: self._size]
            if (abandoned := batch[0][1].cancelled)():
                continue
            try:
                outcomes = list(await self._make([item for item, _ in batch], abandoned))
                answered = list(zip(batch, outcomes, strict=True))
            except Exception as error:
                answered = [(one, error) for one in batch]
            for (_, reply), outcome in answered:
                if not reply.done():
                    reply.set_exception(outcome) if isinstance(outcome, Exception) else reply.set_result(outcome)
