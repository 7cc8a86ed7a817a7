"""A step while the run is going: repeated calls add up in it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from workbench.evidence.run import Ranking, Step, pack

_MAX_NOTES = 20
_MAX_RANKINGS = 1000

# A dict with no values is a set that keeps its order.
Ordered = dict[int, None]


@dataclass(slots=True)
class OpenStep:
    number: int
    operation: str
    line: int
    position: tuple[int, int, int] = (0, 0, 0)
    calls: int = 0
    unit: str = "sources"
    taken: int = 0  # These two count only queries and replies.
    passed: int = 0
    reason: str = ""
    sources_in: Ordered = field(default_factory=dict)
    sources_out: Ordered = field(default_factory=dict)
    records_in: Ordered = field(default_factory=dict)
    records_out: Ordered = field(default_factory=dict)
    reasons: dict[int, str] = field(default_factory=dict)
    flows: dict[int, set[int]] = field(default_factory=dict)
    rankings: list[Ranking] = field(default_factory=list)
    notes: dict[str, bool] = field(default_factory=dict)
    tallies: dict[str, int] = field(default_factory=dict)

    def note(self, text: str, *, urgent: bool = False) -> None:
        """An urgent one comes first, and has room even when the others have filled theirs."""
        if text not in self.notes and len(self.notes) < _MAX_NOTES * (2 if urgent else 1):
            self.notes[text] = urgent

    def tally(self, number: int, one: str, many: str, *, urgent: bool = False) -> None:
        """A note whose number adds up over the step's calls. That number goes in front of `many`."""
        if number:
            before = self.tallies.get(many, 0)
            self.tallies[many] = total = before + number
            self.notes.pop(one if before == 1 else f"{before:,} {many}", None)
            self.note(one if total == 1 else f"{total:,} {many}", urgent=urgent)

    def ranked(self, ranking: Ranking) -> None:
        if len(self.rankings) < _MAX_RANKINGS:
            self.rankings.append(ranking)

    def receive(self, origin: int, sources: Iterable[int]) -> None:
        self.flows.setdefault(origin, set()).update(sources)

    def close(self, numbers: dict[int, int], python_losses: dict[int, str]) -> Step:
        """`numbers` gives each step that the run keeps its final number."""
        lost: dict[str, list[int]] = {}
        for source, reason in (self.reasons | python_losses).items():
            if source in python_losses or source not in self.sources_out:
                lost.setdefault(reason, []).append(source)
        sources_in = self.sources_in | dict.fromkeys(python_losses)
        taken, passed = {
            "sources": (len(sources_in), len(self.sources_out)),
            "records": (len(self.records_in), len(self.records_out)),
        }.get(self.unit, (self.taken, self.passed))
        return Step(
            operation=self.operation,
            line=self.line,
            position=self.position,
            calls=self.calls,
            unit=self.unit,
            taken=taken,
            passed=passed,
            sources_in=pack(sources_in),
            sources_out=pack(self.sources_out),
            records_in=pack(self.records_in),
            records_out=pack(self.records_out),
            lost={reason: pack(sources) for reason, sources in lost.items()},
            flows={numbers[origin]: len(sources) for origin, sources in self.flows.items() if origin in numbers},
            rankings=list(self.rankings),
            notes=sorted(self.notes, key=lambda note: not self.notes[note]),
            reason=self.reason,
        )
