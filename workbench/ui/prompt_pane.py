"""The exchange: each question, its answer and its cost."""

import functools

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeyEvent, QMouseEvent, QTextCursor
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from workbench.ui.commands import Commands
from workbench.ui.composer import Composer
from workbench.ui.theme import Theme
from workbench.ui.turn_card import TurnCard
from workbench.ui.widgets import column, frame, header, label

_INTRODUCTION = (
    "Your question becomes a short Python pipeline. It runs in a sandbox, and you see which sources it kept or "
    "dropped, why, and at which line."
)


class _Example(QFrame):
    def __init__(self, question: str, commands: Commands) -> None:
        super().__init__()
        self._ask = functools.partial(commands.ask, question)
        self.setObjectName("example")
        self.setAccessibleName(question)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        text = label(question, wrap=True)
        text.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setLayout(column(text, margins=(11, 9)))

    def mouseReleaseEvent(self, _: QMouseEvent) -> None:
        self._ask()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Space):
            self._ask()
        else:
            super().keyPressEvent(event)


class PromptPane(QFrame):
    def __init__(self, commands: Commands, theme: Theme, actions: dict[str, QAction], composer: Composer) -> None:
        super().__init__()
        self.setObjectName("pane")
        self._commands, self._workspace, self._theme = commands, commands.workspace, theme
        self.cards: dict[int, TurnCard] = {}
        self.examples: list[_Example] = []
        self._replacing = False

        self._examples_heading = label("Try one on Python's own documentation:", "muted", wrap=True)
        self._no_model = label(name="muted", wrap=True, rich=True)
        self._no_model.linkActivated.connect(lambda _: actions["settings"].trigger())
        self._no_web = label(name="muted", wrap=True, rich=True)
        self._no_web.linkActivated.connect(lambda _: actions["services"].trigger())
        self._example_list = column(gap=8)
        self._welcome = QWidget()
        introduction = (
            label("What do you want to find out?", "welcome", wrap=True),
            label(_INTRODUCTION, "muted", wrap=True),
        )
        self._welcome.setLayout(
            column(
                *introduction,
                self._examples_heading,
                self._example_list,
                self._no_model,
                self._no_web,
                margins=(0, 10),
                gap=14,
            )
        )
        self._turns = column(gap=24)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setWidget(frame("transcript", column(self._welcome, self._turns, None, margins=(14, 14))))
        self._scroll.verticalScrollBar().rangeChanged.connect(self._follow_last_turn)
        self._following = True

        self.setLayout(column(header(label("Prompt", "heading"), None), self._scroll))

        self._composer, self.box = composer, composer.box
        composer.stop.clicked.connect(commands.stop)
        self.box.submitted.connect(commands.ask)
        self.box.textChanged.connect(self._typed)
        if self.box.toPlainText():
            self._typed()
        if self.box.was_submitted:
            commands.ask()
        workspace = self._workspace
        workspace.prompt_replaced.connect(self._replace_prompt)
        workspace.overview_changed.connect(self._show_examples)
        for signal in (workspace.session_changed, workspace.job_changed, workspace.source_changed, theme.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _typed(self) -> None:
        if not self._replacing:
            self._commands.prompt_typed(self.box.toPlainText())

    def _replace_prompt(self, prompt: str) -> None:
        self._replacing = True
        self.box.setPlainText(prompt)
        self.box.moveCursor(QTextCursor.MoveOperation.End)
        self._replacing = False

    def _show_examples(self) -> None:
        if not self.examples:
            self.examples = [_Example(question, self._commands) for question in self._workspace.overview.examples]
            for example in self.examples:
                self._example_list.addWidget(example)
        self._refresh()

    def _follow_last_turn(self) -> None:
        """Keeps the start of the newest turn in view as its answer comes in, until the user selects something."""
        if self._following and self.cards and not self._workspace.selection.pick:
            self._scroll.verticalScrollBar().setValue(list(self.cards.values())[-1].y() - 14)

    def _refresh(self) -> None:
        workspace, overview = self._workspace, self._workspace.overview
        turns = workspace.session.turns if workspace.session else []
        for gone in self.cards.keys() - {turn.id for turn in turns}:
            self.cards[gone].hide()
            self.cards.pop(gone).deleteLater()
        job = workspace.job
        asked = turns[-1].id if turns and (turns[-1].run is None or not workspace.run) else None
        working = (asked if job.asking else workspace.run and workspace.run.turn) if job else None
        for turn in turns:
            if turn.id not in self.cards:
                self.cards[turn.id] = TurnCard(turn, self._commands, self._theme)
                self._turns.addWidget(self.cards[turn.id])
            self.cards[turn.id].refresh(turn, working_on_it=turn.id == working)
        self._following = not turns or not workspace.run or workspace.run.turn == turns[-1].id or not turns[-1].has_code

        self._welcome.setVisible(workspace.session is not None and not turns)
        self._examples_heading.setVisible(bool(self.examples))
        self._no_model.setVisible(overview.model is None)
        self._no_model.setText(
            "No model is chosen, so the pipeline comes from a template and the answer is made of quoted passages. "
            f'<a href="settings" style="color: {self._theme["accent"]}">Choose a model</a>'
        )
        self._no_web.setVisible(not overview.services)
        self._no_web.setText(
            "Only your own collections are searched. "
            f'<a href="services" style="color: {self._theme["accent"]}">Search the web too</a>, with or without a key.'
        )
        given = workspace.session.collections if workspace.session else []
        places = given or overview.services or list(overview.collections)
        self._composer.scope.say(
            f"{'With' if places is overview.services else 'In'} {', '.join(places)}" if places else ""
        )
        self._composer.stop.setVisible(job is not None)
        self._composer.ask.setVisible(job is None)
