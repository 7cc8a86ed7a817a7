"""Where the evidence graph's steps and flows go. No Qt here."""

from collections.abc import Sequence
from dataclasses import dataclass

from workbench.app.views import StepView

BAR_WIDTH = 7
LABEL_HEIGHT = 50
LOSS_LABEL_HEIGHT = 62
MARGIN = 14

_NARROWEST_COLUMN, _WIDEST_COLUMN = 80, 170
_SHORTEST_BAND, _TALLEST_BAND = 30, 150
_THINNEST = 2.0


@dataclass(frozen=True, slots=True)
class Node:
    step: StepView
    x: float
    y: float  # The top of its bar.
    height: float
    lost_height: float  # Of the bar's lower part, which leaves the flow here.


@dataclass(frozen=True, slots=True)
class Flow:
    origin: int
    target: int
    start: tuple[float, float]
    end: tuple[float, float]
    height: float


@dataclass(frozen=True, slots=True)
class Graph:
    nodes: list[Node]
    flows: list[Flow]
    column_width: float
    band_height: float
    width: float
    height: float


def lay_out(steps: Sequence[StepView], width: float, height: float) -> Graph:
    """Fills the given size, or goes past it if the steps would be too cramped."""
    cells = _cells(steps)
    columns, lanes = (1 + max((cell[axis] for cell in cells), default=0) for axis in (0, 1))
    column_width = min(max((width - 2 * MARGIN) / columns, _NARROWEST_COLUMN), _WIDEST_COLUMN)
    labels = LABEL_HEIGHT + LOSS_LABEL_HEIGHT
    band = min(max((height - MARGIN) / lanes - labels, _SHORTEST_BAND), _TALLEST_BAND)
    scale = band / max([1, *(max(step.sources_in, step.sources_out) for step in steps)])

    def thickness(sources: int) -> float:
        return max(sources * scale, _THINNEST)

    nodes = [
        Node(
            step,
            MARGIN + column * column_width,
            MARGIN + LABEL_HEIGHT + lane * (band + labels),
            thickness(max(step.sources_in, step.sources_out)),
            thickness(sum(step.lost.values())) if step.lost else 0,
        )
        for step, (column, lane) in zip(steps, cells, strict=True)
    ]
    flows = []
    for node in nodes:
        filled = 0.0
        for origin, sources in sorted(node.step.flows.items(), key=lambda flow: nodes[flow[0]].y):
            thick = thickness(sources)
            # Two branches can bring the same sources, so their flows may have to overlap.
            end = (node.x, node.y + max(0.0, min(filled, node.height - thick)))
            flows.append(Flow(origin, node.step.number, (nodes[origin].x + BAR_WIDTH, nodes[origin].y), end, thick))
            filled += thick
    return Graph(
        nodes, flows, column_width, band, 2 * MARGIN + columns * column_width, MARGIN + lanes * (band + labels)
    )


def _cells(steps: Sequence[StepView]) -> list[tuple[int, int]]:
    """Each step's column and lane: right of all that feeds it, in the first lane from its feeder's that is free."""
    cells: dict[int, tuple[int, int]] = {}
    taken: set[tuple[int, int]] = set()
    for number in _feeders_first(steps):
        feeders = [cells[origin] for origin in steps[number].flows if origin in cells]
        column = 1 + max((cell[0] for cell in feeders), default=-1)
        lane = min((cell[1] for cell in feeders), default=0)
        while (column, lane) in taken:
            lane += 1
        cells[number] = column, lane
        taken.add((column, lane))
    return [cells[step.number] for step in steps]


def _feeders_first(steps: Sequence[StepView]) -> list[int]:
    """In a loop, the step that ran first comes first."""
    waiting, order = dict.fromkeys(range(len(steps))), []
    while waiting:
        ready = (n for n in waiting if all(origin == n or origin not in waiting for origin in steps[n].flows))
        order.append(next(ready, next(iter(waiting))))
        del waiting[order[-1]]
    return order
