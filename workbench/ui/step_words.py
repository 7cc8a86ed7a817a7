"""A step's counts in words, for the gutter and the graph."""

from workbench.app.views import StepView

_SINGULAR = {"sources": "source", "records": "record", "queries": "query", "replies": "reply"}


def loss(step: StepView) -> int:
    """In the step's own unit."""
    return sum(step.lost.values()) if step.unit == "sources" else max(0, step.taken - step.passed)


def amount(number: int, unit: str) -> str:
    return f"{number:,} {_SINGULAR[unit] if number == 1 else unit}"


def rounded(number: int) -> str:
    return str(number) if number < 1000 else f"{number / 1000:.{int(number < 9950)}f}k"


def short(number: int) -> str:
    return f"{number:,}" if number < 100_000 else rounded(number)


def describe(step: StepView) -> str:
    calls = f", called {step.calls:,} times" if step.calls > 1 else ""
    took = amount(step.taken, step.unit) if step.taken else amount(step.sources_in, "sources") * bool(step.sources_in)
    lines = [
        f"{step.name}, line {step.line}{calls}",
        f"{took} in, {amount(step.passed, step.unit)} out" if took else amount(step.passed, step.unit),
        *(f"{amount(number, 'sources')}: {reason}" for reason, number in step.lost.items()),
        *step.notes,
    ]
    return "\n".join(lines)
