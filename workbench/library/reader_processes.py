"""Reads files in other processes: on all cores, and so that a parser that crashes or hangs costs only its file."""

import contextlib
import os
import queue
import resource
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from workbench.library.readers import Entry, Problem, read_file

SILENT_SECONDS = 60
MAX_PROCESSES = 8

_MEMORY_BYTES = 6 * 2**30
_MESSAGE_CHARACTERS = 2**19
_MESSAGE_SECONDS = 0.5
_MESSAGES_AHEAD = 24
_POLL_SECONDS = 0.1
_BOOT = "from workbench.library.reader_processes import serve; serve()"

Outcomes = list[Entry | Problem]
Message = tuple[Outcomes, bool]  # With whether the file ends here.


class Interrupted(Problem):
    """The cause may not be in the file, so it is read again next time."""


class ReaderProcess:
    """Runs `boot`, which calls `serve_with`. After `close`, the next job starts a new process."""

    def __init__(self, boot: str) -> None:
        self._boot = boot
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        if self._process and self._process.poll() is None:
            return
        self.close()
        ours, theirs = socket.socketpair()
        self._link = Connection(ours.detach())
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", self._boot, str(theirs.fileno())],
                stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()], start_new_session=True,
            )  # fmt: skip

    def send(self, job: object) -> None:
        self.start()
        self._link.send(job)

    def receive(self, deadline: float, abandoned: Callable[[], bool]) -> Any:
        """None once nobody waits for it. Raises TimeoutError, and EOFError or OSError when the process has died."""
        while not abandoned():
            if self._link.poll(_POLL_SECONDS):
                return self._link.recv()
            if time.monotonic() > deadline:
                raise TimeoutError
        return None

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.wait()
            self._link.close()


def serve() -> None:
    serve_with(_send_file)


def serve_with(answer: Callable[[Connection, Any], None]) -> None:
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    with Connection(int(sys.argv[1])) as link, contextlib.suppress(EOFError, ConnectionError):
        while True:
            answer(link, link.recv())


def _send_file(link: Connection, path: Path) -> None:
    waiting: Outcomes = []
    size, sent = 0, time.monotonic()

    def send_if_due() -> None:
        nonlocal size, sent
        if size > _MESSAGE_CHARACTERS or time.monotonic() > sent + _MESSAGE_SECONDS:
            link.send((waiting, False))
            waiting.clear()
            size, sent = 0, time.monotonic()

    for outcome in read_file(path, alive=send_if_due):
        if isinstance(outcome, Entry):
            size += len(outcome.reading.text) + len(outcome.reading.original or b"")
        waiting.append(outcome)
        send_if_due()
    link.send((waiting, True))


class _Lane:
    """One process with its share of the files. It reads a little ahead of what has been taken."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.messages: queue.Queue[Message] = queue.Queue(_MESSAGES_AHEAD)
        self.closed = False
        self._process = ReaderProcess(_BOOT)
        self.thread = threading.Thread(target=self._read_all, args=(paths,), daemon=True)
        self.thread.start()

    def _read_all(self, paths: Sequence[Path]) -> None:
        for path in paths:
            if self.closed:
                break
            try:
                self._read(path)
            except Exception as error:  # If this thread ended, whoever takes its messages would wait for ever.
                self._process.close()
                late = isinstance(error, TimeoutError)
                cause = f"made no progress for {SILENT_SECONDS} seconds" if late else "crashed or ran out of memory"
                self._pass_on(([Interrupted("", f"its reader {cause}; save it again, or in another format")], True))
        self._process.close()

    def _read(self, path: Path) -> None:
        self._process.send(path)
        while message := self._process.receive(time.monotonic() + SILENT_SECONDS, lambda: self.closed):
            self._pass_on(message)
            if message[1]:
                return

    def _pass_on(self, message: Message) -> None:
        while not self.closed:
            with contextlib.suppress(queue.Full):
                return self.messages.put(message, timeout=_POLL_SECONDS)


class ReaderProcesses:
    """Call `next_file` once for each path, in their order."""

    def __init__(self, paths: Sequence[Path]) -> None:
        count = min(len(paths), os.cpu_count() or 1, MAX_PROCESSES)
        self._lanes = [_Lane(paths[lane::count]) for lane in range(count)]
        self._taken = 0

    def next_file(self, while_reading: Callable[[], None]) -> Iterator[Entry | Problem]:
        lane, ended = self._lanes[self._taken % len(self._lanes)], False
        self._taken += 1
        while not ended:
            while_reading()
            try:
                outcomes, ended = lane.messages.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            yield from outcomes

    def close(self) -> None:
        for lane in self._lanes:
            lane.closed = True
        for lane in self._lanes:
            lane.thread.join()
