"""What the user can do: each asks the engine, and puts the result into the Workspace."""

import asyncio
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QTimer

from workbench.app import views
from workbench.errors import WorkbenchError
from workbench.ui.engine_client import EngineClient
from workbench.ui.workspace import Job, Selection, Workspace

_SAVE_MILLISECONDS = 300
_SETTLE_SECONDS = 0.15  # The last session is drawn before the engine gets busy again.


class Commands:
    def __init__(self, workspace: Workspace, engine: EngineClient) -> None:
        self.workspace = workspace
        self.engine = engine
        self._unsaved: dict[str, str] = {}
        self._saving = QTimer(singleShot=True, interval=_SAVE_MILLISECONDS)
        self._saving.timeout.connect(self.save_drafts)
        self._ask_when_loaded = False
        engine.listen(self._on_event)
        workspace.selection_changed.connect(self._read_source)
        workspace.run_changed.connect(self._read_source)

    # Sessions

    async def begin(self, opening: "asyncio.Future[views.SessionView]") -> None:
        workspace = self.workspace
        session = await opening
        typed_meanwhile = workspace.prompt
        self._enter(session)
        if typed_meanwhile and self._ask_when_loaded:
            self.ask(typed_meanwhile)
        elif typed_meanwhile:
            workspace.replace_prompt(session.draft_prompt + typed_meanwhile)
            self.prompt_typed(workspace.prompt)
        await self.update_overview()
        await asyncio.sleep(_SETTLE_SECONDS)
        await self.update_overview("prepare")
        workspace.library_status.emit("")

    async def update_overview(self, request: str = "overview") -> None:
        self.workspace.overview = await self.engine.call(request)
        self.workspace.overview_changed.emit()

    def open_session(self, session: str | None) -> None:
        """None makes a new one."""

        async def switch() -> None:
            self.save_drafts()
            opened = await (self.engine.call("open_session", session) if session else self.engine.call("new_session"))
            self.save_drafts()
            self._enter(opened)
            await self.update_overview()

        self.engine.start(switch())

    def change_session(self, request: str, *arguments: Any) -> None:
        async def change(session: str) -> None:
            self._refresh(await self.engine.call(request, session, *arguments))
            await self.update_overview()

        if self.workspace.session:
            self.engine.start(change(self.workspace.session.id))

    def show_turn(self, turn: views.TurnView, then: Selection | None = None) -> None:
        workspace = self.workspace

        async def show(session: str) -> None:
            if not workspace.run or workspace.run.id != turn.run:
                self.save_drafts()
                view = await self.engine.call("show_run", session, turn.run)
                if not self._refresh(view):
                    return
                workspace.replace_code(view.draft_code, "chosen")
            workspace.select(then or Selection())

        if workspace.session and turn.has_code and not workspace.job:
            self.engine.start(show(workspace.session.id))

    def _enter(self, session: views.SessionView) -> None:
        workspace = self.workspace
        self._unsaved.clear()
        job = workspace.jobs.get(session.id)
        workspace.replace_prompt(session.draft_prompt)
        workspace.replace_code(job.code if job and job.code else session.draft_code, "opened")
        workspace.show_session(session)
        workspace.job_changed.emit()

    def _refresh(self, session: views.SessionView) -> bool:
        """Returns whether it is still the open one."""
        if is_open := self._is_open(session.id):
            self.workspace.show_session(session)
        return is_open

    def _is_open(self, session: str | None) -> bool:
        return self.workspace.session is not None and self.workspace.session.id == session

    # Drafts

    def prompt_typed(self, prompt: str) -> None:
        self.workspace.prompt = self._unsaved["prompt"] = prompt
        self._save_soon()

    def code_typed(self, code: str) -> None:
        self.workspace.code = self._unsaved["code"] = code
        self._save_soon()

    def _save_soon(self) -> None:
        # Not restarted by each key, or steady typing would never be saved.
        if not self._saving.isActive():
            self._saving.start()

    def save_drafts(self, *, closing: bool = False) -> None:
        session = self.workspace.session
        if self._unsaved and (session or closing):
            unsaved, self._unsaved = self._unsaved, {}
            self.engine.send("save_draft", session and session.id, unsaved.get("prompt"), unsaved.get("code"))

    # Research

    def ask(self, question: str | None = None) -> None:
        workspace = self.workspace
        if workspace.session is None:
            self._ask_when_loaded = True
        elif not workspace.job and (asked := (question or workspace.prompt).strip()):
            self._work(Job(asking=True), "ask", asked)

    def run(self, *, refresh: bool = False) -> None:
        if self.workspace.code.strip() and not self.workspace.job:
            self._work(Job(asking=False), "run", self.workspace.code, refresh)

    def write_answer(self, turn: views.TurnView) -> None:
        if not self.workspace.job:
            self._work(Job(asking=False), "write_answer", turn.run)

    def stop(self) -> None:
        if self.workspace.session and self.workspace.job:
            self.engine.send("stop", self.workspace.session.id)

    def _work(self, job: Job, request: str, *arguments: Any) -> None:
        workspace = self.workspace
        if workspace.session is None:
            return
        session, code_before = workspace.session.id, workspace.code
        if job.asking:  # A run carries its code, and need not wait for the draft to reach the disk.
            self.save_drafts()
        reply = self.engine.call(request, session, *arguments)
        workspace.jobs[session] = job

        async def finish() -> None:
            workspace.job_changed.emit()
            code = code_before
            try:
                view = await reply
                code = view.draft_code
                self._refresh(view)
            except WorkbenchError:
                self._refresh(await self.engine.call("session", session))
                raise
            finally:
                del workspace.jobs[session]
                if job.asking and self._is_open(session):
                    workspace.replace_code(code, "chosen")
                workspace.job_changed.emit()
            await self.update_overview()

        self.engine.start(finish())

    def _on_event(self, event: views.Event) -> None:
        workspace = self.workspace
        job, is_open = workspace.jobs.get(event.session or ""), self._is_open(event.session)
        match event:
            case views.StatusChanged(session=None):
                workspace.library_status.emit(event.text)
            case views.ConsentWanted():
                workspace.consent_wanted.emit(event.session, event.question)
            case views.LibraryWorking():
                workspace.library_working.emit(event)
            case views.StatusChanged() if job:
                job.status = event.text
                workspace.job_changed.emit()
            case views.CodeWritten() if job:
                job.code = event.code
                if is_open:
                    workspace.replace_code(event.code, "streaming")
            case views.RunChanged() if is_open:
                workspace.show_run(event.run)
            case views.TurnBegan() if is_open and workspace.session:
                # The question leaves the box only now that it is stored.
                if workspace.prompt.strip() == event.turn.prompt:
                    workspace.replace_prompt("")
                self.prompt_typed(workspace.prompt)
                turns = [*workspace.session.turns, event.turn]
                workspace.show_session(replace(workspace.session, turns=turns, run=None))
                self.engine.start(self.update_overview())

    def _read_source(self) -> None:
        workspace = self.workspace

        async def read(run: str, pick: views.Pick) -> None:
            source = await self.engine.call("source", run, pick)
            if workspace.run and (workspace.run.id, workspace.selection.pick) == (run, pick):
                workspace.show_source(source)

        if workspace.run and workspace.selection.pick:
            self.engine.start(read(workspace.run.id, workspace.selection.pick))
