"""The lists at the side: sessions, and the session's files."""

from collections.abc import Callable

from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QBoxLayout, QDockWidget, QListWidget, QListWidgetItem, QSizePolicy

from workbench.ui.commands import Commands
from workbench.ui.widgets import HEADER_HEIGHT, action_button, frame, label, row, tooltip

KEY = Qt.ItemDataRole.UserRole
_SESSIONS_LISTED = 500


class DockList(QListWidget):
    def __init__(self, dock: QDockWidget, commands: Commands, *actions: QAction) -> None:
        super().__init__()
        self._commands, self._workspace = commands, commands.workspace
        self.setAccessibleName(dock.windowTitle())
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        *others, add = actions
        buttons = [*(action_button(other, "…", "quiet") for other in others), action_button(add, "+", "quiet")]
        title = row(label(dock.windowTitle(), "dockHeading"), None, *buttons, margins=(13, 7), gap=0)
        contents = dock.widget().layout()
        assert isinstance(contents, QBoxLayout)
        self._contents = contents
        contents.addWidget(bar := frame("", title))
        contents.addWidget(self, 1)
        bar.setFixedHeight(HEADER_HEIGHT)

    def _add(self, text: str, key: str, hint: str) -> QListWidgetItem:
        item = QListWidgetItem(text, self)
        item.setData(KEY, key)
        item.setToolTip(tooltip(hint))
        return item

    def _say(self, text: str) -> None:
        QListWidgetItem(text, self).setFlags(Qt.ItemFlag.NoItemFlags)

    def _on_choice(self, action: Callable[[str], object]) -> None:
        def choose(item: QListWidgetItem | None) -> None:
            if item and item.data(KEY):
                action(item.data(KEY))

        self.itemClicked.connect(choose)
        enter = QAction(self)
        enter.setShortcut(Qt.Key.Key_Return)
        enter.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        enter.triggered.connect(lambda: choose(self.currentItem()))
        self.addAction(enter)


class SessionsList(DockList):
    def __init__(self, dock: QDockWidget, commands: Commands, actions: dict[str, QAction]) -> None:
        super().__init__(dock, commands, actions["new"])
        self._shown: object = None
        self._on_choice(commands.open_session)
        self._workspace.overview_changed.connect(self._refresh)
        self._workspace.session_changed.connect(self._refresh)

    def _refresh(self) -> None:
        workspace = self._workspace
        names = [
            (session, name or "New session") for session, name, _ in workspace.overview.sessions[:_SESSIONS_LISTED]
        ]
        if names != self._shown:
            self._shown = names
            self.clear()
            for session, name in names:
                self._add(name, session, name)
        sessions = [session for session, _ in names]
        if workspace.session and workspace.session.id in sessions:
            self.setCurrentRow(sessions.index(workspace.session.id))


class FilesList(DockList):
    def __init__(
        self, dock: QDockWidget, commands: Commands, actions: dict[str, QAction], view_file: Callable[[str], object]
    ) -> None:
        super().__init__(dock, commands, actions["attach"])
        self._on_choice(view_file)
        self._workspace.session_changed.connect(self._refresh)

    def _refresh(self) -> None:
        self.clear()
        for name, size in self._workspace.session.files.items() if self._workspace.session else ():
            self._add(name, name, f"{name}, {QLocale().formattedDataSize(size, 1)}. Click to view or save.")
        if not self.count():
            self._say("None in this session")
