"""Where text stands on a page, whether PDFium or OCR found it. Lengths are in points, and y grows downwards."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

BULLETS = "•◦▪▫■□●○‣⁃∙·►▶➢✓\uf0b7\uf0a7\uf0d8\uf076\uf0fc"  # The last are Word's, from its symbol fonts.
LIST_MARK = re.compile(rf"[{BULLETS}]|\d{{1,3}}[.)]|\(?[a-z]\)|\(\d\d?\)|\([ivx]+\)|\[\d{{1,3}}\]")


@dataclass(slots=True)
class Run:
    text: str
    left: float
    right: float
    y: float  # Of the baseline.
    size: float
    bold: bool = False
    fixed_width: bool = False
    order: int = 0  # When the page draws it.
    depth: float = 0.5  # How far down the page it is, from 0 to 1.


class Line:
    """The runs on one baseline, from left to right."""

    def __init__(self, runs: list[Run]) -> None:
        self.runs = sorted(runs, key=lambda run: run.left)
        main = max(runs, key=lambda run: len(run.text))
        self.y, self.size = main.y, main.size
        self.left, self.right = self.runs[0].left, max(run.right for run in runs)
        self.bold = all(run.bold for run in runs)
        self.fixed_width = all(run.fixed_width for run in runs)
        self.text = " ".join(run.text for run in self.runs)


def lines_of(runs: Iterable[Run]) -> list[Line]:
    groups: list[list[Run]] = []
    main = None
    for run in sorted(runs, key=lambda run: run.y):
        if main and run.y - main.y < 0.55 * min(max(run.size, main.size), 1.5 * min(run.size, main.size)):
            groups[-1].append(run)
            main = max(main, run, key=lambda each: len(each.text))
        else:
            groups.append([main := run])
    return [Line(_without_gaps(group)) for group in groups]


def _without_gaps(runs: list[Run]) -> list[Run]:
    """Joins neighbours that were drawn at different times, and drops text drawn twice to look bold."""
    joined: list[Run] = []
    for run in sorted(runs, key=lambda run: run.left):
        last = joined[-1] if joined else None
        if last and run.text == last.text and run.left - last.left < 0.2 * run.size:
            continue
        if last and run.left - last.right < (3 if LIST_MARK.fullmatch(last.text) else 0.5) * min(run.size, last.size):
            main = max(last, run, key=lambda each: len(each.text))
            joined[-1] = replace(main, text=f"{last.text} {run.text}", left=last.left, right=max(last.right, run.right))
        else:
            joined.append(run)
    return joined


def usual_size(runs: Iterable[Run]) -> float:
    sizes: Counter[float] = Counter()
    for run in runs:
        sizes[run.size] += len(run.text)
    return sizes.most_common(1)[0][0] if sizes else 10.0
