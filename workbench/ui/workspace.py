"""What the window is showing, and the one selection that its panes share."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from workbench.app.views import Overview, Pick, RunView, SessionView, SourceView, StepView


@dataclass(frozen=True, slots=True)
class Selection:
    step: int | None = None
    only_lost: bool = False
    pick: Pick | None = None


@dataclass(slots=True)
class Job:
    """A question or a run that is under way in one session."""

    asking: bool
    status: str = "Starting"
    code: str | None = None


class Workspace(QObject):
    overview_changed = Signal()
    session_changed = Signal()
    run_changed = Signal()
    job_changed = Signal()
    selection_changed = Signal()
    source_changed = Signal()
    prompt_replaced = Signal(str)
    code_replaced = Signal(str, str)  # The code, and why: "opened", "streaming" or "chosen".
    line_wanted = Signal(int)
    told = Signal(str, bool)  # A message, and whether it is a problem.
    library_status = Signal(str)
    library_working = Signal(object)
    consent_wanted = Signal(str, str)  # The session, and the question.
    copy_wanted = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.overview = Overview()
        self.session: SessionView | None = None
        self.run: RunView | None = None
        self.jobs: dict[str, Job] = {}
        self.selection = Selection()
        self.source: SourceView | None = None
        self.prompt = ""
        self.code = ""

    @property
    def job(self) -> Job | None:
        return self.jobs.get(self.session.id) if self.session else None

    @property
    def step(self) -> StepView | None:
        number = self.selection.step
        return self.run.steps[number] if self.run and number is not None and number < len(self.run.steps) else None

    def select(self, selection: Selection) -> None:
        if selection != self.selection:
            self.selection = selection
            if selection.pick is None:
                self.show_source(None)
            self.selection_changed.emit()

    def show_source(self, source: SourceView | None) -> None:
        if source != self.source:
            self.source = source
            self.source_changed.emit()

    def show_run(self, run: RunView | None) -> None:
        if run == self.run:
            return
        # Sources and steps are numbered within one run, and steps are renumbered as it ends.
        same_numbers = run and self.run and run.id == self.run.id and len(run.steps) == len(self.run.steps)
        same_sources = run and self.run and run.id == self.run.id
        self.run = run
        if not same_numbers:
            self.select(Selection(pick=self.selection.pick if same_sources else None))
        self.run_changed.emit()

    def show_session(self, session: SessionView) -> None:
        self.session = session
        self.show_run(session.run)
        self.session_changed.emit()

    def replace_prompt(self, prompt: str) -> None:
        self.prompt = prompt
        self.prompt_replaced.emit(prompt)

    def replace_code(self, code: str, why: str) -> None:
        self.code = code
        self.code_replaced.emit(code, why)
