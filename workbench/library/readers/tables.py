"""The rows of a CSV file or a sheet: a source for each if they are references, else one table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from workbench.library.readers.fields import bare, roles_of
from workbench.library.readers.limits import MAX_DOCUMENT_BYTES, too_large
from workbench.library.readers.markdown import one_line, row
from workbench.library.readers.reading import Outcomes, Problem, Reading
from workbench.library.readers.references import Fields, read_references

HEADER_WITHIN = 30
_SIGNS_OF_REFERENCES = {"authors", "abstract", "text", "doi", "pmid", "journal"}
_OTHER_SIGNS = {"shorttitle", "issn", "citation"}
_RULE = re.compile(r"[-=_*]{3,}")


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: list[str]  # Stripped, and without empty ones at the end.
    whole: bool = True  # Not so with a quotation mark that is never closed.


def trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def names_references(cells: list[str]) -> bool:
    if any(len(cell) > 200 for cell in cells):
        return False
    roles = roles_of(tuple(cells)).keys()
    return "title" in roles and bool(roles & _SIGNS_OF_REFERENCES or _OTHER_SIGNS.intersection(map(bare, cells)))


def header_index(rows: list[Row]) -> int:
    """What stands above the header is narrower than the table."""
    filled = [sum(map(bool, each.cells)) for each in rows[: 2 * HEADER_WITHIN]]
    usual = sorted(filled)[len(filled) * 3 // 4]
    wide = next(index for index, count in enumerate(filled) if count * 2 > usual or (count > 2 and not index))
    # Rows of "Exported by, NAME" can be as wide as half of a narrow table.
    named = (index for index, each in enumerate(rows[:HEADER_WITHIN]) if names_references(each.cells))
    return next((index for index in named if index <= wide or filled[index] > max(filled[:index])), wide)


def read_reference_rows(rows: list[Row], line: str) -> Outcomes | None:
    """None if they are some other table. `line` is the word for a row's number."""
    start = header_index(rows)
    if len(rows) < start + 2 or not names_references(rows[start].cells):
        return None
    return read_references(_references(rows[start].cells, rows[start + 1 :], line), line)


def _references(header: list[str], rows: list[Row], line: str) -> Iterator[tuple[int, Fields] | Problem]:
    labels = [name or f"Column {number}" for number, name in enumerate(header, 1)]
    title = roles_of(tuple(header))["title"][0]
    # If most rows run past the header, it lacks a name. If few do, their cells have shifted.
    width = max(len(header), sorted(len(each.cells) for each in rows)[(len(rows) - 1) // 2])
    labels += [f"Column {number + 1}" for number in range(len(header), width)]
    for each in rows:
        place = f"{line} {each.line}"
        if not each.whole:
            yield Problem(place, "a quotation mark in this row is never closed; close or remove it")
        elif len(each.cells) > width:
            yield Problem(place, "this row has more cells than the header; put a cell with a separator in quotes")
        elif len(each.cells) == 1 and (title or each.cells[0].startswith("#")):
            yield Problem(place, "this row is a remark and not a reference; give it a title or remove it")
        elif each.cells != header:
            yield each.line, list(zip(labels, each.cells, strict=False))


def read_table(rows: list[Row], sheet: str = "") -> Reading:
    start = header_index(rows)
    remarks = [one_line(" ".join(each.cells)) for each in rows[:start]]
    remarks = [remark for remark in remarks if not _RULE.fullmatch(remark)]
    body = [each.cells for each in rows[start:]]
    margin = min(next(index for index, cell in enumerate(cells) if cell) for cells in body)
    width = len(body[0])
    if sum(sum(map(len, cells)) + 3 * max(width, len(cells)) for cells in body) > 2 * MAX_DOCUMENT_BYTES:
        raise too_large(MAX_DOCUMENT_BYTES)
    table = "\n".join(row([*cells, *[""] * (width - len(cells))][margin:]) for cells in body)
    blocks = [*remarks, table]
    if sheet:
        # The header as a spreadsheet copies it, so that pasting it into a search or a quote finds the sheet.
        names = [one_line(cell) for cell in body[0] if cell]
        is_header = len(names) > 1 and len(body) > 1 and all(any(map(str.isalpha, name)) for name in names)
        blocks = [f"# {sheet}", *remarks, *(["Columns: " + "\t".join(names)] if is_header else []), table]
    has_title = (
        remarks and len(rows[0].cells) == 1 and len(remarks[0]) < 200 and not re.match(r"[# ]*\w+: ", remarks[0])
    )
    return Reading("\n\n".join(blocks), remarks[0].lstrip("# ") if has_title else "")
