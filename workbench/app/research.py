"""Asking a question, running a pipeline and rerunning it, in one session."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from workbench.agent import answers, briefing, citing
from workbench.agent.template import template_pipeline
from workbench.agent.writing import Writer
from workbench.app.workbench import Workbench
from workbench.errors import ConsentNeeded, ServiceError, WorkbenchError, WrongCall
from workbench.evidence.run import Answer, Failure, Run, Usage
from workbench.runtime.context import Context, Reach
from workbench.runtime.execution import Execution
from workbench.runtime.sandbox import Sandbox
from workbench.runtime.stopping import Stop, Stopped
from workbench.runtime.stored_calls import Failed, StoredCalls
from workbench.store.sessions import Author, Session, Turn, new_id

MAX_QUESTION_CHARACTERS = 20_000
MAX_CODE_CHARACTERS = 2**21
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
        if not workbench.store.collections.all():
            self.on_status("Building the starter collection from Python's documentation")
        workbench.build_starter()

        chat = workbench.chat()
        if chat is None or quick:
            self.on_status(f"{'Quick mode' if chat else 'No model is chosen'}, so the pipeline comes from a template")
            self.on_code(code := template_pipeline(question))
            return self._answer(self._execute(turn, code, "template", Usage()), question, may_spend=True)

        def run_code(code: str, usage: Usage) -> Run:
            return self._execute(turn, code, "model", usage, model=chat.model)

        names = [c.name for c in workbench.reachable(session)] + [provider.name for provider in workbench.providers]
        writer = Writer(chat, self.stop, run_code, self.on_code, self.on_status)
        written = writer.write_and_run(briefing.opening(question, names, list(session.files), earlier))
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
        return self._execute(turn, code, "user", Usage(), refresh=refresh)

    def rerun(self, code: str, *, refresh: bool = False) -> Run:
        """The current turn again, from the files that it began with. It spends no tokens on a new answer."""
        session, store = self._session(), self.workbench.store
        if session.current_run is None:
            return self.run(code, refresh=refresh)
        turn = store.sessions.turn(store.runs.turn_of(session.current_run))
        run = self._execute(turn, code, "user", Usage(), refresh=refresh)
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

    def _new_run(self, turn: Turn, code: str, author: Author, model: str | None, usage: Usage) -> Run:
        version = self.workbench.store.sessions.add_version(self.session, code, author, model)
        files = turn.starting_files
        return Run(
            id=new_id(), session=self.session, turn=turn.id, version=version.id, code=code, started=time.time(),
            usage=usage, starting_files=files, files=files,
        )  # fmt: skip

    def _no_pipeline(self, turn: Turn, problem: str | None, usage: Usage) -> Run:
        """Recorded as a run, so the exchange keeps it, but the session's code and evidence stay as they were."""
        run = self._new_run(turn, "", "model", None, usage)
        run.status, run.error = ("stopped", None) if self.stop.pressed else ("error", Failure(problem or ""))
        self.workbench.store.runs.save(run)
        return run

    def _execute(
        self, turn: Turn, code: str, author: Author, usage: Usage, *, model: str | None = None, refresh: bool = False
    ) -> Run:
        if len(code) > MAX_CODE_CHARACTERS:
            raise WrongCall(f"The pipeline is over {MAX_CODE_CHARACTERS >> 20} MB. Attach its data as a file instead.")
        workbench, store, session = self.workbench, self.workbench.store, self._session()
        run = self._new_run(turn, code, author, model, usage)
        reach = Reach(
            store=store,
            library=workbench.library,
            collections=workbench.reachable(session),
            collections_were_given=bool(session.collections),
            providers=workbench.providers,
            chat=workbench.chat(),
            holds_private_text=session.holds_private_text,
            user_wrote=self._user_wrote,
        )
        self.on_status("Running")
        try:
            sandbox = self._sandbox()
        except WorkbenchError as error:
            run.status, run.error = "error", Failure(str(error))
        else:
            context = Context(reach, self._calls(usage, refresh), self.stop, workbench.limits)
            run = Execution(run, context, sandbox, self.on_run).run()
        store.runs.save(run)
        now = self._session()
        attached_meanwhile = {
            name: content for name, content in now.files.items() if session.files.get(name) != content
        }
        store.sessions.change(
            self.session,
            current_run=run.id,
            # A run that broke off may have left a file half written, so it only adds new ones.
            files=_without_clashes(run.files | (attached_meanwhile if run.status == "ok" else now.files)),
            holds_private_text=reach.holds_private_text or now.holds_private_text,
            **({"draft_code": code} if now.draft_code == session.draft_code else {}),
        )
        self.on_run(run)
        if workbench.keep_spare:
            workbench.sandboxes.prepare(workbench.limits)
        return run

    def _sandbox(self) -> Sandbox:
        sandbox = self.workbench.sandboxes.take(self.workbench.limits)
        if sandbox.missing_layers and not self.workbench.settings.run_unconfined:
            lacks = "; ".join(f"{layer}: {cause.rstrip('.')}" for layer, cause in sandbox.missing_layers.items())
            problem = f"The sandbox is incomplete on this machine ({lacks})."
            if not self.may_run_unconfined(problem):
                sandbox.close()
                raise ConsentNeeded(f"{problem} Nothing was run. Mend that, or allow it in Settings at your own risk.")
        return sandbox

    def _calls(self, usage: Usage, refresh: bool = False) -> StoredCalls:
        workbench = self.workbench
        return StoredCalls(workbench.store.sessions, self.session, usage, self.stop, workbench.limits, refresh=refresh)

    def _user_wrote(self) -> str:
        sessions = self.workbench.store.sessions
        prompts = [turn.prompt or "" for turn in sessions.turns(self.session)]
        return "\n".join(prompts + [v.code for v in sessions.versions(self.session) if v.author == "user"])

    def _answer(self, run: Run, question: str, *, may_spend: bool) -> Run:
        store = self.workbench.store
        if run.status == "ok" and (pieces := citing.pieces(question, run.findings, store.texts)):
            written = self._written_answer(run, question, pieces, may_spend)
            run.answer = (
                written if isinstance(written, Answer) else answers.quoted_answer(pieces, run.findings, written)
            )
        store.runs.save(run)
        return run

    def _written_answer(self, run: Run, question: str, pieces: list[citing.Piece], may_spend: bool) -> Answer | str:
        """The model's answer, or why there is none."""
        if (chat := self.workbench.chat()) is None:
            return "No model is chosen."
        calls = self._calls(run.usage)
        call = answers.answer_call(chat, calls, question, pieces)
        try:
            if may_spend:
                self.on_status(f"{chat.model} is writing the answer")
                [reply] = calls.made([call], str, "model_calls", 1)
            elif (stored := calls.find([call.key], str, "model_calls").get(call.key)) is not None:
                reply = stored
            else:
                return "The evidence changed, and a rerun spends no tokens on a new answer."
        except ServiceError as error:
            return str(error)
        except Stopped:
            return "The model's answer was stopped."
        run.calls = run.calls | calls.used
        if isinstance(reply, Failed):
            return f"No answer was written: {reply.problem.rstrip('.')}."
        return answers.written_answer(reply, pieces, chat.model) or f"The answer from {chat.model} cited no source."


def check_question(question: str) -> str:
    question = question.encode("utf-8", "replace").decode().strip()
    if not question:
        raise WrongCall("The question is empty. Write what you want to find out.")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise WrongCall(f"The question is over {MAX_QUESTION_CHARACTERS:,} characters. Attach long text as a file.")
    return question


def _without_clashes(files: dict[str, str]) -> dict[str, str]:
    """Files from two runs may use one name for a file and for a folder. The folder stays."""
    folders = {name[:end] for name in files for end, character in enumerate(name) if character == "/"}
    return {name: content for name, content in files.items() if name not in folders}
