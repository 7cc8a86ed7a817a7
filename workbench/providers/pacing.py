"""How fast one service or host is asked: at a rate that falls when it throttles, and climbs back while it does not."""

import asyncio
import contextlib
import email.utils
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import TypeVar

from workbench.errors import ServiceError
from workbench.providers.service import Passing, Throttled

T = TypeVar("T")

FIRST_PAUSE = 0.25  # Seconds, doubled with each try.
LONGEST_WAIT = 120

_SLOWEST_SHARE = 1 / 64
_SLOWING = 0.7
_REGAINED_A_SUCCESS = 0.02  # Of the full rate.
_CATCHING_UP_SECONDS = 0.02


def retry_after(headers: Mapping[str, str]) -> float | None:
    written = headers.get("retry-after", "").strip()
    with contextlib.suppress(ValueError):
        return max(0.0, float(written))
    with contextlib.suppress(ValueError, OverflowError):
        return max(0.0, email.utils.parsedate_to_datetime(written).timestamp() - time.time())
    return None


class Pace:
    def __init__(self, per_second: float, at_once: int) -> None:
        self.per_second = self._full_rate = per_second
        self._places = asyncio.Semaphore(at_once)
        self._queue = asyncio.Lock()
        self._next_start = 0.0
        self._slowed_at = 0.0

    async def attempt(self, request: Callable[[], Awaitable[T]], tries: int) -> T:
        """Tries again after a `Passing` failure, and holds no place while it waits."""
        for number in range(1, tries + 1):
            try:
                async with self._turn():
                    return await request()
            except Passing as problem:
                if isinstance(problem, Throttled) and (problem.seconds or 0) > LONGEST_WAIT:
                    raise Throttled(
                        f"{problem}, and asks to wait {problem.seconds:,.0f} seconds", problem.seconds
                    ) from None
                if number == tries:
                    raise
            await asyncio.sleep(FIRST_PAUSE * 2 ** min(number - 1, 5) * random.uniform(0.5, 1.5))
        raise ServiceError("it was not tried")

    @contextlib.asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        async with self._places:
            async with self._queue:
                while (early := self._next_start - time.monotonic()) > 0:
                    await asyncio.sleep(early)
                started = time.monotonic()
                # From when it was due, or every late wake-up would lower the rate.
                due = self._next_start if started - self._next_start < _CATCHING_UP_SECONDS else started
                self._next_start = due + 1 / self.per_second
            try:
                yield
            except Throttled as throttled:
                self._slow_down(started, throttled.seconds)
                raise
            self.per_second = min(self._full_rate, self.per_second + self._full_rate * _REGAINED_A_SUCCESS)

    def _slow_down(self, started: float, seconds: float | None) -> None:
        now = time.monotonic()
        if started > self._slowed_at:  # Those that were already under way say nothing of the new rate.
            self._slowed_at = now
            self.per_second = max(self._full_rate * _SLOWEST_SHARE, self.per_second * _SLOWING)
        if seconds and seconds <= LONGEST_WAIT:
            self._next_start = max(self._next_start, now + seconds)
