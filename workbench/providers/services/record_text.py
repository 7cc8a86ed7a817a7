"""Writes a vulnerability's record as Markdown, in the forms that quote and claim checks know."""

import re
from collections.abc import Iterable, Sequence

from workbench.library.readers.markdown import field, paragraph, row
from workbench.providers.services.hits import line, text


def fields(facts: Iterable[tuple[str, object]]) -> str:
    return "\n".join(field(label, line(value)) for label, value in facts if line(value))


def listed(values: Iterable[object]) -> str:
    return ", ".join(dict.fromkeys(filter(None, map(line, values))))


def prose(written: object) -> str:
    """Its own headings and code fences must not take in the sections that follow."""
    return paragraph(re.sub(r"\r\n?", "\n", text(written)))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Without repeated rows and empty columns."""
    body = list(dict.fromkeys(tuple(cells) for cells in rows if any(cells)))
    used = [column for column in range(len(header)) if any(cells[column] for cells in body)]
    return "\n".join(row(cells[column] for column in used) for cells in [header, *body]) if body else ""


def document(title: str, facts: str, sections: dict[str, str]) -> str:
    blocks = [f"# {title}", facts, *(f"## {heading}\n\n{body}" for heading, body in sections.items() if body)]
    return "\n\n".join(filter(None, blocks))
