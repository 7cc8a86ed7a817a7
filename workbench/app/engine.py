"""The process behind the window. It holds the store and runs the pipelines, so the window never waits on either.

Requests and replies are pickled on its standard streams. Both ends are ours; the sandbox's pipe is another matter.
"""

import contextlib
import logging
import operator
import os
import pickle
import signal
import sys
import threading
from typing import Any

from workbench.app.desk import SLOW, Desk
from workbench.app.workbench import Workbench
from workbench.errors import WorkbenchError

_RESEARCH = {"ask", "run", "write_answer"}
_CLOSING_SECONDS = 10


class Engine:
    def __init__(self) -> None:
        self._out = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # A stray print must not reach the window as a message.
        self._sending = threading.Lock()
        self._workbench: Workbench | None = None
        self._desk: Desk | None = None
        self._jobs: list[threading.Thread] = []

    def serve(self) -> None:
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._take(*pickle.load(sys.stdin.buffer))
        if self._desk and self._workbench:
            self._desk.close()
            for job in self._jobs:
                job.join(_CLOSING_SECONDS)
            self._workbench.close()

    def _take(self, number: int, name: str, arguments: tuple[Any, ...]) -> None:
        try:
            if self._desk is None:
                self._workbench = Workbench()
                self._desk = Desk(self._workbench, lambda event: self._send(None, event))
        except WorkbenchError as error:
            self._send(number, error)
            return
        if name in _RESEARCH:
            self._desk.expect(arguments[0])
        if name not in SLOW:
            self._answer(number, name, arguments)
            return
        job = threading.Thread(target=self._answer, args=(number, name, arguments), daemon=True)
        job.start()
        self._jobs = [job, *filter(threading.Thread.is_alive, self._jobs)]

    def _answer(self, number: int, name: str, arguments: tuple[Any, ...]) -> None:
        try:
            reply = operator.attrgetter(name)(self._desk)(*arguments)
        except WorkbenchError as error:
            reply = WorkbenchError(str(error))
        except Exception as error:
            logging.getLogger(__name__).exception("A request failed")
            reply = WorkbenchError(f"Search Workbench itself failed ({error!r}). Your work is saved; please report it.")
        self._send(number, reply)

    def _send(self, number: int | None, content: object) -> None:
        data = pickle.dumps((number, content))
        with self._sending, contextlib.suppress(OSError):  # The window has closed.
            self._out.write(data)
            self._out.flush()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The window decides when to end, by closing the pipe.
    sys.setswitchinterval(0.001)  # A busy run then delays a request for a page of rows less.
    Engine().serve()
    os._exit(0)
