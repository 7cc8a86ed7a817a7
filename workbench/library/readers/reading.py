"""What every reader gives."""

from collections.abc import Iterator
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
    original: bytes | None = None  # A PDF's own bytes, from which its pages are shown.
    links: list[str] = field(default_factory=list)  # As written, those of the main text first.


@dataclass(frozen=True, slots=True)
class Entry:
    """One source that a file gives."""

    place: str  # Empty for the whole file, else what follows '#' in the source's URL.
    reading: Reading
    url: str | None = None  # Only a web archive's pages have one of their own.


@dataclass(frozen=True, slots=True)
class Problem:
    """A file, or a part of one, that gives no source."""

    place: str  # Such as "", "line 41" or "sub/a.ris, line 41".
    reason: str  # Completes "Skipped because …".


Outcomes = Iterator[Entry | Problem]


def iso_date(written: str) -> str | None:
    return next((day for day, _ in dates(fold(written))), None)
