"""The commands. They parse and print; each loads the rest of the app only when it runs."""

import contextlib
import enum
import json
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli import library, providers
from workbench.cli.opening import opened
from workbench.errors import WorkbenchError, WrongCall

if TYPE_CHECKING:
    from workbench.app.research import Research
    from workbench.app.workbench import Workbench
    from workbench.evidence.run import Run

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


class Mode(enum.StrEnum):
    auto = "auto"
    quick = "quick"
    deep = "deep"


In = Annotated[list[str] | None, typer.Option("--in", metavar="NAME", help="Give the session this collection.")]
SessionName = Annotated[
    str | None,
    typer.Option("--session", metavar="S", help="Make or go on with this session, reusing its stored calls."),
]
Files = Annotated[list[Path] | None, typer.Option("--file", help="Attach this file under its own name.")]
Limits = Annotated[
    list[str] | None,
    typer.Option("--budget", metavar="NAME=N", help="A limit on searches, fetches, tokens, dollars or minutes."),
]
Copies = Annotated[
    list[str] | None,
    typer.Option("--copy", metavar="URL=FILE", help="Your saved copy of a page that cannot be fetched."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object; progress goes to standard error.")]


@app.callback(invoke_without_command=True)
def start(context: typer.Context) -> None:
    """Search as code. With no command, opens the app."""
    if context.invoked_subcommand:
        return
    from workbench.app.exporting import export
    from workbench.library import starter
    from workbench.terminal import say

    question = starter.EXAMPLE_QUESTIONS[0]
    say(f"There is no display, so the window cannot open. Here is an example question instead:\n\n{question}\n")
    with opened() as workbench, _research(workbench, None, [starter.NAME], None) as research:
        run = research.ask(question)
        _print(workbench, run, as_json=False, with_code=True)
        path = Path(f"workbench-report-{run.id}.html").absolute()
        try:
            export(workbench.store, run, path)
        except WorkbenchError:
            export(workbench.store, run, path := workbench.home / path.name)
        say(f"\nThe report is in {path}\nSee `workbench --help` for what else works without a window.")
    raise typer.Exit(run.status != "ok")


app.command()(library.add)
app.add_typer(library.collections, name="collections")
app.command()(library.models)
app.add_typer(providers.providers, name="providers")


@app.command()
def ask(
    question: str,
    within: In = None,
    mode: Annotated[Mode, typer.Option(help="quick: the template's pipeline. Otherwise the model's.")] = Mode.auto,
    session: SessionName = None,
    files: Files = None,
    budget: Limits = None,
    copies: Copies = None,
    as_json: AsJson = False,
) -> None:
    """Write a pipeline for a question, and run it."""
    from workbench.app.research import check_question

    with opened(as_json) as workbench:
        check_question(question)
        with _research(workbench, session, within, files, budget, copies) as research:
            run = research.ask(question, quick=mode == Mode.quick)
        _print(workbench, run, as_json=as_json, with_code=True)
    raise typer.Exit(run.status != "ok")


@app.command()
def run(
    pipeline: Annotated[Path, typer.Argument(metavar="PIPELINE.py")],
    within: In = None,
    session: SessionName = None,
    files: Files = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Make every call again.")] = False,
    budget: Limits = None,
    copies: Copies = None,
    as_json: AsJson = False,
) -> None:
    """Run a pipeline in the sandbox."""
    from workbench.library.files import printable, read_code

    with opened(as_json) as workbench:
        code = read_code(pipeline)
        with _research(workbench, session, within, files, budget, copies) as research:
            ended = research.run(code, name=printable(pipeline.name), refresh=refresh)
        _print(workbench, ended, as_json=as_json, with_code=False)
    raise typer.Exit(ended.status != "ok")


@app.command()
def export(
    run: Annotated[str, typer.Argument(metavar="RUN", help="The id that `ask` or `run` printed.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="Ending in .html or .json.")],
    without_private: Annotated[
        bool, typer.Option("--without-private", help="Leave out quotes from private documents.")
    ] = False,
) -> None:
    """Write a run's evidence report."""
    from workbench.app import exporting
    from workbench.evidence.run import counted
    from workbench.terminal import say

    with opened() as workbench:
        store = workbench.store
        report = exporting.export(store, store.runs.load(run), output, without_private=without_private)
        if not without_private and (quoted := len(report.quoted_private_sources)):
            say(f"It quotes {counted(quoted, 'private document')}; --without-private leaves that text out.", aside=True)
        say(f"Wrote {output}")


@app.command()
def guide() -> None:
    """Print the SDK guide, as models get it."""
    from workbench.agent.guide import guide
    from workbench.terminal import say

    say(guide().rstrip())


@app.command()
def doctor() -> None:
    """Check the sandbox's layers, Qt's libraries, the models, the search services and the collections."""
    from workbench.app.doctor import examine
    from workbench.terminal import say

    failed = False
    with opened() as workbench:
        for finding in examine(workbench):
            say(f"{finding.verdict:8} {finding.subject:25} {finding.detail}")
            failed |= finding.verdict == "problem"
    raise typer.Exit(failed)


@contextlib.contextmanager
def _research(
    workbench: "Workbench", session: str | None, collections: list[str] | None, files: list[Path] | None,
    limits: list[str] | None = None, copies: list[str] | None = None,
) -> Iterator["Research"]:  # fmt: skip
    from msgspec.structs import replace

    from workbench.app.consent import about_made_up
    from workbench.app.research import Research
    from workbench.runtime.budget import read_limit
    from workbench.terminal import live_meter, say

    def confirm(problem: str) -> bool:
        return sys.stdin.isatty() and typer.confirm(f"{problem}\nRun the pipeline all the same?", err=True)

    def may_fetch(urls: list[str]) -> bool:
        if sys.stdin.isatty():
            say(about_made_up(urls), aside=True)
        return sys.stdin.isatty() and typer.confirm("Fetch?", err=True)

    budget = replace(workbench.settings.budget, **dict(map(read_limit, limits or ())))
    if wrong := [copy for copy in copies or () if "=" not in copy]:
        raise WrongCall(f"'--copy {wrong[0]}' names no file. Write it as in --copy https://example.org/a=saved.html.")
    workbench.sandboxes.prepare(workbench.limits)
    found = workbench.open_session(session, collections or (), files or ())
    for url, _, path in (copy.rpartition("=") for copy in copies or ()):
        workbench.supply_copy(found.id, url, Path(path))
    research = Research(
        workbench, found.id, on_status=lambda status: say(status, aside=True), on_run=live_meter(),
        may_run_unconfined=confirm, may_fetch=may_fetch, budget=budget,
    )  # fmt: skip
    stopping = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda *_: research.stop.press()) for number in stopping]
    try:
        yield research
    finally:
        for number, handler in zip(stopping, before, strict=True):
            signal.signal(number, handler)


def _print(workbench: "Workbench", run: "Run", *, as_json: bool, with_code: bool) -> None:
    from workbench.app.exporting import report_of
    from workbench.reports.json_result import result
    from workbench.terminal import print_run, say

    report = report_of(workbench.store, run)
    usage = workbench.store.runs.usage_by_turn(run.session)[run.turn]  # With the model's earlier tries.
    if not as_json:
        print_run(report, usage, with_code=with_code)
        return
    print(json.dumps(result(report, usage)))
    if run.error:
        say(f"Error: {run.error}", aside=True)
