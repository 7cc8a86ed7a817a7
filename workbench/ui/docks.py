"""The lists at the side: sessions, the session's files, and the library."""

from collections.abc import Callable

from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDockWidget, QListWidget, QListWidgetItem, QSizePolicy

from workbench.evidence.run import counted
from workbench.ui.commands import Commands
from workbench.ui.widgets import HEADER_HEIGHT, action_button, frame, label, row, tooltip

_KEY = Qt.ItemDataRole.UserRole
_SESSIONS_LISTED = 500


class _DockList(QListWidget):
    def __init__(self, dock: QDockWidget, commands: Commands, add: QAction) -> None:
        super().__init__()
        self._commands, self._workspace = commands, commands.workspace
        self.setAccessibleName(dock.windowTitle())
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        title = row(label(dock.windowTitle(), "dockHeading"), None, action_button(add, "+", "quiet"), margins=(13, 7))
        contents = dock.widget().layout()
        assert contents
        contents.addWidget(bar := frame("", title))
        contents.addWidget(self)
        bar.setFixedHeight(HEADER_HEIGHT)

    def _add(self, text: str, key: str, hint: str) -> QListWidgetItem:
        item = QListWidgetItem(text, self)
        item.setData(_KEY, key)
        item.setToolTip(tooltip(hint))
        return item

    def _say_empty(self, text: str) -> None:
        if not self.count():
            item = QListWidgetItem(text, self)
            item.setFlags(Qt.ItemFlag.NoItemFlags)

    def _on_choice(self, action: Callable[[str], object]) -> None:
        def choose(item: QListWidgetItem | None) -> None:
            if item and item.data(_KEY):
                action(item.data(_KEY))

        self.itemClicked.connect(choose)
        enter = QAction(self)
        enter.setShortcut(Qt.Key.Key_Return)
        enter.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        enter.triggered.connect(lambda: choose(self.currentItem()))
        self.addAction(enter)


class SessionsList(_DockList):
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


class FilesList(_DockList):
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
        self._say_empty("None in this session")


class LibraryList(_DockList):
    def __init__(self, dock: QDockWidget, commands: Commands, actions: dict[str, QAction]) -> None:
        super().__init__(dock, commands, actions["add_folder"])
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        # Queued, because the list is rebuilt in answer, and the item is still in use here.
        self.itemChanged.connect(self._choose, Qt.ConnectionType.QueuedConnection)
        self._workspace.overview_changed.connect(self._refresh)
        self._workspace.session_changed.connect(self._refresh)

    def _refresh(self) -> None:
        given = self._workspace.session.collections if self._workspace.session else []
        self.blockSignals(True)
        self.clear()
        for name, size in self._workspace.overview.collections.items():
            hint = f"{counted(size, 'document')}. This session reaches the ticked collections."
            item = self._add(f"{name}  ({size:,})", name, hint)
            item.setCheckState(Qt.CheckState.Checked if name in given or not given else Qt.CheckState.Unchecked)
        self._say_empty("No collections yet")
        self.blockSignals(False)

    def _choose(self) -> None:
        items = [self.item(n) for n in range(self.count())]
        ticked = [item.data(_KEY) for item in items if item.checkState() == Qt.CheckState.Checked]
        if ticked:
            self._commands.change_session("choose_collections", [] if len(ticked) == len(items) else ticked)
        else:
            self._workspace.told.emit("A session needs a collection to search. Tick another one first.", False)
            self._refresh()
