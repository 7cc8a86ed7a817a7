"""Writes rows and fields in the forms that verification knows."""

import re
from collections.abc import Iterable


def one_line(text: str) -> str:
    return " ".join(text.split())


def paragraph(text: str) -> str:
    """A shell comment must not pass for a heading."""
    return re.sub(r"^(?=#+ |```|~~~)", " ", text, flags=re.MULTILINE)


def row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(one_line(cell).replace("|", "¦") for cell in cells) + " |"


def field(label: str, value: str) -> str:
    """Verification tells one field from the next by the capital that starts its line."""
    label = one_line(label.replace("_", " "))
    return f"{label[:1].upper()}{label[1:]}: {one_line(value)}"
