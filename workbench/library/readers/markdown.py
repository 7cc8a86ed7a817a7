"""Writes rows and fields in the forms that verification knows."""

from collections.abc import Iterable


def one_line(text: str) -> str:
    return " ".join(text.split())


def row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(one_line(cell).replace("|", "¦") for cell in cells) + " |"


def field(label: str, value: str) -> str:
    """Verification tells one field from the next by the capital that starts its line."""
    label = one_line(label.replace("_", " "))
    return f"{label[:1].upper()}{label[1:]}: {one_line(value)}"
