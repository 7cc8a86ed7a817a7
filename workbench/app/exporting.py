"""Writes a run, or one of a session's files, to the user's disk."""

import os
import secrets
from collections.abc import Callable
from pathlib import Path

from workbench.errors import WorkbenchError, WrongCall
from workbench.evidence.run import Run
from workbench.reports import html, json_result
from workbench.reports.report import Report
from workbench.store.store import Store

_FORMATS: dict[str, Callable[[Report], str]] = {".html": html.render, ".htm": html.render, ".json": json_result.render}


def report_of(store: Store, run: Run) -> Report:
    version = store.sessions.version(run.version)
    return Report(run, store.sessions.get(run.session).name, store.sessions.turn(run.turn).prompt, version.credit)


def export(store: Store, run: Run, path: Path, *, without_private: bool = False) -> Report:
    render = _FORMATS.get(path.suffix.lower())
    if render is None:
        raise WrongCall(f"'{path.name}' names no format that can be exported. End the name in .html or .json.")
    report = report_of(store, run)
    report = report.without_private_text() if without_private else report
    write_whole(path, render(report).encode("utf-8", "replace"))
    return report


def write_whole(path: Path, data: bytes) -> None:
    """A failure leaves an earlier file as it was."""
    partial = path.parent / f".workbench-{secrets.token_hex(4)}.part"
    try:
        try:
            with partial.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise WorkbenchError(f"'{path}' cannot be written ({error.strerror}). Choose another place.") from error
