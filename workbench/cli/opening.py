"""Opens the user's data for one command, and turns its errors into messages and exit statuses."""

import contextlib
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from workbench.errors import WorkbenchError, WrongCall

if TYPE_CHECKING:
    from workbench.app.workbench import Workbench


@contextlib.contextmanager
def opened(as_json: bool = False) -> Iterator["Workbench"]:
    from workbench.app.workbench import Workbench
    from workbench.reports.json_result import refusal
    from workbench.terminal import say

    try:
        with contextlib.closing(Workbench(keep_spare=False)) as workbench:
            yield workbench
    except WorkbenchError as error:
        if as_json:
            print(json.dumps(refusal(str(error))))
        say(f"Error: {error}", aside=True)
        raise typer.Exit(2 if isinstance(error, WrongCall) else 1) from None
