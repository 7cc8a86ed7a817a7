"""The child's life: lock down, wait for one pipeline, run it, say how it ended."""

import io
import os
import random
import signal
import sys
from typing import Any, NoReturn

from sandbox_runner import sdk
from sandbox_runner.channel import Channel
from sandbox_runner.clock import start_clock_at
from sandbox_runner.explain import FILENAME, OutOfTime, explain, line_of, time_limit_message
from sandbox_runner.lockdown import lock_down
from sandbox_runner.messages import Finished, Lockdown, Printed, Ready
from sandbox_runner.sdk.link import link

_PRINT_CHUNK = 2**18


class _Output(io.TextIOBase):
    """Sends each line as it ends, so that a run that is stopped has lost none."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._pending = ""

    def write(self, text: str) -> int:
        self._pending += text
        if "\n" in text or len(self._pending) > _PRINT_CHUNK:
            self.flush()
        return len(text)

    def flush(self) -> None:
        pending, self._pending = self._pending, ""
        for start in range(0, len(pending), _PRINT_CHUNK):
            link.tell(Printed(pending[start : start + _PRINT_CHUNK]))


def _out_of_time(*_: object) -> NoReturn:
    raise OutOfTime


def _execute(code: str, orders: Lockdown) -> Finished:
    names: dict[str, Any] = {"__name__": "__main__", **sdk.PREDEFINED}
    try:
        exec(compile(code, FILENAME, "exec", dont_inherit=True), names)
    except MemoryError as error:
        names.clear()  # Makes room to word the error.
        limit = f"{orders['memory_bytes'] >> 20:,} MB"
        message = (
            f"The pipeline ran out of memory (the limit is {limit}). Look for a list or string that keeps growing."
        )
        return Finished(message, line_of(error))
    except OutOfTime as error:
        return Finished(time_limit_message(orders["cpu_seconds"]), line_of(error))
    except BaseException as error:
        if not (isinstance(error, SystemExit) and not error.code):
            return Finished(explain(error, names), line_of(error))
    # The process ends without Python's clean-up, which would flush a file that was left open.
    for value in list(names.values()):
        if isinstance(value, io.IOBase) and not value.closed:
            value.flush()
    return Finished(None, None)


def main(descriptor: int) -> NoReturn:
    link.channel = channel = Channel(descriptor)
    os.environ.pop("LC_CTYPE", None)  # Python sets it for itself when it starts in the C locale.
    orders, seccomp_filter = channel.receive()
    missing = lock_down(orders, bytes(seccomp_filter))
    os.dup2(1, 2)  # Until here, standard error told the host why a start failed.
    signal.signal(signal.SIGXCPU, _out_of_time)
    sys.stdout = sys.stderr = output = _Output()
    sys.argv = [FILENAME]
    random.seed(0)
    channel.send(Ready(missing))

    start, _ = channel.receive()
    start_clock_at(start["time"])
    finished = _execute(start["code"], orders)
    output.flush()
    channel.send(finished)
    os._exit(0)
