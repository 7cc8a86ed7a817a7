"""The rules that give every source and every record exactly one fate."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from workbench.evidence.run import Dropped, Fate, Kept, Merged

ENDED_FIRST = "the run ended first"


@dataclass(slots=True)
class Holder:
    """A Sources or Records value, and what plain Python did with it."""

    moment: int
    line: int
    iterated_at: int | None = None
    indexed_at: int | None = None


class Trail:
    """The latest thing that happened to each source, or to each record."""

    def __init__(self) -> None:
        self._holders: dict[int, Holder] = {}
        self._losses: dict[int, tuple[int, Dropped | Merged]] = {}
        self.kept: dict[int, Kept] = {}

    def held(self, items: Iterable[int], holder: Holder) -> None:
        self._holders.update(dict.fromkeys(items, holder))

    def lost(self, fates: Mapping[int, Dropped | Merged], moment: int) -> None:
        self._losses.update((item, (moment, fate)) for item, fate in fates.items())

    def shown(self, items: Iterable[int], fate: Kept) -> None:
        for item in items:
            self.kept.setdefault(item, fate)

    def fates(
        self, total: int, python_step: Callable[[int], int], *, finished: bool, end_line: int | None
    ) -> list[Fate]:
        by_holder: dict[int, Dropped] = {}
        result: list[Fate] = []
        for item in range(total):
            if kept := self.kept.get(item):
                result.append(kept)
                continue
            holder, loss = self._holders.get(item), self._losses.get(item)
            if loss and not (holder and _outlived(holder, loss[0], finished)):
                result.append(loss[1])
            elif holder is None:  # Retrieved by a call that never returned.
                result.append(Dropped(None, end_line or 1, ENDED_FIRST))
            else:
                if holder.moment not in by_holder:
                    by_holder[holder.moment] = (
                        _lost_by_python(holder, python_step)
                        if finished
                        else Dropped(None, end_line or holder.line, ENDED_FIRST)
                    )
                result.append(by_holder[holder.moment])
        return result


def _outlived(holder: Holder, lost_at: int, finished: bool) -> bool:
    """Whether another branch carried the item past a step's drop, and so has the last word.

    A later branch that nothing looked at does not: the step's own reason says more than "never shown".
    """
    looked_at = holder.iterated_at is not None or holder.indexed_at is not None
    return holder.moment > lost_at and (looked_at or not finished)


def _lost_by_python(holder: Holder, python_step: Callable[[int], int]) -> Dropped:
    opened_at = holder.iterated_at or holder.indexed_at
    line = opened_at or holder.line
    return Dropped(python_step(line), line, "left out by plain Python" if opened_at else "never passed to show()")
