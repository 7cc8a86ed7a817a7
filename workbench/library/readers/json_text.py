"""Sets out any JSON value as headings, `Label: value` lines and table rows."""

from collections.abc import Iterator
from typing import Any

from workbench.library.readers.markdown import field, one_line, row

_MAX_COLUMNS = 40
_SHORT_LIST = 300


def inline(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "; ".join(filter(None, map(inline, value)))
    if isinstance(value, dict):
        # How citation data (CSL) writes a name and a date.
        if "family" in value and value.keys() <= {"family", "given", "sequence", "affiliation", "ORCID"}:
            return ", ".join(filter(None, (inline(value["family"]), inline(value.get("given")))))
        if isinstance(parts := value.get("date-parts"), list) and parts and isinstance(parts[0], list):
            return "-".join(inline(part).zfill(2) for part in parts[0])
        if value.keys() == {"name"}:
            return inline(value["name"])
        return ", ".join(f"{name}: {text}" for name, item in value.items() if (text := inline(item)))
    return "" if value is None else str(value).lower()


def blocks_of(value: Any, level: int = 1) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _object_blocks(value, level)
    elif not isinstance(value, list):
        yield inline(value)
    elif columns := _columns(value):
        yield "\n".join([row(columns), *(row(inline(item.get(name)) for name in columns) for item in value)])
    elif value and all(isinstance(item, list) and _is_flat(item) for item in value):
        yield "\n".join(row(map(inline, item)) for item in value)
    elif not any(isinstance(item, dict | list) for item in value):
        yield "\n".join(f"- {one_line(inline(item))}" for item in value)
    else:
        # A heading for each, so that a claim cannot join the values of two.
        for number, item in enumerate(value, 1):
            yield _heading(f"Item {number}", level)
            yield from blocks_of(item, level + 1)


def _object_blocks(value: dict[str, Any], level: int) -> Iterator[str]:
    lines = [field(name, text) for name, item in value.items() if _is_flat(item) and (text := inline(item))]
    if lines:
        yield "\n".join(lines)
    for name, item in value.items():
        if not _is_flat(item):
            yield _heading(name, level)
            yield from blocks_of(item, level + 1)


def _heading(name: str, level: int) -> str:
    return f"{'#' * min(level + 1, 6)} {one_line(name) or '(unnamed)'}"


def _is_flat(value: Any) -> bool:
    if isinstance(value, dict):
        return not value or "date-parts" in value
    if not isinstance(value, list):
        return True
    if any(isinstance(item, list) or (isinstance(item, dict) and "family" not in item) for item in value):
        return False
    return len(inline(value)) <= _SHORT_LIST


def _columns(items: list[Any]) -> list[str]:
    if len(items) < 2 or not all(isinstance(item, dict) and all(map(_is_flat, item.values())) for item in items):
        return []
    columns = list(dict.fromkeys(name for item in items for name in item))
    return columns if len(columns) <= _MAX_COLUMNS else []
