"""A run as text in a terminal."""

import re
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Callable

from workbench.evidence.run import Findings, Kept, Merged, Run, Usage, counted, fate_name
from workbench.evidence.wording import as_text, no_evidence, tally_line, whereabouts
from workbench.reports.report import Report

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_METER_SECONDS = 3.0
_LISTED = 20
_CELL_WIDTH = 40


def say(text: str = "", *, aside: bool = False) -> None:
    """An aside goes to standard error. Control characters are replaced: a page could drive the terminal with them."""
    stream = sys.stderr if aside else sys.stdout
    printable = _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))
    print(printable.encode(stream.encoding, "replace").decode(stream.encoding), file=stream, flush=True)


def live_meter() -> Callable[[Run], None]:
    """Says now and then what a long run has spent."""
    due = _METER_SECONDS

    def on_run(run: Run) -> None:
        nonlocal due
        if run.status == "running" and run.seconds > due:
            due = run.seconds + _METER_SECONDS
            say(f"{run.seconds:.0f} s: {run.usage}", aside=True)

    return on_run


def _wrapped(text: str) -> str:
    width = min(shutil.get_terminal_size().columns, 110)
    return "\n".join(textwrap.fill(line, width, break_long_words=False) for line in text.split("\n"))


def print_run(report: Report, usage: Usage, *, with_code: bool) -> None:
    run, found = report.run, report.run.findings
    parts = [run.stdout.rstrip("\n"), *(as_text(value, indent=2) for value in found.shown_values)]
    if with_code and run.code:
        numbered = (f"{number:3}  {line}" for number, line in enumerate(run.code.splitlines(), 1))
        parts.insert(0, "\n".join([f"Pipeline ({report.code_credit[0].lower()}{report.code_credit[1:]})", *numbered]))
    if run.answer:
        cited = [f"[{c.number}] {found.sources[c.source].url}{whereabouts(c)}" for c in run.answer.citations]
        parts += [f"Answer ({run.answer.label.rstrip('.')})\n{_wrapped(run.answer.text)}", "\n".join(cited)]
    parts += [_records(found), _sources(found), no_evidence(run.status, found.tally())]
    parts.append("\n".join(f"Line {step.line}: {note}" for step in found.steps for note in step.notes))
    if run.written_files:
        parts.append(f"Files written: {as_text(run.written_files)}. Open the app to view or save them.")
    parts.append(f"Run {run.id} in session {run.session}: {usage}")
    say("\n\n".join(filter(None, parts)))
    if run.status != "ok":
        say(f"{'Error' if run.status == 'error' else 'Stopped'}: {run.error}" if run.error else "Stopped.", aside=True)


def _records(found: Findings) -> str:
    records = [found.records[number] for number in found.shown_records]
    if not records:
        return ""
    fields = list(dict.fromkeys(name for record in records for name in record.values))
    rows = [[*fields, "verified", "source"]]
    for record in records[:_LISTED]:
        cells = [" ".join(as_text(record.values.get(name)).split()) for name in fields]
        cells = [cell if len(cell) <= _CELL_WIDTH else cell[: _CELL_WIDTH - 1] + "…" for cell in cells]
        failed = next((f"no: {e.field}, {e.problem}" for e in record.evidence if not e.ok), "no")
        passed = "snippet only" if any(e.snippet_only for e in record.evidence) else "yes"
        rows.append([*cells, passed if record.verified else failed, found.sources[record.sources[0]].url])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    verified = sum(record.verified for record in records)
    return "\n".join([f"{counted(len(records), 'record')}, {verified:,} verified", *lines, *_more(len(records))])


def _sources(found: Findings) -> str:
    if not found.sources:
        return ""
    groups = Counter(
        (fate.line, fate_name(fate), "into a twin" if isinstance(fate, Merged) else fate.reason)
        for fate in found.source_fates
        if not isinstance(fate, Kept)
    )
    lines = [f"  {n:,} {fate} at line {line}: {reason}" for (line, fate, reason), n in sorted(groups.items())][:_LISTED]
    if not found.shown_records:
        lines += [f"  kept: {found.sources[number].url}" for number in found.shown_sources[:_LISTED]]
        lines += _more(len(found.shown_sources))
    return "\n".join([tally_line(found.tally()), *lines])


def _more(total: int) -> list[str]:
    return [f"… and {total - _LISTED:,} more. Use --json or `workbench export` for all."] * (total > _LISTED)
