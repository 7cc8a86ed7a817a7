"""CSV and TSV, with whichever separator and decimal mark they were saved."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from workbench.library.readers.limits import MAX_DOCUMENT_BYTES, too_large
from workbench.library.readers.reading import Entry, Outcomes
from workbench.library.readers.tables import (
    HEADER_WITHIN,
    Row,
    header_index,
    names_references,
    read_reference_rows,
    read_table,
    trimmed,
)

# The default of 128 KB is less than a large collaboration's list of authors.
csv.field_size_limit(max(csv.field_size_limit(), 2**21))

_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
_SAMPLE_ROWS = 200
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[ \t,;]*\n', re.IGNORECASE)
_COLUMN_NAME = re.compile(r"(?:[^\W\d]|[#%])[^=:{}<>\"]{0,60}(?<![.!?])|\d{4}|No\.|Nr\.|")
_COMMA_NUMBER = re.compile(r"[-+−]?(?:\d+|\d{1,3}(?:[. \xa0\u202f]\d{3})+),\d+(?:[eE][-+]?\d+)?(?:\s?[%€])?")
_COULD_BE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}(?:\s?[%€])?")
_NOT_A_DECIMAL_COMMA = re.compile(r"[-+−]?(?:\d+,\d+[,.][\d,.]+|\d+\.(?:\d{1,2}|\d{4,}))")


def read_delimited(text: str, suffix: str) -> Outcomes | None:
    """None for other text. Without a table's extension, only a very regular file is taken for one."""
    said = _SEPARATOR_LINE.match(text)
    if said:
        text = "\n" + text[said.end() :]
    sample = _lines(text[: 2**19])
    separator = said[1] if said else max("\t;,|", key=lambda mark: _fit(sample, mark))
    if not said and not _is_table(sample, separator, named_so=suffix in _SUFFIXES):
        return None
    if len(text) > MAX_DOCUMENT_BYTES and not _fit(sample, separator)[0]:
        raise too_large(MAX_DOCUMENT_BYTES)
    rows = [
        Row(line, cells, whole) for line, raw, whole in _records(_lines(text), separator) if (cells := trimmed(raw))
    ]
    if not rows:
        return None
    if references := read_reference_rows(rows, "line"):
        return references
    _use_decimal_points(rows)
    return iter([Entry("", read_table(rows))])


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.split("\n")]


def _records(lines: list[str], separator: str) -> Iterator[tuple[int, list[str], bool]]:
    """Line numbers, cells, and whether their quotes close. After a bad record, reading goes on at its second line."""
    start = 0
    while start < len(lines):
        offset = start
        rest = map(lines.__getitem__, range(offset, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield start + 1, cells, True
                start = offset + reader.line_num
        except csv.Error:
            yield start + 1, *_loosely(lines[start].rstrip("\n"), separator)
            start += 1


def _loosely(line: str, separator: str) -> tuple[list[str], bool]:
    # Tab-separated exports seldom quote, so there a quotation mark is text.
    if separator == "\t" or line.count('"') % 2 or len(line) > csv.field_size_limit():
        return line.split(separator), separator == "\t"
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True)), True


def _sample(lines: list[str], separator: str) -> list[list[str]]:
    filled = (cells for _, cells, _ in _records(lines, separator) if any(map(str.strip, cells)))
    return list(islice(filled, _SAMPLE_ROWS))


def _fit(lines: list[str], separator: str) -> tuple[bool, float]:
    """Decimal commas can part every row alike, but not the header too."""
    rows = _sample(lines, separator)
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    named = any(names_references(trimmed(cells)) for cells in rows[:HEADER_WITHIN])
    return named, max(widths.values(), default=0) / max(len(rows), 1)


def _is_table(lines: list[str], separator: str, *, named_so: bool) -> bool:
    rows = _sample(lines, separator)
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths or (separator == "|" and any(line.startswith("|") for line in lines[:HEADER_WITHIN])):
        return False
    width, regular = max(widths.items(), key=lambda pair: (pair[1], pair[0]))
    start = header_index([Row(0, trimmed(cells)) for cells in rows])
    header, body = trimmed(rows[start]), rows[start + 1 :]
    if names_references(header):
        remarks = sum(len(cell) for cells in rows[:start] for cell in cells)
        return named_so or (remarks < 1000 and sum(len(cells) > len(header) * 0.7 for cells in body) >= 0.8 * len(body))
    # Sentences have a space after each comma.
    start_of_text = "".join(lines[:_SAMPLE_ROWS])
    spaced = start_of_text.count(f"{separator} ") > start_of_text.count(separator) * 0.9
    is_header = len(header) > 1 and all(_COLUMN_NAME.fullmatch(name) and name.count(" ") < 5 for name in header)
    if named_so:
        return is_header or (regular * 2 > len(rows) and not spaced) or regular == len(rows)
    if not is_header or not header[0] or len(rows[start]) != width or start > 3 or spaced:
        return False
    return len(body) > 1 and sum(len(cells) == width for cells in body) >= 0.95 * len(body)


def _use_decimal_points(rows: list[Row]) -> None:
    """Makes 1,5 read as 1.5 where the table leaves no doubt. With only the likes of 1,234, it stays as written."""
    numbers, doubted = [], set()
    for each in rows:
        for column, cell in enumerate(each.cells):
            if "," in cell and _COMMA_NUMBER.fullmatch(cell):
                numbers.append((each.cells, column))
            elif _NOT_A_DECIMAL_COMMA.fullmatch(cell):
                doubted.add(column)
    sure = {column for cells, column in numbers if not _COULD_BE_THOUSANDS.fullmatch(cells[column])} - doubted
    for cells, column in numbers:
        if column in sure:
            cells[column] = re.sub(r"[.\s](?=\d{3})", "", cells[column]).replace(",", ".")
