"""Keeps a child locked down and waiting, so that a run starts at once."""

import contextlib
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from workbench.errors import WorkbenchError
from workbench.runtime.limits import Limits

if TYPE_CHECKING:
    from workbench.runtime.sandbox import Sandbox


def _start(limits: Limits) -> "Sandbox":
    from workbench.runtime.sandbox import Sandbox

    return Sandbox(limits)


class Sandboxes:
    def __init__(self) -> None:
        # A child is killed when the thread that started it ends, so one lasting thread starts them all.
        self._starter = ThreadPoolExecutor(1, "sandbox-starter")
        self._spares: list[Future[Sandbox]] = []

    def prepare(self, limits: Limits) -> None:
        if not self._spares:
            self._spares.append(self._starter.submit(_start, limits))

    def take(self, limits: Limits) -> "Sandbox":
        with contextlib.suppress(IndexError):
            spare = self._spares.pop().result()
            if spare.alive and spare.limits == limits:
                return spare
            spare.close()
        return self._starter.submit(_start, limits).result()

    def close(self) -> None:
        while self._spares:
            with contextlib.suppress(WorkbenchError):
                self._spares.pop().result().close()
        self._starter.shutdown()
