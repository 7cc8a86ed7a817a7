"""What one question may spend, over all its runs. Stored calls and collections cost nothing."""

import time
from dataclasses import dataclass, field

from msgspec import Struct

from workbench.errors import WrongCall
from workbench.evidence.run import Usage, in_dollars

_UNITS = {"searches": "web searches", "fetches": "fetches", "tokens": "tokens", "minutes": "minutes"}
_ROUNDING = 1e-9


class Budget(Struct, frozen=True):
    """None is no limit."""

    searches: int | None = 5_000
    fetches: int | None = 10_000
    tokens: int | None = None
    dollars: float | None = 10.0
    minutes: float | None = None


def amount(name: str, number: float) -> str:
    return in_dollars(number) if name == "dollars" else f"{round(number, 2):,.10g} {_UNITS[name]}"


def read_limit(written: str) -> tuple[str, float | None]:
    """As in searches=200 or dollars=none."""
    name, _, value = (part.strip().lower() for part in written.partition("="))
    try:
        limit = None if value == "none" else float(value) if name in ("dollars", "minutes") else int(value)
        if name in Budget.__struct_fields__ and (limit is None or 0 <= limit < 1e15):
            return name, limit
    except ValueError:
        pass
    names = ", ".join(Budget.__struct_fields__)
    raise WrongCall(f"'{written}' is not a limit. Write NAME=NUMBER or NAME=none, where the names are {names}.")


def spent(usage: Usage, seconds: float) -> dict[str, float]:
    counts = {"searches": usage.web_searches, "fetches": usage.fetches, "tokens": usage.tokens}
    return counts | {"dollars": usage.dollars, "minutes": seconds / 60}


@dataclass(slots=True)
class Purse:
    """One run's view of the budget. A call's cost is set aside before it starts, where that is known."""

    budget: Budget
    usage: Usage
    earlier: dict[str, float] = field(default_factory=dict)
    began: float = field(default_factory=time.monotonic)
    _set_aside: dict[str, float] = field(default_factory=dict)

    def reserve(self, cost: dict[str, float]) -> str | None:
        """Returns the limit that the call would break. A cost of 0 stands for one that is only known afterwards."""
        now = spent(self.usage, time.monotonic() - self.began)
        for name, more in (cost | {"minutes": 0}).items() if cost else ():
            used = self.earlier.get(name, 0) + now[name] + self._set_aside.get(name, 0)
            limit = getattr(self.budget, name)
            if limit is not None and (used + more > limit + _ROUNDING if more else used >= limit):
                return amount(name, limit)
        for name, more in cost.items():
            self._set_aside[name] = self._set_aside.get(name, 0) + more
        return None

    def release(self, cost: dict[str, float]) -> None:
        for name, more in cost.items():
            self._set_aside[name] -= more

    def out_of_time(self) -> str | None:
        return self.reserve({"minutes": 0})
