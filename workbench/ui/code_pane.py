"""The pipeline: its editor, Run and Stop, its error and its output."""

import asyncio
import datetime

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QTextCursor
from PySide6.QtWidgets import QFrame, QMenu, QPlainTextEdit, QProgressBar, QSplitter

from workbench.app.views import StepView
from workbench.ui import step_words
from workbench.ui.commands import Commands
from workbench.ui.editor import Editor, GutterMark
from workbench.ui.highlighter import Highlighter, load_lexer
from workbench.ui.line_map import line_map
from workbench.ui.theme import Theme, code_font, small_font
from workbench.ui.widgets import OneLine, action_button, button, column, frame, header, label, row
from workbench.ui.workspace import Selection

_PLACEHOLDER = (
    'The pipeline appears here.\n\nOr write one, and press Ctrl+Enter:\n\nshow(search("context manager", k=5))'
)
_VERSIONS_LISTED = 30
_MAKING_NEW = ("search", "links", "parse", "extract")


class CodePane(QFrame):
    def __init__(self, commands: Commands, theme: Theme, actions: dict[str, QAction]) -> None:
        super().__init__()
        self.setObjectName("pane")
        self._commands, self._workspace, self._theme = commands, commands.workspace, theme
        self._replacing = False
        self._streaming = False
        self._lines: dict[int, int] = {}
        self._highlighter: Highlighter | None = None

        self.editor = Editor(theme)
        self.editor.setPlaceholderText(_PLACEHOLDER)
        self.credit = OneLine("muted")
        self._history = button("History", "quiet", lambda: commands.engine.start(self._show_history()))
        self._history.setToolTip("Every version of this session's code")
        self.run_button = action_button(actions["run"], "▶  Run", "primary")
        self.stop_button = action_button(actions["stop"], "■  Stop")
        self._progress = QProgressBar(textVisible=False, maximum=1)
        self._progress.setFixedHeight(2)
        self.problem = label(name="problem", wrap=True)
        self.raise_limit = action_button(actions["budget"], "Raise the limit…")
        self._problem_holder = frame("", column(self.problem, row(self.raise_limit, None), margins=(10, 8), gap=6))
        self.output = QPlainTextEdit(readOnly=True)
        self.output.setObjectName("output")
        self.output.setFont(code_font(smaller_by=0.5))
        self.output.setAccessibleName("Output")
        self.output.document().setDocumentMargin(10)
        self.cost = OneLine("muted")
        self.cost.setFont(small_font())
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        splitter.addWidget(frame("", column(self.editor, self._problem_holder)))
        splitter.addWidget(self.output)
        splitter.setSizes([700, 180])
        top = header(label("Code", "heading"), self.credit, self._history, self.stop_button, self.run_button)
        footer = frame("footer", row(self.cost, margins=(12, 7)))
        layout = column(top, self._progress, splitter, footer)
        layout.setStretchFactor(splitter, 1)
        self.setLayout(layout)

        workspace = self._workspace
        self.editor.document().contentsChange.connect(self._typed)
        self.editor.cursor_placed.connect(self._select_step_at_cursor)
        workspace.code_replaced.connect(self._replace)
        workspace.run_changed.connect(self._show_run)
        workspace.job_changed.connect(self._show_job)
        workspace.selection_changed.connect(self._follow_selection)
        workspace.source_changed.connect(self._follow_selection)
        workspace.line_wanted.connect(self._go_to_line)
        self._show_run()
        self._show_job()

    async def load_colours(self) -> None:
        await asyncio.to_thread(load_lexer)
        self._highlighter = Highlighter(self.editor.document(), self._theme)

    def _typed(self) -> None:
        if not self._replacing and (code := self.editor.code()) != self._workspace.code:
            self._commands.code_typed(code)
            self._place_marks()

    def _replace(self, code: str, why: str) -> None:
        self._replacing = True
        if why == "opened":
            self.editor.setPlainText(code)
        else:
            # All that the model writes for one question is undone in one step.
            self.editor.replace_all(code, join_last_edit=self._streaming)
        self._streaming = why == "streaming"
        if self._streaming:
            self.editor.moveCursor(QTextCursor.MoveOperation.End)
        self._replacing = False
        self._place_marks()

    def _show_job(self) -> None:
        job = self._workspace.job
        self.editor.setReadOnly(self._workspace.session is None or bool(job and job.asking))
        self._progress.setMaximum(0 if job else 1)
        self.run_button.setVisible(job is None)
        self.stop_button.setVisible(job is not None)
        self._history.setEnabled(job is None and self._workspace.session is not None)
        self._place_marks()

    def _show_run(self) -> None:
        run = self._workspace.run
        self.problem.setText(str(run.error) if run and run.error else "")
        self.raise_limit.setVisible(bool(run and run.ran_out))
        self._problem_holder.setVisible(bool(run and run.error))
        if (output := run.output if run else "") != self.output.toPlainText():
            self.output.setPlainText(output)
        self.output.setVisible(bool(output))
        if run:
            took = f"{run.seconds * 1000:.0f} ms" if run.seconds < 1 else f"{run.seconds:.1f} s"
            verb = {"running": "Running for", "ok": "Ran in", "error": "Failed after", "stopped": "Stopped after"}
            self.cost.say(f"{verb[run.status]} {took} · {run.usage}")
        else:
            self.cost.say("")
        self._place_marks()
        failed = self.editor.failed_line
        if failed and not self._streaming and failed != self.editor.textCursor().blockNumber() + 1:
            self.editor.go_to_line(failed)

    def _place_marks(self) -> None:
        workspace, editor = self._workspace, self.editor
        run, job = workspace.run, workspace.job
        edited = run is not None and run.code != workspace.code
        self._lines = line_map(run.code, workspace.code) if run and not (edited and self._streaming) else {}
        by_line: dict[int, list[StepView]] = {}
        for step in run.steps if run else ():
            if step.line in self._lines:
                by_line.setdefault(self._lines[step.line], []).append(step)
        editor.marks = {line: _mark(steps) for line, steps in by_line.items()}
        editor.marks_are_stale = edited
        editor.failed_line = None
        if run and run.error and self._lines:
            lines = self._lines if run.failed_code is None else line_map(run.failed_code, workspace.code)
            editor.failed_line = lines.get(run.error.line or 0)
        if job and job.asking:
            self.credit.say(f"{job.status}…")
        elif run and run.failed_code is not None:
            self.credit.say("The evidence is from an earlier run")
        else:
            self.credit.say("Edited since the last run" if edited else run.credit if run else "")
        self._light_lines()

    def _light_lines(self) -> None:
        source, step = self._workspace.source, self._workspace.step
        lines = [source.line] if source else range(step.line, max(step.line, step.position[1]) + 1) if step else []
        self.editor.lit_lines = {self._lines[line] for line in lines if line in self._lines}
        self.editor.repaint_marks()

    def _follow_selection(self) -> None:
        self._light_lines()
        if self.editor.lit_lines and not self.editor.hasFocus():
            self.editor.go_to_line(min(self.editor.lit_lines))

    def _go_to_line(self, line: int) -> None:
        if line in self._lines and self._lines[line] != self.editor.textCursor().blockNumber() + 1:
            self.editor.go_to_line(self._lines[line])

    def _select_step_at_cursor(self) -> None:
        run, cursor = self._workspace.run, self.editor.textCursor()
        line = next((ran for ran, now in self._lines.items() if now == cursor.blockNumber() + 1), 0)
        steps = [s for s in run.steps if s.line <= line <= max(s.line, s.position[1])] if run else []
        # In a chain, the call that the cursor is in is the first that ends after it.
        ahead = [s for s in steps if (s.position[1], s.position[2]) >= (line, cursor.positionInBlock())]
        chosen = min(ahead, key=lambda s: (s.line != line, s.position[1:])) if ahead else steps[-1] if steps else None
        self._workspace.select(Selection(step=chosen.number if chosen else None))

    async def _show_history(self) -> None:
        workspace = self._workspace
        if workspace.session is None:
            return
        self._commands.save_drafts()
        versions = await self._commands.engine.call("versions", workspace.session.id)
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for number, (created, credit, code) in reversed(list(enumerate(versions, 1))[-_VERSIONS_LISTED:]):
            when = datetime.datetime.fromtimestamp(created).strftime("%d %b %H:%M")
            action = menu.addAction(f"{number}.  {when}  ·  {credit.replace('&', '&&')}")
            action.setCheckable(True)
            action.setChecked(code == workspace.code)
            action.triggered.connect(lambda _=False, code=code: self.editor.replace_all(code))
        if not versions:
            menu.addAction("No versions yet").setEnabled(False)
        menu.popup(self._history.mapToGlobal(self._history.rect().bottomLeft()))


def _mark(steps: list[StepView]) -> GutterMark:
    """What the line lost, if it only passes things on; else what it gave."""
    detail, last = "\n\n".join(map(step_words.describe, steps)), steps[-1]
    makes_new = any(not (step.taken or step.sources_in) or step.operation in _MAKING_NEW for step in steps)
    lost = sum(step_words.loss(step) for step in steps if step.unit == last.unit)
    if lost and not makes_new:
        return GutterMark(f"−{step_words.short(lost)}", "dropped", detail)
    return GutterMark(step_words.short(last.passed), "kept" if last.operation == "show" else "accent", detail)
