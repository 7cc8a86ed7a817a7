"""One run of one pipeline, from the start of its child to the recorded result."""

import copy
import logging
import signal
import time
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from sandbox_runner import messages
from sandbox_runner.explain import time_limit_message
from workbench.errors import WorkbenchError
from workbench.evidence.run import Failure, Run, Status
from workbench.runtime import broker, scratch
from workbench.runtime.context import Context
from workbench.runtime.limits import BudgetSpent, LimitReached
from workbench.runtime.sandbox import BadMessage, ChildGone, Sandbox
from workbench.runtime.stopping import Stopped
from workbench.store.blobs import Blobs

_TICK_SECONDS = 0.05
_PROGRESS_SECONDS = 0.12
_GRACE_SECONDS = 1.5


def start(sandbox: Sandbox, code: str, moment: float, files: Mapping[str, str], blobs: Blobs) -> None:
    """The pipeline runs from here up to its first SDK call, while the host gets ready to answer it."""
    scratch.lay_out(sandbox.scratch, files, blobs)
    sandbox.send(messages.Start(code=code, time=moment))


class Execution:
    def __init__(self, run: Run, context: Context, sandbox: Sandbox, on_progress: Callable[[Run], None]) -> None:
        self._run = run
        self._context = context
        self._sandbox = sandbox
        self._on_progress = on_progress
        self._output: list[str] = []
        self._output_size = 0
        self._line: int | None = None
        self._messages = 0
        self._began = time.monotonic()
        self._waited_on_services = 0.0
        self._next_progress = self._began + _PROGRESS_SECONDS
        self._last_reported: object = None

    def run(self) -> Run:
        """Whatever happens, the evidence so far comes back."""
        context, sandbox, starting = self._context, self._sandbox, self._run.starting_files
        blobs = context.reach.store.blobs
        context.calls.while_waiting = self._tick
        context.reach.may_fetch = self._asking_once(context.reach.may_fetch)
        with context.stop.doing(sandbox.kill):
            status, error = self._outcome()
        sandbox.end()
        try:
            files = scratch.collect(sandbox.scratch, context.limits, starting, blobs)
        except WorkbenchError as problem:
            files, status, error = starting, "error", error or Failure(str(problem))
        return replace(self._snapshot(status, error), files=files, calls=context.calls.used)

    def _asking_once(self, ask: Callable[[list[str]], bool]) -> Callable[[list[str]], bool]:
        """The user's time is not the pipeline's, and a loop must not be able to ask until they give in."""
        refused = False

        def may_fetch(urls: list[str]) -> bool:
            nonlocal refused
            began = time.monotonic()
            refused = refused or not ask(urls)
            self._waited_on_services += time.monotonic() - began
            return not refused

        return may_fetch

    def _outcome(self) -> tuple[Status, Failure | None]:
        try:
            finished = self._serve()
            line = finished.line if finished.line and finished.line > 0 else None
            return ("error", Failure(finished.error[:2000], line)) if finished.error else ("ok", None)
        except (Stopped, ChildGone, BadMessage, WorkbenchError) as error:
            if self._context.stop.pressed:
                return "stopped", None
            status: Status = "stopped" if isinstance(error, BudgetSpent) else "error"
            return status, Failure(self._explain(error), self._line if isinstance(error, WorkbenchError) else None)
        except Exception as error:
            logging.getLogger(__name__).exception("A call failed in the host")
            message = f"Search Workbench itself failed on this call ({error!r}). Try other arguments, and report it."
            return "error", Failure(message, self._line)

    def _explain(self, error: Exception) -> str:
        if isinstance(error, BadMessage):
            return f"The pipeline sent the host something that the SDK never does ({error}). Use only the SDK's calls."
        if not isinstance(error, ChildGone):
            return str(error)
        code = self._sandbox.end()
        if code == -signal.SIGKILL and self._own_seconds() >= self._context.limits.seconds:
            return time_limit_message(self._context.limits.seconds)
        how = f"was ended by signal {-code}, {signal.strsignal(-code)}" if code < 0 else f"exited with status {code}"
        return f"The pipeline's process {how}. Look for os._exit, ctypes, very deep recursion or heavy use of memory."

    def _serve(self) -> messages.Finished:
        limits, asked_to_end = self._context.limits, False
        while True:
            message = self._sandbox.receive(_TICK_SECONDS)
            self._context.stop.check()
            if isinstance(message, messages.Finished):
                return message
            if message is not None:
                self._handle(message)
            self._tick()
            over = self._own_seconds() - limits.seconds
            if over > _GRACE_SECONDS:
                self._line = None
                raise LimitReached(time_limit_message(limits.seconds))
            if over > 0 and not asked_to_end:
                self._sandbox.ask_to_end()
                asked_to_end = True

    def _handle(self, message: object) -> None:
        context, limits = self._context, self._context.limits
        if isinstance(message, messages.Printed):
            self._print(message.text)
            return
        if site := getattr(message, "site", None):
            self._line = site.line
        self._messages += 1
        if self._messages > limits.sdk_calls:
            raise LimitReached(
                f"The pipeline made more than {limits.sdk_calls:,} SDK calls. "
                "Look for a loop that never ends, or pass a list to one call."
            )
        began, calls_before = time.monotonic(), len(context.calls.used)
        waited_before = self._waited_on_services
        broker.serve(context, self._sandbox, message)
        # Only new work is free of the clock. A loop over stored calls has to reach the limit like any other.
        if len(context.calls.used) > calls_before:
            self._waited_on_services = waited_before + time.monotonic() - began

    def _print(self, text: str) -> None:
        room = self._context.limits.output_characters - self._output_size
        if room >= 0:
            cut = "\n[The rest of the output was left out: it is too long.]\n"
            self._output.append(text if len(text) <= room else text[:room] + cut)
            self._output_size += len(text)

    def _own_seconds(self) -> float:
        return time.monotonic() - self._began - self._waited_on_services

    def _tick(self) -> None:
        now = time.monotonic()
        if now < self._next_progress:
            return
        scratch.survey(self._sandbox.scratch, self._context.limits)
        state = (self._messages, self._output_size, str(self._run.usage))
        if state != self._last_reported:
            self._last_reported = state
            self._on_progress(self._snapshot("running", None))
        # However large the run, reporting takes a tenth of its time at most.
        self._next_progress = now + max(_PROGRESS_SECONDS, 10 * (time.monotonic() - now))

    def _snapshot(self, status: Status, error: Failure | None) -> Run:
        return replace(
            self._run,
            status=status,
            error=error,
            seconds=time.monotonic() - self._began,
            stdout="".join(self._output),
            usage=copy.copy(self._run.usage),
            files=self._run.starting_files,
            findings=self._context.ledger.findings(finished=status == "ok", end_line=error.line if error else None),
        )
