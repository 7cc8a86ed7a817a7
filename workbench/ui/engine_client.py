"""The engine's requests as coroutines on the window's loop."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine
from typing import Any

from workbench.app.engine_link import EngineLink
from workbench.errors import WorkbenchError


class EngineClient:
    def __init__(self, link: EngineLink, loop: asyncio.AbstractEventLoop, on_problem: Callable[[str], None]) -> None:
        self._link = link
        self._loop = loop
        self._on_problem = on_problem
        self._tasks: set[asyncio.Task[None]] = set()

    def listen(self, on_event: Callable[[Any], None]) -> None:
        self._link.on_event = lambda event: self._on_loop(on_event, event)

    def call(self, name: str, *arguments: Any) -> "asyncio.Future[Any]":
        """Calls a method of `Desk`. The request is on its way when this returns."""
        future = self._loop.create_future()

        def settle(reply: object) -> None:
            if future.cancelled():
                return
            if isinstance(reply, WorkbenchError):
                future.set_exception(reply)
            else:
                future.set_result(reply)

        self._link.request(name, arguments, lambda reply: self._on_loop(settle, reply))
        return future

    def send(self, name: str, *arguments: Any) -> None:
        """For a request whose only possible news is a problem."""

        def report(reply: object) -> None:
            if isinstance(reply, WorkbenchError):
                self._on_loop(self._on_problem, str(reply))

        self._link.request(name, arguments, report)

    def start(self, work: Coroutine[Any, Any, object]) -> None:
        async def guarded() -> None:
            try:
                await work
            except WorkbenchError as error:
                self._on_problem(str(error))

        task = self._loop.create_task(guarded())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _on_loop(self, function: Callable[[Any], object], argument: object) -> None:
        if not self._loop.is_closed():
            with contextlib.suppress(RuntimeError):  # It closed just now.
                self._loop.call_soon_threadsafe(function, argument)
