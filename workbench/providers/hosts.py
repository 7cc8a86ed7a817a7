"""One host's requests: at a polite pace, tried again, and given up together when it has stopped answering."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from workbench.errors import ServiceError
from workbench.providers.addresses import is_listed
from workbench.providers.pacing import LONGEST_WAIT, Pace
from workbench.providers.service import Passing, Throttled

T = TypeVar("T")

PUBLIC_PACE = (4.0, 4)  # Requests a second, and at once.
OWN_PACE = (2000.0, 16)
LONGEST_CRAWL_DELAY = 10
FAILING_SECONDS = 20

_FAILING_PAGES = 8
_TRIES = 3
_TRIES_OF_A_LATE_PAGE = 2
_TRIES_WHILE_OTHERS_PASS = 12


class Late(Passing):
    """Another try costs the whole time limit again."""


class Host:
    def __init__(self, name: str, port: int) -> None:
        self._per_second, self._at_once = OWN_PACE if is_listed(name, port) else PUBLIC_PACE
        self._pace = Pace(self._per_second, self._at_once)
        self._waiting: set[asyncio.Timeout] = set()
        self._given_up = ""
        self._answers = 0
        self._failing: dict[object, float] = {}  # The pages that failed since the last answer, and when each began.

    def keep_apart(self, seconds: float) -> None:
        """For a Crawl-delay."""
        if seconds * self._per_second > 1:
            self._pace = Pace(1 / min(seconds, LONGEST_CRAWL_DELAY), 1 if seconds >= 1 else self._at_once)

    async def attempt(self, request: Callable[[], Awaitable[T]]) -> T:
        failures, answers_seen = 0, self._answers

        async def once() -> T:
            nonlocal failures, answers_seen
            began = time.monotonic()
            try:
                outcome = await request()
            except Passing as problem:
                self._note_failure(request, began, problem)
                # A throttle that lets other pages through will let this one through too.
                failures += not isinstance(problem, Throttled) or answers_seen == self._answers
                answers_seen = self._answers
                if failures >= (_TRIES_OF_A_LATE_PAGE if isinstance(problem, Late) else _TRIES):
                    raise ServiceError(str(problem)) from None
                raise
            except ServiceError:
                self._note_answer()
                raise
            self._note_answer()
            return outcome

        if self._given_up:
            raise ServiceError(self._given_up)
        try:
            async with asyncio.timeout(None) as wait:
                self._waiting.add(wait)
                try:
                    return await self._pace.attempt(once, _TRIES_WHILE_OTHERS_PASS)
                finally:
                    self._waiting.remove(wait)
        except TimeoutError:
            raise ServiceError(self._given_up) from None

    def _note_answer(self) -> None:
        self._answers += 1
        self._failing.clear()

    def _note_failure(self, page: object, began: float, problem: Passing) -> None:
        self._failing.setdefault(page, began)
        failing_for = time.monotonic() - next(iter(self._failing.values()))
        if isinstance(problem, Throttled) and (problem.seconds or 0) > LONGEST_WAIT:
            self._give_up(f"{problem}, and the host asks to wait {problem.seconds:,.0f} seconds; run again then")
        elif len(self._failing) >= _FAILING_PAGES and failing_for > FAILING_SECONDS:
            self._give_up(f"its host was given up, as one page after another failed: {problem}; run again later")

    def _give_up(self, why: str) -> None:
        if not self._given_up:
            self._given_up = why
            for wait in self._waiting:
                wait.reschedule(0)
