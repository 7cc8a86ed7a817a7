"""Assembles the panes."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter, QTableView

from workbench import paths
from workbench.app.engine_link import EngineLink
from workbench.ui.actions import THEMES, build_menus
from workbench.ui.code_pane import CodePane
from workbench.ui.commands import Commands
from workbench.ui.dialogs import Dialogs
from workbench.ui.docks import FilesDock, LibraryDock, SessionsDock
from workbench.ui.engine_client import EngineClient
from workbench.ui.evidence_pane import EvidencePane
from workbench.ui.prompt_pane import PromptPane
from workbench.ui.theme import Theme, small_font
from workbench.ui.widgets import action_button, button, column, frame, label, restyle, row
from workbench.ui.workspace import Selection, Workspace

_ROOM_FOR_SIDEBAR = 1300


class Window(QMainWindow):
    def __init__(self, link: EngineLink, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__()
        self.workspace = workspace = Workspace()
        self.engine = EngineClient(link, loop, lambda problem: workspace.told.emit(problem, True))
        opening = self.engine.call("open_session", None)
        self._remembered = QSettings(str(paths.home() / "window.ini"), QSettings.Format.IniFormat)
        self.theme = theme = Theme(str(self._remembered.value("theme", "system")))
        self.commands = commands = Commands(workspace, self.engine)
        self.dialogs = Dialogs(self, commands, theme)
        self.named_actions = actions = build_menus(self)

        self.prompt = PromptPane(commands, theme, actions)
        self.code = CodePane(commands, theme, actions)
        self.evidence = EvidencePane(commands, theme, actions)
        self._panes = QSplitter(childrenCollapsible=False, handleWidth=1)
        for pane in (self.prompt, self.code, self.evidence):
            pane.setMinimumWidth(260)
            self._panes.addWidget(pane)
        self.message = label(wrap=True)
        self._banner = frame("banner", row(self.message, margins=(14, 5)))
        self._banner.layout().addWidget(button("Dismiss", "quiet", self._banner.hide))  # type: ignore[union-attr]
        self.message.setSizePolicy(
            self._panes.sizePolicy().horizontalPolicy(), self.message.sizePolicy().verticalPolicy()
        )
        self._banner.hide()
        centre = column(self._banner, self._panes)
        centre.setStretchFactor(self._panes, 1)
        self.setCentralWidget(frame("", centre))
        self.sessions = SessionsDock(commands, actions)
        self.files = FilesDock(commands, actions, self.dialogs.view_file)
        self.library = LibraryDock(commands, actions)
        self._docks = [self.sessions, self.files, self.library]
        for dock in self._docks:
            self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, dock)
        self._model = action_button(actions["settings"], "", "quiet")
        self._model.setFont(small_font())
        self.statusBar().addPermanentWidget(self._model)
        self.statusBar().setSizeGripEnabled(False)

        self._connect_actions()
        workspace.told.connect(self._tell)
        workspace.library_status.connect(self.statusBar().showMessage)
        for signal in (
            workspace.session_changed,
            workspace.run_changed,
            workspace.job_changed,
            workspace.overview_changed,
        ):
            signal.connect(self._refresh)
        self._restore_layout()
        self._refresh()
        self.prompt.box.setFocus()
        self.engine.start(commands.begin(opening))
        self.engine.start(self._finish_dressing(opening))

    async def _finish_dressing(self, opening: "asyncio.Future[Any]") -> None:
        """What can wait until the last session is showing."""
        await asyncio.wait([opening])
        self.setWindowIcon(QIcon(str(paths.resource("icons/app.svg"))))
        await self.code.load_colours()

    def _connect_actions(self) -> None:
        commands, dialogs, table = self.commands, self.dialogs, self.evidence.table
        handlers: dict[str, Callable[[], object]] = {
            "new": lambda: (commands.open_session(None), self.prompt.box.setFocus()),  # type: ignore[func-returns-value]
            "rename": dialogs.rename,
            "add_folder": partial(dialogs.add_documents, folder=True),
            "add_files": partial(dialogs.add_documents, folder=False),
            "attach": dialogs.attach,
            "export": dialogs.export,
            "settings": dialogs.settings,
            "quit": self.close,
            "run": commands.run,
            "refresh": partial(commands.run, refresh=True),
            "stop": commands.stop,
            "to_prompt": self.prompt.box.setFocus,
            "to_code": self.code.editor.setFocus,
            "to_graph": self.evidence.graph.setFocus,
            "to_table": table.view.setFocus,
            "filter": table.words.setFocus,
            "deselect": partial(self.workspace.select, Selection()),
            "sidebar": lambda: self._show_sidebar(self.sessions.isHidden()),
            "guide": dialogs.guide,
            **{name: partial(_edit_focused, name) for name in ("undo", "redo", "cut", "copy", "paste")},
            **{name: partial(self.theme.choose, name) for name in THEMES},
        }
        for name, action in self.named_actions.items():
            action.triggered.connect(lambda _=False, handler=handlers[name]: handler())
        self.named_actions[self.theme.choice if self.theme.choice in THEMES else "system"].setChecked(True)

    def _show_sidebar(self, shown: bool) -> None:
        for dock in self._docks:
            dock.setVisible(shown)

    def _tell(self, text: str, is_problem: bool) -> None:
        self.message.setText(text)
        restyle(self._banner, "problem", is_problem)
        self._banner.show()

    def _refresh(self) -> None:
        workspace, actions = self.workspace, self.named_actions
        session, job, model = workspace.session, workspace.job, workspace.overview.model
        self.setWindowTitle(f"{session.name} – Search Workbench" if session and session.name else "Search Workbench")
        self._model.setText(f"Model: {model.replace('&', '&&')}" if model else "No model chosen")
        for name in ("run", "refresh", "attach"):
            actions[name].setEnabled(session is not None and job is None)
        actions["stop"].setEnabled(job is not None)
        actions["export"].setEnabled(workspace.run is not None and job is None)
        if job:
            self._banner.hide()

    def _restore_layout(self) -> None:
        remembered: Any = self._remembered
        if remembered.contains("geometry"):
            self.restoreGeometry(remembered.value("geometry"))
            self.restoreState(remembered.value("docks"))
            self._panes.restoreState(remembered.value("panes"))
            self.evidence.splitter.restoreState(remembered.value("evidence"))
            return
        room = self.screen().availableGeometry()
        self.resize(min(1720, room.width()), min(1000, room.height() - 30))
        self.resizeDocks(list(self._docks), [190] * 3, Qt.Orientation.Horizontal)
        self.resizeDocks(list(self._docks), [500, 180, 180], Qt.Orientation.Vertical)
        self._panes.setSizes([330, 480, 690])
        self._show_sidebar(room.width() >= _ROOM_FOR_SIDEBAR)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.commands.save_drafts(closing=True)
        for name, value in {
            "theme": self.theme.choice,
            "geometry": self.saveGeometry(),
            "docks": self.saveState(),
            "panes": self._panes.saveState(),
            "evidence": self.evidence.splitter.saveState(),
        }.items():
            self._remembered.setValue(name, value)
        self._remembered.sync()
        self.engine.close()
        event.accept()


def _edit_focused(name: str) -> None:
    focused = QApplication.focusWidget()
    if isinstance(focused, QTableView) and name == "copy":
        QApplication.clipboard().setText(str(focused.currentIndex().data() or ""))
    elif edit := getattr(focused, name, None):
        edit()
