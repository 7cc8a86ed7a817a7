"""Gives a scholarly work the same URL and the same facts, whichever service found it."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, unquote

from workbench.providers.services.hits import known, line

_DOI = re.compile(r"(?:(https?://(?:dx\.)?doi\.org/)|doi: ?)?(10\.\d{4,9}/\S+)", re.IGNORECASE)
_ARXIV_DOI = "10.48550/arxiv."


def doi_of(written: object) -> str:
    """Empty unless all of it is a DOI or a link to one."""
    if not (found := _DOI.fullmatch(line(written))):
        return ""
    return (unquote(found[2]) if found[1] else found[2]).lower()


def doi_asked(query: str) -> str:
    """A DOI with a comma or a bar cannot be written in a filter."""
    return "" if "," in query or "|" in query else doi_of(query)


def arxiv_url(name: str) -> str:
    return f"https://arxiv.org/abs/{name}"


def doi_url(doi: str) -> str:
    if doi.startswith(_ARXIV_DOI):
        return arxiv_url(doi.removeprefix(_ARXIV_DOI))
    return "https://doi.org/" + quote(doi, safe="/():;,")


def facts(authors: Iterable[object], day: str | None, **others: Any) -> dict[str, Any]:
    """The year is the day's, unless `others` has one."""
    return known(authors=[name for name in map(line, authors) if name], year=day and int(day[:4])) | known(**others)
