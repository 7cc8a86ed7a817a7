"""Asking a question, running a pipeline and rerunning it, in one session."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from workbench.agent import answers, briefing, citing
from workbench.agent.template import template_pipeline
from workbench.agent.writing import Writer
from workbench.app.running import Job, User, new_run, run_job
from workbench.app.workbench import Workbench
from workbench.errors import WrongCall
from workbench.evidence.run import Failure, Run, Usage
from workbench.runtime.budget import Budget, Purse, spent
from workbench.runtime.stopping import Stop
from workbench.runtime.stored_calls import StoredCalls
from workbench.store.sessions import Session, Turn

MAX_QUESTION_CHARACTERS = 20_000
_NAME_CHARACTERS = 80


def _ignore(_: object) -> None:
    pass


@dataclass(slots=True)
class Research:
    """Each method blocks until its run has ended and is saved. A failed run is returned, not raised."""

    workbench: Workbench
    session: str
    stop: Stop = field(default_factory=Stop)
    on_status: Callable[[str], None] = _ignore
    on_turn: Callable[[Turn], None] = _ignore
    on_code: Callable[[str], None] = _ignore
    on_run: Callable[[Run], None] = _ignore
    may_run_unconfined: Callable[[str], bool] = lambda _: False
    may_fetch: Callable[[list[str]], bool] = lambda _: False
    budget: Budget | None = None  # In place of the one in Settings.

    def ask(self, question: str, *, quick: bool = False) -> Run:
        """`quick` takes the template's pipeline even when there is a model, which then only writes the answer."""
        question = check_question(question)
        workbench, sessions = self.workbench, self.workbench.store.sessions
        workbench.sandboxes.prepare(workbench.limits)
        session = self._session()
        earlier = self._earlier(session)
        turn = self._begin_turn(session, question, " ".join(question.split()))
        sessions.change(session.id, draft_prompt="")
        self.on_turn(turn)
        workbench.build_starter(self.on_status)

        chat = workbench.chat_for(self.session)
        if chat is None or quick:
            self.on_status(f"{'Quick mode' if chat else 'No model is chosen'}, so the pipeline comes from a template")
            self.on_code(code := template_pipeline(question))
            return self._answer(self._execute(Job(turn, code, "template")), question, may_spend=True)

        def run_code(code: str, usage: Usage) -> Run:
            return self._execute(Job(turn, code, "model", usage, chat.model))

        names, services = [c.name for c in workbench.reachable(session)], list(workbench.accounts.chosen())
        writer = Writer(chat, self.stop, run_code, self.on_code, self.on_status)
        written = writer.write_and_run(briefing.opening(question, names, services, list(session.files), earlier))
        if written.run is None:
            return self._no_pipeline(turn, written.problem, written.unbooked or Usage())
        run = written.run
        run.usage.add(written.unbooked or Usage())
        if written.problem and run.error:
            run.error = Failure(f"{run.error.message} It was not corrected: {written.problem}", run.error.line)
        return self._answer(run, question, may_spend=True)

    def run(self, code: str, *, name: str = "", refresh: bool = False) -> Run:
        """A new turn."""
        turn = self._begin_turn(self._session(), None, name or "Pipeline")
        return self._execute(Job(turn, code, "user", refresh=refresh))

    def rerun(self, code: str, *, refresh: bool = False) -> Run:
        """The current turn again, from the files that it began with. It spends no tokens on a new answer."""
        session, store = self._session(), self.workbench.store
        if session.current_run is None:
            return self.run(code, refresh=refresh)
        turn = store.sessions.turn(store.runs.turn_of(session.current_run))
        run = self._execute(Job(turn, code, "user", refresh=refresh))
        return self._answer(run, turn.prompt, may_spend=False) if turn.prompt else run

    def write_answer(self, run: Run) -> Run:
        question = self.workbench.store.sessions.turn(run.turn).prompt
        return self._answer(run, question, may_spend=True) if question else run

    def _session(self) -> Session:
        return self.workbench.store.sessions.get(self.session)

    def _earlier(self, session: Session) -> briefing.Earlier | None:
        if not session.draft_code.strip():
            return None
        store = self.workbench.store
        store.sessions.add_version(session.id, session.draft_code, "user")  # The new pipeline will replace it.
        run = store.runs.load(session.current_run) if session.current_run else None
        prompt = store.sessions.turn(run.turn).prompt if run else None
        return briefing.Earlier(prompt, session.draft_code, run if run and run.code == session.draft_code else None)

    def _begin_turn(self, session: Session, prompt: str | None, name: str) -> Turn:
        sessions = self.workbench.store.sessions
        if not session.name:
            sessions.change(session.id, name=name[:_NAME_CHARACTERS])
        return sessions.begin_turn(session, prompt)

    def _no_pipeline(self, turn: Turn, problem: str | None, usage: Usage) -> Run:
        """Recorded as a run, so the exchange keeps it, but the session's code and evidence stay as they were."""
        run = new_run(self.workbench.store, Job(turn, "", "model", usage), time.time())
        run.status, run.error = ("stopped", None) if self.stop.pressed else ("error", Failure(problem or ""))
        self.workbench.store.runs.save(run)
        return run

    def _execute(self, job: Job) -> Run:
        self.on_status("Running")
        user = User(self.stop, self.on_run, self.may_run_unconfined, self.may_fetch)
        return run_job(self.workbench, job, self._purse(job.turn.id, job.usage), user)

    def _purse(self, turn: int, usage: Usage, leaving_out: str = "") -> Purse:
        earlier = spent(*self.workbench.store.runs.spent_in(turn, leaving_out))
        return Purse(self.budget or self.workbench.settings.budget, usage, earlier)

    def _answer(self, run: Run, question: str, *, may_spend: bool) -> Run:
        workbench, store, chat = self.workbench, self.workbench.store, self.workbench.chat_for(self.session)
        if run.status == "ok" and (pieces := citing.pieces(question, run.findings, store.texts)):
            if chat and may_spend:
                self.on_status(f"{chat.model} is writing the answer")
            calls = StoredCalls(
                store.sessions, self.session, self._purse(run.turn, run.usage, run.id), self.stop, workbench.limits
            )
            run.answer = answers.answer(question, pieces, run.findings, chat, calls, may_spend=may_spend)
            run.calls = run.calls | calls.used
        store.runs.save(run)
        return run


def check_question(question: str) -> str:
    question = question.encode("utf-8", "replace").decode().strip()
    if not question:
        raise WrongCall("The question is empty. Write what you want to find out.")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise WrongCall(f"The question is over {MAX_QUESTION_CHARACTERS:,} characters. Attach long text as a file.")
    return question
