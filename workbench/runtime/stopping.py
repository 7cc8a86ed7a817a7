"""Stop, and waiting on the network in a way that Stop can end.

A run is ordinary blocking code on its caller's thread. Its network calls run concurrently on one background loop.
"""

import asyncio
import concurrent.futures
import contextlib
import functools
import threading
from collections.abc import Callable, Coroutine, Iterator
from typing import Any, TypeVar

T = TypeVar("T")


class Stopped(Exception):
    pass


@functools.cache
def _network_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="network", daemon=True).start()
    return loop


_starting = threading.Lock()


def in_background(work: Coroutine[Any, Any, T]) -> concurrent.futures.Future[T]:
    with _starting:
        return asyncio.run_coroutine_threadsafe(work, _network_loop())


class Stop:
    """May be pressed from any thread."""

    def __init__(self) -> None:
        self.pressed = False
        self._actions: list[Callable[[], object]] = []

    def press(self) -> None:
        self.pressed = True
        for action in list(self._actions):
            action()

    def check(self) -> None:
        if self.pressed:
            raise Stopped

    @contextlib.contextmanager
    def doing(self, action: Callable[[], object]) -> Iterator[None]:
        """Does `action` if Stop is pressed during the block, or already was."""
        self._actions.append(action)
        try:
            if self.pressed:
                action()
            yield
        finally:
            self._actions.remove(action)

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        future = in_background(work)
        with self.doing(future.cancel):
            try:
                return future.result()
            except concurrent.futures.CancelledError:
                raise Stopped from None
