"""The window's end of the engine process. It loads little, so that the engine can start before Qt does."""

import contextlib
import itertools
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import IO, Any

from workbench.errors import WorkbenchError

# Collecting garbage while the libraries load would only slow the start.
_BOOT = "import gc; gc.disable(); from workbench.app.engine import main; gc.freeze(); gc.enable(); main()"
_ENDED = "The app's engine ended unexpectedly, perhaps for lack of memory. Your work is saved; try again."


class EngineLink:
    """`on_reply` and `on_event` are called on a thread of the link's own."""

    def __init__(self) -> None:
        self.on_event: Callable[[Any], None] = lambda _: None
        self._numbers = itertools.count()
        self._lock = threading.Lock()
        self._start()

    def request(self, name: str, arguments: tuple[Any, ...], on_reply: Callable[[Any], None]) -> None:
        """Never blocks. A failure arrives as a reply that is a WorkbenchError."""
        with self._lock:
            if not self._running:
                self._start()
            number = next(self._numbers)
            self._waiting[number] = on_reply
            self._outbox.put(pickle.dumps((number, name, arguments)))
        time.sleep(0.0002)  # Lets the writer have the interpreter before the window starts repainting.

    def close(self) -> None:
        """The engine first answers what it was already asked, and saves any run that it has to stop."""
        self.on_event = lambda _: None
        self._outbox.put(None)
        self.process.wait()

    def _start(self) -> None:
        command = [sys.executable, "-P", "-c", _BOOT]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._running = True
        self._waiting: dict[int, Callable[[Any], None]] = {}
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=_write, args=(self._outbox, self.process.stdin), daemon=True).start()
        threading.Thread(target=self._read, args=(self.process.stdout,), daemon=True).start()

    def _read(self, stream: IO[bytes]) -> None:
        with stream, contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                number, content = pickle.load(stream)
                (self.on_event if number is None else self._waiting.pop(number))(content)
        with self._lock:
            self._running = False
            self._outbox.put(None)
            unanswered = list(self._waiting.values())
        for on_reply in unanswered:
            on_reply(WorkbenchError(_ENDED))


def _write(outbox: "queue.SimpleQueue[bytes | None]", stream: IO[bytes]) -> None:
    with contextlib.suppress(OSError), stream:
        for data in iter(outbox.get, None):
            stream.write(data)
            stream.flush()
