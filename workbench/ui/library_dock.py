"""The Library dock: the collections, which of them the session reaches, and the work under way. It takes drops."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QDropEvent
from PySide6.QtWidgets import QDockWidget, QProgressBar

from workbench.app.views import LibraryWorking
from workbench.evidence.run import counted
from workbench.ui.commands import Commands
from workbench.ui.docks import KEY, DockList
from workbench.ui.library_commands import LibraryCommands
from workbench.ui.theme import small_font
from workbench.ui.widgets import OneLine, action_button, button, column, frame, label, restyle, row

_ON_A_COLLECTION = ("collection", "refresh_collection", "remove_collection")
_BAR_STEPS = 1000


class LibraryList(DockList):
    def __init__(self, dock: QDockWidget, commands: Commands, library: LibraryCommands, actions: dict[str, QAction]):
        super().__init__(dock, commands, actions["collection"], actions["add_folder"])
        self._library, self._actions = library, actions
        self._working = LibraryWorking()
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setUniformItemSizes(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addActions([actions[name] for name in _ON_A_COLLECTION])

        self._subject, self.progress = OneLine(), label("", "muted", wrap=True)
        self.cancel = button("Cancel", "quiet", lambda: commands.engine.send("library.cancel"))
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedHeight(3)
        self.work = frame(
            "footer", column(row(self._subject, self.cancel), self._bar, self.progress, margins=(13, 6), gap=3)
        )
        self.work.hide()
        self.offer = action_button(actions["search_models"], "Words only. Add meaning…", "quiet")
        self.offer.hide()
        for small in (self._subject, self.progress, self.cancel, self.offer):
            small.setFont(small_font())
        self._contents.addWidget(self.work)
        self._contents.addWidget(self.offer)
        self._dock = dock
        dock.setAcceptDrops(True)
        dock.installEventFilter(self)

        # Queued, because the list is rebuilt in answer, and the item is still in use here.
        self.itemChanged.connect(self._choose, Qt.ConnectionType.QueuedConnection)
        self.itemActivated.connect(lambda: library.show(self.current))
        self._workspace.overview_changed.connect(self._refresh)
        self._workspace.session_changed.connect(self._refresh)
        self._workspace.library_working.connect(self._show_work)

    @property
    def current(self) -> str:
        return (self.currentItem() and self.currentItem().data(KEY)) or next(
            iter(self._workspace.overview.collections), ""
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.DragLeave, QEvent.Type.Drop):
            restyle(self, "dropping", False)
        if not isinstance(event, QDropEvent) or watched is not self._dock:
            return super().eventFilter(watched, event)
        if paths := [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]:
            event.setDropAction(Qt.DropAction.CopyAction)  # After a move, the file manager would delete them.
            event.accept()
            if event.type() == QEvent.Type.Drop:
                under = self.itemAt(self.viewport().mapFrom(self._dock, event.position().toPoint()))
                self._library.name_and_add(paths, under.data(KEY) if under else None)
            else:
                restyle(self, "dropping", True)
        return True

    def _refresh(self) -> None:
        overview, current = self._workspace.overview, self.currentItem() and self.current
        given = self._workspace.session.collections if self._workspace.session else []
        self.blockSignals(True)
        self.clear()
        for name, size in overview.collections.items():
            facts = [f"{size:,}", *[f"{overview.skipped.get(name, 0):,} skipped"] * (name in overview.skipped)]
            if name in overview.unfinished and name != self._working.subject:
                facts[1:] = ["unfinished"]
            hint = (
                f"{counted(size, 'document')}. This session searches the ticked collections. Double-click for details."
            )
            text = f"{name}\n{' · '.join(facts)}" if len(facts) > 1 else f"{name}  ({size:,})"
            item = self._add(text, name, hint)
            item.setCheckState(
                Qt.CheckState.Checked if name in given or not (given or overview.services) else Qt.CheckState.Unchecked
            )
            if name == current:
                self.setCurrentItem(item)
        if len(overview.collections) < 2:
            self._say("Drop files or folders here")
        self.blockSignals(False)
        for name in _ON_A_COLLECTION:
            self._actions[name].setEnabled(bool(overview.collections))
        self.offer.setVisible(
            bool(overview.collections) and not overview.searches_by_meaning and not self._working.text
        )

    def _show_work(self, working: LibraryWorking) -> None:
        before, self._working = self._working, working
        self.work.setVisible(bool(working.text))
        self._subject.say(working.subject)
        self.progress.setText(working.text)
        self._bar.setRange(0, _BAR_STEPS if working.total > 1 else 0)
        self._bar.setValue(working.done * _BAR_STEPS // max(working.total, 1))
        if working.problem:
            self._workspace.told.emit(working.problem, True)
        if bool(before.text) != bool(working.text):
            self._commands.engine.start(self._commands.update_overview())

    def _choose(self) -> None:
        items = [item for item in map(self.item, range(self.count())) if item.data(KEY)]
        ticked = [item.data(KEY) for item in items if item.checkState() == Qt.CheckState.Checked]
        if self._workspace.overview.services:  # With none ticked, a search goes to those.
            self._commands.change_session("choose_collections", ticked)
        elif ticked:
            self._commands.change_session("choose_collections", [] if len(ticked) == len(items) else ticked)
        else:
            self._workspace.told.emit("A session needs a collection to search. Tick another one first.", False)
            self._refresh()
