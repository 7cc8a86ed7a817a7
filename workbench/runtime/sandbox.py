"""The host's end of a sandboxed child."""

import contextlib
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import msgspec

import sandbox_runner
from sandbox_runner import channel, messages, syscalls
from workbench import system_libraries
from workbench.errors import WorkbenchError
from workbench.runtime.limits import Limits

# The folder that holds sandbox_runner leaves the path again before the lockdown, which lets the child read the rest.
_BOOT = (
    "import sys; sys.path.append(sys.argv[1]); from sandbox_runner.child import main; "
    "sys.path.pop(); main(int(sys.argv[2]))"
)
_START_SECONDS = 30
_ENVELOPE = msgspec.json.Decoder(tuple[str, msgspec.Raw])
_DECODERS: dict[str, msgspec.json.Decoder[Any]] = {
    kind.__name__: msgspec.json.Decoder(kind) for kind in messages.FROM_CHILD
}


class ChildGone(Exception):
    pass


class BadMessage(Exception):
    pass


def _seccomp_filter() -> tuple[bytes, str | None]:
    try:
        return syscalls.compiled_filter(), None
    except (ImportError, RuntimeError, OSError) as error:
        return b"", f"libseccomp could not be used ({error}). {system_libraries.advice([system_libraries.SECCOMP])}"


class Sandbox:
    """Runs one pipeline, once."""

    def __init__(self, limits: Limits) -> None:
        if os.name != "posix":
            raise WorkbenchError("Pipelines cannot run on this system yet. Use Linux, for instance through WSL 2.")
        self.limits = limits
        self.scratch = Path(tempfile.mkdtemp(prefix="workbench-"))
        self._pipe, theirs = socket.socketpair()
        self._pipe.setblocking(False)
        self._received = bytearray()
        self._unsent = memoryview(b"")
        with theirs:
            package_folder = str(Path(sandbox_runner.__file__).parent.parent)
            self._process = subprocess.Popen(
                # Not -I, which would ignore PYTHONHASHSEED.
                [sys.executable, "-s", "-S", "-P", "-X", "utf8", "-c", _BOOT, package_folder, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                cwd=self.scratch,
                env={"PYTHONHASHSEED": "0"},
                start_new_session=True,
            )
        self.missing_layers = self._lock_down()

    def _lock_down(self) -> dict[str, str]:
        program, problem = _seccomp_filter()
        limits = self.limits
        orders = messages.Lockdown(
            host_pid=os.getpid(),
            cpu_seconds=limits.seconds,
            memory_bytes=limits.memory_bytes,
            file_bytes=limits.file_bytes,
            seccomp_error=problem,
        )
        assert self._process.stderr
        with self._process.stderr as errors:
            with contextlib.suppress(ChildGone, BadMessage):
                self.send(orders, program)
                if isinstance(ready := self.receive(_START_SECONDS), messages.Ready):
                    return ready.missing_layers
            self.close()
            said = errors.read().decode(errors="replace").strip().rpartition("\n")[2] or "it gave no reason"
        raise WorkbenchError(f"The sandbox did not start: {said}. Run `workbench doctor` to see what is missing.")

    def send(self, message: object, raw: bytes = b"") -> None:
        """Never blocks: a child that does not read must not hold the host. `receive` sends what is left."""
        if self._unsent:
            raise BadMessage("a request before the last reply was read")
        self._unsent = memoryview(channel.frame(msgspec.json.encode(message), raw))
        self._push()

    def receive(self, seconds: float) -> Any:
        """The next message, or None if no whole one comes in that time."""
        deadline = time.monotonic() + seconds
        while (head := self._whole_frame()) is None:
            poll = select.poll()
            poll.register(self._pipe, select.POLLIN | (select.POLLOUT if self._unsent else 0))
            left = deadline - time.monotonic()
            if left <= 0 or not poll.poll(left * 1000):
                return None
            self._push()
            self._pull()
        try:
            name, body = _ENVELOPE.decode(head)
            return _DECODERS[name].decode(body)
        except (ValueError, KeyError, RecursionError) as error:
            raise BadMessage(str(error)[:200]) from None

    def _whole_frame(self) -> bytearray | None:
        if len(self._received) < channel.LENGTHS.size:
            return None
        head_length, raw_length = channel.LENGTHS.unpack_from(self._received)
        if raw_length or head_length > channel.MAX_FRAME_BYTES:
            raise BadMessage("not a frame")
        end = channel.LENGTHS.size + head_length
        if len(self._received) < end:
            return None
        head = self._received[channel.LENGTHS.size : end]
        del self._received[:end]
        return head

    def _push(self) -> None:
        try:
            while self._unsent:
                self._unsent = self._unsent[self._pipe.send(self._unsent) :]
        except BlockingIOError:
            pass
        except ConnectionError:
            self._unsent = memoryview(b"")  # Its last words may still be waiting to be read.

    def _pull(self) -> None:
        try:
            data = self._pipe.recv(2**20)
        except BlockingIOError:
            return
        except ConnectionError:
            data = b""
        if not data:
            raise ChildGone
        self._received += data

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask_to_end(self) -> None:
        """The child answers this signal by naming the line that it was on."""
        self._process.send_signal(signal.SIGXCPU)

    def kill(self) -> None:
        self._process.kill()

    def end(self) -> int:
        self.kill()
        return self._process.wait()

    def close(self) -> None:
        self.end()
        self._pipe.close()
        with contextlib.suppress(RecursionError):
            shutil.rmtree(self.scratch, ignore_errors=True)
