"""Excel files (XLSX). Each sheet is a table or a list of references."""

import datetime
import io
import posixpath
import re
from decimal import Decimal
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from workbench.library.readers.content import Content, placed_in
from workbench.library.readers.limits import MAX_EXPORT_BYTES, MAX_SHEET_CELLS, read_whole, too_large
from workbench.library.readers.office import Package
from workbench.library.readers.reading import Entry, Outcomes, Problem, Reading, Unreadable
from workbench.library.readers.safe_xml import ENTITIES
from workbench.library.readers.tables import Row, read_reference_rows, read_table, trimmed

_FILLED_CELL = re.compile(rb"<(?:\w+:)?c\s[^<>]*?\br\s*=\s*[\"']([A-Za-z]+)(\d+)[^<>]*(?<!/)>")
_UNNUMBERED_CELL = re.compile(rb"<(?:\w+:)?c(?![^<>]*\sr\s*=)[\s/>]")
_ROW = re.compile(rb"<(?:\w+:)?row[\s/>](?:[^<>]*?\br\s*=\s*[\"'](\d+))?")
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si[\s/>]")
_USE_OF_SHARED_TEXT = re.compile(rb"\st\s*=\s*[\"']s[\"'][^<>]*>\s*<(?:\w+:)?v[^<>]*>\s*(\d+)")
_CLAIMED_COUNT = re.compile(rb"uniqueCount\s*=\s*[\"'](\d+)")


def read_workbook(package: Package, content: Content) -> Outcomes:
    refused = _refused_sheets(package, content)
    about = package.about()
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(read_whole(content.stream, MAX_EXPORT_BYTES)))
    except CalamineError:
        raise Unreadable("it is a damaged workbook; open it and save it again") from None
    for sheet in book.sheets_metadata:
        content.alive()
        place = sheet.name.replace("#", "%23")
        if sheet.typ != SheetTypeEnum.WorkSheet:
            continue
        try:
            if sheet.name in refused:
                raise Unreadable(refused[sheet.name])
            yield from placed_in(place, _read_sheet(book.get_sheet_by_name(sheet.name), about))
        except Unreadable as reason:
            yield Problem(place, str(reason))
        except CalamineError:
            yield Problem(place, "this sheet is damaged; open the workbook and save it again")


def _read_sheet(sheet: Any, about: Reading) -> Outcomes:
    numbered = enumerate(sheet.to_python(), sheet.start[0] + 1 if sheet.start else 1)
    rows = [Row(number, cells) for number, values in numbered if (cells := trimmed(list(map(_written, values))))]
    if not rows:
        return
    if references := read_reference_rows(rows, "row"):
        yield from references
        return
    table = read_table(rows, sheet.name)
    name = "" if re.fullmatch(r"(Sheet|Tabelle|Feuil|Hoja|Blad) ?\d*", sheet.name) else sheet.name
    title = table.title or ": ".join(filter(None, (about.title, name)))
    yield Entry("", Reading(table.text, title, about.date, dict(about.meta)))


def _written(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # Excel keeps 15 digits, and shows 0.1 + 0.2 as 0.3.
        return f"{Decimal(f'{value:.15g}'):f}" if 1e-10 < abs(value) < 1e21 else f"{value:.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)


def _refused_sheets(package: Package, content: Content) -> dict[str, str]:
    """calamine ends the process when memory runs out, so what it would need is measured first."""
    links = {link.get("Id"): link.get("Target", "") for link in package.xml("xl/_rels/workbook.xml.rels")}
    sheets = {}
    for sheet in package.xml("xl/workbook.xml").iterfind(".//{*}sheet"):
        target = links.get(next((value for name, value in sheet.items() if name.endswith("}id")), ""), "")
        sheets[sheet.get("name", "")] = posixpath.basename(target).lower()
    parts = [
        name
        for name in package.names
        if name.lower().endswith(".xml") or posixpath.basename(name).lower() in sheets.values()
    ]
    lengths: list[int] = []
    reasons = {}
    for name in sorted(parts, key=lambda name: "sharedstrings" not in name.lower()):
        content.alive()
        base = posixpath.basename(name).lower()
        if base not in ("sharedstrings.xml", "styles.xml", *sheets.values()):
            continue
        data = package.read(name)
        if b"<!ENTITY" in data:
            raise Unreadable(ENTITIES)
        if base == "sharedstrings.xml":
            if any(int(count) > MAX_SHEET_CELLS for count in _CLAIMED_COUNT.findall(data, 0, 2000)):
                raise too_large(MAX_EXPORT_BYTES)
            lengths = [len(text) for text in _SHARED_TEXT.split(data)[1:]]
        elif reason := _too_much(data, lengths):
            reasons[base] = reason
    return {name: reasons[base] for name, base in sheets.items() if base in reasons}


def _too_much(sheet: bytes, lengths: list[int]) -> str:
    rows, columns = set(), set()
    for cell in _FILLED_CELL.finditer(sheet):
        columns.add(cell[1])
        rows.add(cell[2])
    row_numbers, column_numbers = set(map(int, rows)), set(map(_column_number, columns))
    if _UNNUMBERED_CELL.search(sheet):
        pieces = _ROW.split(sheet)
        row_numbers |= {1, len(pieces) // 2, *map(int, filter(None, pieces[1::2]))}
        column_numbers |= {1, max(len(_UNNUMBERED_CELL.findall(piece)) for piece in pieces[::2])}
    if row_numbers:
        height, width = (max(numbers) - min(numbers) + 1 for numbers in (row_numbers, column_numbers))
        if height * width > MAX_SHEET_CELLS:
            return (
                f"this sheet spans {height:,} rows by {width:,} columns, which is over {MAX_SHEET_CELLS:,} cells; "
                "delete any stray cell far from the table, or split the sheet"
            )
    used = (int(use[1]) for use in _USE_OF_SHARED_TEXT.finditer(sheet))
    if sum(lengths[index] for index in used if index < len(lengths)) > 2 * MAX_EXPORT_BYTES:
        return str(too_large(MAX_EXPORT_BYTES))
    return ""


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters[:8].upper():
        number = number * 26 + letter - ord("A") + 1
    return number
