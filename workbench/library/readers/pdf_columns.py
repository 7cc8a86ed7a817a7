"""Parts a page into regions, each of which reads from top to bottom, and puts them in reading order."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from workbench.library.readers.pdf_lines import Line, Run, lines_of

_MAX_CUTS = 8
_EDGES_TRIED = 8


def regions_of(runs: list[Run], cuts: int = _MAX_CUTS) -> list[list[Line]]:
    if not runs:
        return []
    rows = _rows(runs)
    best = max(_column_pairs(rows), key=lambda pair: _weight(*pair), default=None) if cuts else None
    if best is None:
        return [lines_of(runs)]
    left, right = best
    inside = {id(run) for run in left + right}
    top = min(run.y for run in left + right)
    above = [run for run in runs if id(run) not in inside and run.y < top]
    below = [run for run in runs if id(run) not in inside and run.y >= top]
    return [region for part in (above, left, right, below) for region in regions_of(part, cuts - 1)]


def _weight(left: list[Run], right: list[Run]) -> tuple[int, int]:
    lengths = [sum(len(run.text) for run in side) for side in (left, right)]
    return sum(lengths), min(lengths)


def _rows(runs: list[Run]) -> list[list[Run]]:
    rows: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: run.y):
        if rows and run.y - rows[-1][0].y < 0.3 * run.size:
            rows[-1].append(run)
        else:
            rows.append([run])
    return rows


def _column_pairs(rows: list[list[Run]]) -> Iterator[tuple[list[Run], list[Run]]]:
    """Tries a gutter left of each edge that lines start at."""
    edges = Counter(round(run.left / 3) * 3 for row in rows for run in row if len(run.text) > 10)
    for edge, _ in edges.most_common(_EDGES_TRIED):
        gutter = edge - 4
        # Most files draw one column and then the next, so a row that is drawn straight across is a table's.
        for across_ends_it, test in ((True, _drawn_as_columns), (False, _read_as_columns)):
            for crossed, stretch in groupby(rows, key=lambda row: _crosses(row, gutter, across_ends_it)):
                runs = [] if crossed else [run for row in stretch for run in row]
                left, right = [run for run in runs if run.left < gutter], [run for run in runs if run.left >= gutter]
                if left and right and test(left, right):
                    yield left, right


def _crosses(row: list[Run], gutter: float, drawing_counts: bool) -> bool:
    if any(run.left < gutter < run.right - 2 for run in row):
        return True
    next_after_left = {run.order + 1 for run in row if run.left < gutter} if drawing_counts else ()
    return any(run.order in next_after_left for run in row if run.left >= gutter)


def _is_long(run: Run) -> bool:
    return run.right - run.left > 10 * run.size or run.text.count(" ") > 3


def _changes_of_side(left: list[Run], right: list[Run]) -> int:
    sides = sorted([(run.order, 0) for run in left] + [(run.order, 1) for run in right])
    return sum(one[1] != other[1] for one, other in pairwise(sides))


def _drawn_as_columns(left: list[Run], right: list[Run]) -> bool:
    long = [sum(map(_is_long, side)) for side in (left, right)]
    if max(long) < 3 or _changes_of_side(left, right) > 2 + min(len(left), len(right)) // 10:
        return False
    if min(run.y for run in right) > max(run.y for run in left) or min(run.y for run in left) > max(
        run.y for run in right
    ):
        return False
    if min(long):
        return True
    # Short labels, each level with a line of the other side, are a table that was drawn a column at a time.
    short, other = (left, right) if long[1] else (right, left)
    baselines = {round(run.y) for run in other}
    return len(short) > 2 and sum(round(run.y) in baselines for run in short) < 0.8 * len(short)


def _read_as_columns(left: list[Run], right: list[Run]) -> bool:
    """For OCR and for files that draw across the gutter: both sides are prose that runs on from line to line."""
    widths = []
    for side in (left, right):
        long = list(filter(_is_long, side))
        running_on = sum(run.text[0].isalpha() and not run.text[0].isupper() for run in long)
        if len(long) < max(3, len(side) * 0.55) or running_on < len(long) * 0.3:
            return False
        widths.append(sorted(run.right - run.left for run in long)[len(long) * 3 // 4])
    # A table's cells are drawn one by one, each with all its lines.
    changes, fewer = _changes_of_side(left, right), min(len(left), len(right))
    return max(widths) < 1.5 * min(widths) and (changes <= 2 or changes > 1.2 * fewer)
