"""What every reader gives."""

from dataclasses import dataclass, field
from typing import Any

from workbench.evidence.conversions import dates
from workbench.evidence.page import fold


class Unreadable(Exception):
    """Its text completes "Skipped because …"."""


@dataclass(slots=True)
class Reading:
    text: str
    title: str = ""
    date: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)


def iso_date(written: str) -> str | None:
    return next((day for day, _ in dates(fold(written))), None)
