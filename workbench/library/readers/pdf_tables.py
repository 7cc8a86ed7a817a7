"""Finds tables by the white space that runs down between their columns."""

from collections.abc import Iterator
from itertools import pairwise

from workbench.library.readers.pdf_lines import Line, Run

Cells = list[list[list[str]]]  # Rows of cells, each with its lines.
Column = tuple[float, float]

_MAX_ROW_GAP = 4.0  # In font sizes.
_MAX_WRAPPED_LINES = 12


def split_at_tables(lines: list[Line]) -> Iterator[tuple[list[Line], Cells | None]]:
    """Each stretch of lines, with its cells if it is a table."""
    start = index = 0
    while index < len(lines):
        end = _end_of_table(lines, index) if len(lines[index].runs) > 1 else index
        if cells := _cells(lines[index:end]):
            if start < index:
                yield lines[start:index], None
            yield lines[index:end], cells
            start = index = end
        else:
            index += max(1, (end - index) // 4)
    if start < len(lines):
        yield lines[start:], None


def _end_of_table(lines: list[Line], start: int) -> int:
    end = last_full = start + 1
    widest = lines[start]
    for above, line in pairwise(lines[start:]):
        gap = (line.y - above.y) / line.size
        if gap > _MAX_ROW_GAP or line.size > 1.25 * lines[start].size or end - last_full >= _MAX_WRAPPED_LINES:
            break
        if len(line.runs) > 1:
            if not _lines_up(line, widest):
                break
            widest = max(widest, line, key=lambda each: len(each.runs))
            last_full = end + 1
        elif len(_under(line.runs[0], [(run.left, run.right) for run in widest.runs])) > 1:
            break
        elif (
            last_full == end
            and gap < 1.5
            and (line.left > widest.runs[0].right or _drawn_within(line, lines[start:end]))
        ):
            last_full = end + 1
        end += 1
    return last_full


def _drawn_within(line: Line, before: list[Line]) -> bool:
    """A cell's later lines are drawn before the next cell's first."""
    return min(run.order for run in line.runs) < max(run.order for each in before[-12:] for run in each.runs)


def _lines_up(line: Line, other: Line) -> bool:
    fewer, more = sorted((line, other), key=lambda each: len(each.runs))
    gaps = [(one.right, two.left) for one, two in pairwise(more.runs)]
    # A header often has nothing over the first column.
    inside = [(one, two) for one, two in pairwise(fewer.runs) if one.right > more.left and two.left < more.right]
    shared = sum(
        any(min(two.left, right) - max(one.right, left) > 0.4 * line.size for left, right in gaps)
        for one, two in inside
    )
    return shared >= 0.7 * max(1, len(inside))


def _under(run: Run, columns: list[Column]) -> list[int]:
    return [index for index, (left, right) in enumerate(columns) if run.left < right and left < run.right]


def _columns(lines: list[Line]) -> list[Column]:
    """The fullest lines go first, so that a cell over two columns does not make one of them."""
    columns: list[Column] = []
    for line in sorted(lines, key=lambda line: -len(line.runs)):
        for run in line.runs:
            under = _under(run, columns)
            if not under:
                columns.append((run.left, run.right))
            elif len(under) == 1:
                left, right = columns[under[0]]
                columns[under[0]] = min(left, run.left), max(right, run.right)
    return sorted(columns)


def _cells(lines: list[Line]) -> Cells | None:
    full = [line for line in lines if len(line.runs) > 1]
    if len(full) < 2:
        return None
    # Two lines of justified prose can have a wide space at the same place.
    gaps = sorted((two.left - one.right) / line.size for line in full for one, two in pairwise(line.runs))
    is_aligned = len(full) > 2 and len({round(line.runs[1].left) for line in full[1:]}) == 1
    if len(full) < 4 and gaps[len(gaps) * 3 // 4] < 1.6 and not is_aligned:
        return None
    columns = _columns(lines)
    runs = [run for line in lines for run in line.runs]
    # The scattered labels of a figure, and the pieces of a formula.
    if len(columns) > 2 * max(len(line.runs) for line in full) - 1 or sum(len(run.text) > 1 for run in runs) * 3 < len(
        runs
    ):
        return None
    rows: list[list[Line]] = [[lines[0]]]
    is_drawn_by_row = not _drawn_within(full[-1], full[:1])
    for line in lines[1:]:
        if _goes_on(rows[-1], line, columns, is_drawn_by_row):
            rows[-1].append(line)
        else:
            rows.append([line])
    cells: Cells = [[[] for _ in columns] for _ in rows]
    for row, row_lines in zip(cells, rows, strict=True):
        for run in (run for line in row_lines for run in line.runs):
            row[_under(run, columns)[0]].append(run.text)
    _align_header(cells)
    return cells if len(cells) > 1 else None


def _align_header(cells: Cells) -> None:
    """A centred name can stand clear of the short values under it, and seem a column of its own."""
    header = cells[0]
    for column in reversed(range(len(header))):
        nameless = [other for other in (column - 1, column + 1) if 0 <= other < len(header) and not header[other]]
        if nameless and not any(row[column] for row in cells[1:]):
            header[nameless[0]] = header[column]
            for row in cells:
                del row[column]


def _goes_on(row: list[Line], line: Line, columns: list[Column], is_drawn_by_row: bool) -> bool:
    """In doubt it is a new row: two rows made one would tie a value to the wrong subject."""
    if line.y - row[-1].y > 1.6 * line.size:
        return False
    above = {_under(run, columns)[0]: run for each in row for run in each.runs}
    here = {_under(run, columns)[0]: run for run in line.runs}
    is_drawn_within = is_drawn_by_row and _drawn_within(line, row)
    is_mid_sentence = any(
        run.text[0].islower() and column in above and " " in above[column].text and (not column or " " in run.text)
        for column, run in here.items()
    )
    if 0 in here and 0 in above:
        only_wraps = is_mid_sentence and (len(above) == 1 or (len(here) == 1 and above[0].text[0].isupper()))
        return only_wraps or (is_drawn_within and (len(here) == 1 or is_mid_sentence))
    is_under_words = all(column in above and above[column].text.count(" ") > 1 for column in here)
    return is_drawn_within or is_mid_sentence or is_under_words
