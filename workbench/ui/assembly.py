"""Puts the panes into the window, and connects the actions to what they do."""

import asyncio
import gc
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QSizePolicy, QTableView

from workbench import paths
from workbench.app.engine_link import EngineLink
from workbench.ui.actions import THEMES, fill_menus
from workbench.ui.commands import Commands
from workbench.ui.dialogs import Dialogs
from workbench.ui.docks import FilesList, SessionsList
from workbench.ui.engine_client import EngineClient
from workbench.ui.library_commands import LibraryCommands
from workbench.ui.library_dock import LibraryList
from workbench.ui.meter import Meter
from workbench.ui.prompt_pane import PromptPane
from workbench.ui.theme import small_font
from workbench.ui.widgets import action_button, button, frame, label, restyle, row
from workbench.ui.window import Window
from workbench.ui.workspace import Selection, Workspace


class Assembly:
    def __init__(self, window: Window, link: EngineLink, loop: asyncio.AbstractEventLoop) -> None:
        self.window = window
        self.workspace = workspace = Workspace()
        self.engine = EngineClient(link, loop, lambda problem: workspace.told.emit(problem, True))
        opening = self.engine.call("open_session", None)
        self.commands = commands = Commands(workspace, self.engine)
        self.dialogs = Dialogs(window, commands, window.theme)
        self.actions = fill_menus(window, window.menus)
        self.prompt = PromptPane(commands, window.theme, self.actions, window.composer)
        window.prompt_room.takeAt(0)
        window.prompt_room.insertWidget(0, self.prompt, 1)
        window.closing.connect(self.close)
        self.complete = asyncio.Event()
        self.engine.start(self._complete(opening))

    def close(self) -> None:
        self.commands.save_drafts(closing=True)
        self.engine.close()

    async def _complete(self, opening: "asyncio.Future[Any]") -> None:
        """In pieces, so that keys are taken in between."""
        for piece in (self._add_lists, self._add_code, self._add_evidence, self._add_messages, self._connect_actions):
            await asyncio.sleep(0.002)
            piece()
        self.complete.set()
        self.engine.start(self.commands.begin(opening))
        await asyncio.wait([opening])
        await asyncio.sleep(0.15)
        self.window.setWindowIcon(QIcon(str(paths.resource("icons/app.svg"))))
        gc.freeze()
        gc.enable()
        await self.code.load_colours()

    def _add_lists(self) -> None:
        docks = self.window.docks
        self.sessions = SessionsList(docks["Sessions"], self.commands, self.actions)
        self.files = FilesList(docks["Files"], self.commands, self.actions, self.dialogs.view_file)
        self.library_commands = LibraryCommands(self.window, self.commands, self.dialogs)
        self.library = LibraryList(docks["Library"], self.commands, self.library_commands, self.actions)

    def _add_code(self) -> None:
        from workbench.ui.code_pane import CodePane

        self.code = CodePane(self.commands, self.window.theme, self.actions)
        self.window.code_room.addWidget(self.code)

    def _add_evidence(self) -> None:
        from workbench.ui.evidence_pane import EvidencePane

        self.evidence = EvidencePane(self.commands, self.window.theme, self.actions)
        self.window.evidence_room.addWidget(self.evidence)
        self.window.remember("evidence", self.evidence.splitter)

    def _add_messages(self) -> None:
        window, workspace = self.window, self.workspace
        self.message = label(wrap=True)
        self.message.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        dismiss = button("Dismiss", "quiet", lambda: self._banner.hide())
        self._banner = frame("banner", row(self.message, dismiss, margins=(14, 5)))
        self._banner.hide()
        window.centre.insertWidget(0, self._banner)
        self._model = action_button(self.actions["settings"], "", "quiet")
        self._model.setFont(small_font())
        self._services = action_button(self.actions["services"], "", "quiet")
        self._services.setFont(small_font())
        self.meter = Meter(workspace, self.actions["budget"])
        for widget in (self.meter, self._services, self._model):
            window.statusBar().addPermanentWidget(widget)
        workspace.told.connect(self._tell)
        workspace.consent_wanted.connect(self.dialogs.ask_consent)
        workspace.copy_wanted.connect(self.dialogs.supply_copy)
        workspace.library_status.connect(window.statusBar().showMessage)
        for signal in (
            workspace.session_changed,
            workspace.run_changed,
            workspace.job_changed,
            workspace.overview_changed,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def _connect_actions(self) -> None:
        window, commands, dialogs, table = self.window, self.commands, self.dialogs, self.evidence.table
        library = self.library_commands
        handlers: dict[str, Callable[[], object]] = {
            "new": partial(commands.open_session, None),
            "rename": dialogs.rename,
            "add_folder": partial(library.pick, folder=True),
            "add_files": partial(library.pick, folder=False),
            "collection": lambda: library.show(self.library.current),
            "refresh_collection": lambda: library.refresh(self.library.current),
            "remove_collection": lambda: library.remove(self.library.current),
            "services": dialogs.services,
            "budget": dialogs.budget,
            "search_models": library.choose_models,
            "attach": dialogs.attach,
            "export": dialogs.export,
            "settings": dialogs.settings,
            "quit": window.close,
            "run": commands.run,
            "refresh": partial(commands.run, refresh=True),
            "stop": commands.stop,
            "to_prompt": window.composer.box.setFocus,
            "to_code": self.code.editor.setFocus,
            "to_graph": self.evidence.graph.setFocus,
            "to_table": table.view.setFocus,
            "filter": table.words.setFocus,
            "deselect": partial(self.workspace.select, Selection()),
            "sidebar": lambda: window.show_sidebar(window.docks["Sessions"].isHidden()),
            "guide": dialogs.guide,
            **{name: partial(_edit_focused, name) for name in ("undo", "redo", "cut", "copy", "paste")},
            **{name: partial(window.theme.choose, name) for name in THEMES},
        }
        for name, action in self.actions.items():
            action.triggered.connect(lambda _=False, handler=handlers[name]: handler())
        self.actions["new"].triggered.connect(self.actions["to_prompt"].trigger)
        self.actions[window.theme.choice if window.theme.choice in THEMES else "system"].setChecked(True)

    def _tell(self, text: str, is_problem: bool) -> None:
        self.message.setText(text)
        restyle(self._banner, "problem", is_problem)
        self._banner.show()

    def _refresh(self) -> None:
        workspace, actions = self.workspace, self.actions
        session, job, model = workspace.session, workspace.job, workspace.overview.model
        self.window.setWindowTitle(
            f"{session.name} – Search Workbench" if session and session.name else "Search Workbench"
        )
        self._model.setText(f"Model: {model.replace('&', '&&')}" if model else "No model chosen")
        services = ", ".join(workspace.overview.services).replace("&", "&&")
        self._services.setText(f"Search: {services}" if services else "No web search chosen")
        for name in ("run", "refresh", "attach"):
            actions[name].setEnabled(session is not None and job is None)
        actions["stop"].setEnabled(job is not None)
        actions["export"].setEnabled(workspace.run is not None and job is None)
        if job:
            self._banner.hide()


def _edit_focused(name: str) -> None:
    focused = QApplication.focusWidget()
    if isinstance(focused, QTableView) and name == "copy":
        QApplication.clipboard().setText(str(focused.currentIndex().data() or ""))
    elif edit := getattr(focused, name, None):
        edit()
