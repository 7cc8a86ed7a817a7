"""Words for a run, written once for the window, the terminal and the reports."""

import json
from typing import Any

from workbench.evidence.run import Citation, Status, counted


def as_text(value: Any, *, indent: int | None = None) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and indent is None:
        return ", ".join(map(as_text, value))
    flat = json.dumps(value, ensure_ascii=False)
    return flat if len(flat) <= 80 else json.dumps(value, ensure_ascii=False, indent=indent)


def tally_line(tally: dict[str, int]) -> str:
    fates = ", ".join(f"{number:,} {fate}" for fate, number in tally.items())
    return f"{counted(sum(tally.values()), 'source')}: {fates}"


def no_evidence(status: Status, tally: dict[str, int]) -> str:
    """Empty unless the run finished without keeping a source."""
    if status != "ok" or tally["kept"]:
        return ""
    cause = "no source or record reached show()" if any(tally.values()) else "the pipeline retrieved no source"
    return f"No evidence: {cause}."


def whereabouts(*citations: Citation) -> str:
    """What follows the name of the source that they all cite."""
    pages = [str(page) for page in sorted({citation.page for citation in citations if citation.page})]
    on_pages = f", page{'s' * (len(pages) > 1)} {', '.join(pages)}" if pages else ""
    return on_pages + " (only a search snippet)" * citations[0].snippet_only
