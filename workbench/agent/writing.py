"""The model writes a pipeline, the sandbox runs it, and a failure goes back to the model."""

from collections.abc import Callable
from dataclasses import dataclass

from workbench.agent import briefing
from workbench.agent.code_in_reply import code_in, code_so_far
from workbench.errors import ServiceError
from workbench.evidence.run import Run, Usage
from workbench.models.chat import Chat, Message, Reply
from workbench.runtime.stopping import Stop, Stopped

MAX_TRIES = 3
_RETRY_TEMPERATURE = 0.4  # At 0, a small model gives the same reply again.


@dataclass(slots=True)
class Written:
    run: Run | None = None  # The last one.
    unbooked: Usage | None = None  # Model calls that led to no run.
    problem: str | None = None  # Why the model gave no further pipeline.


@dataclass(frozen=True, slots=True)
class Writer:
    chat: Chat
    stop: Stop
    run_code: Callable[[str, Usage], Run]
    on_code: Callable[[str], None]
    on_status: Callable[[str], None]

    def write_and_run(self, opening: list[Message]) -> Written:
        written, feedback, told_of_no_evidence = Written(), list[Message](), False
        for attempt in range(MAX_TRIES):
            again = f" again (try {attempt + 1} of {MAX_TRIES})" if attempt else ""
            self.on_status(f"{self.chat.model} is writing the pipeline{again}")
            try:
                reply = self._ask([*opening, *feedback], _RETRY_TEMPERATURE if attempt else 0.0)
            except ServiceError as error:
                written.problem = str(error)
                return written
            except Stopped:
                return written
            usage = written.unbooked = written.unbooked or Usage()
            usage.add(Usage(model_calls=1, tokens=reply.tokens, dollars=reply.dollars))

            if (code := code_in(reply.text)) is None:
                written.problem = self._no_code(reply)
                said = {"role": "assistant", "content": reply.text[:300] or "…"}
                feedback = [said, {"role": "user", "content": briefing.NO_CODE}]
                continue
            self.on_code(code)
            run = self.run_code(code, usage)
            written = Written(run)
            if run.status == "stopped" or (run.status == "ok" and (told_of_no_evidence or not _came_up_empty(run))):
                return written
            if run.error and any(q.problem and q.problem in run.error.message for q in run.findings.queries):
                return written  # A service is out of order, which no other pipeline would mend.
            told_of_no_evidence |= run.status == "ok"
            self.on_status(str(run.error or "The pipeline kept no source"))
            # Only the last try is sent back, so the context does not grow.
            feedback = [briefing.as_reply(code), {"role": "user", "content": briefing.correction(run)}]
        return written

    def _ask(self, messages: list[Message], temperature: float) -> Reply:
        def streamed(text: str) -> None:
            if code := code_so_far(text):
                self.on_code(code)

        return self.stop.wait(self.chat.complete(messages, on_text=streamed, temperature=temperature))

    def _no_code(self, reply: Reply) -> str:
        words = " ".join(reply.text.split())
        did = f"answered in prose (“{words[:120]}{'…' * (len(words) > 120)}”)" if words else "sent an empty reply"
        did += " and was cut off" if reply.cut_off else ""
        return (
            f"{self.chat.model} {did} instead of writing Python code. "
            "Ask again, choose a stronger model in Settings, or write the pipeline yourself."
        )


def _came_up_empty(run: Run) -> bool:
    """Working on the session's files is a result too, though it has no evidence."""
    found = run.findings
    if found.shown_sources or run.written_files:
        return False
    return bool(found.queries or found.sources) or not (run.starting_files and (found.shown_values or run.stdout))
