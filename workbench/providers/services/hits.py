"""Reads the hits of a reply, so that a malformed one costs only itself."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

from workbench.errors import ServiceError
from workbench.providers.service import Page, Result, Search

MALFORMED = (ValueError, LookupError, TypeError, AttributeError)

_WEB_ADDRESS = re.compile(r"https?://[^\s/?#]+[^\x00-\x1f]*", re.IGNORECASE)


def page_of(
    hits: object, read: Callable[[Any], Result], search: Search, *,
    total: int | None = None, next: Any = None, dollars: float | None = None, tokens: int = 0,
    notes: Iterable[str] = (),
) -> Page:  # fmt: skip
    if not isinstance(hits, list):
        raise TypeError("the hits are not a list")
    results = []
    for hit in hits:
        try:
            results.append(read(hit))
        except MALFORMED:
            continue
    said = list(notes)
    if lost := len(hits) - len(results):
        if not results and search.cursor is None and (lost > 1 or next is None):
            raise ServiceError("none of its hits could be read, so its format may have changed; try another service")
        said.append(f"{lost} of {len(hits)} hits could not be read, and {'was' if lost == 1 else 'were'} left out.")
    return Page(results, total, next, dollars, tokens, said)


def next_offset(offset: int, received: int, total: int, deepest: int | None = None) -> int | None:
    reached = offset + received
    return reached if received and reached < min(total, deepest or total) else None


def text(value: object) -> str:
    """Empty for what is not a string. JSON can hold half of a surrogate pair, which cannot be stored."""
    return value.encode(errors="replace").decode().replace("\0", "").strip() if isinstance(value, str) else ""


def line(value: object) -> str:
    return " ".join(text(value).split())


def link(value: object) -> str:
    """Empty unless it is an http or https URL."""
    return url if _WEB_ADDRESS.fullmatch(url := text(value)) else ""


def address(value: object) -> str:
    """A hit's own URL, without which it is malformed."""
    if not (url := link(value)):
        raise ValueError("the hit has no URL")
    return url


def at(value: object, *path: str | int) -> Any:
    """What lies at the end of a path that need not be there, or None."""
    found: Any = value
    for step in path:
        if isinstance(found, str):
            return None
        try:
            found = found[step]
        except (LookupError, TypeError):
            return None
    return found


def each(value: object, *path: str | int) -> list[Any]:
    """A list that need not be there."""
    found = at(value, *path)
    return found if isinstance(found, list) else []


def known(**facts: Any) -> dict[str, Any]:
    return {name: fact for name, fact in facts.items() if fact}


def number(value: object) -> float | None:
    return value if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < math.inf else None
