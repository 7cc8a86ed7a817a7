"""What the user can do to the library."""

import re
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from workbench.ui.commands import Commands
from workbench.ui.dialogs import Dialogs, prepared

_WHAT_STAYS = "Your files stay where they are, and past runs keep their evidence."


class LibraryCommands:
    def __init__(self, window: QWidget, commands: Commands, dialogs: Dialogs) -> None:
        self.commands = commands
        self._window, self._dialogs = window, dialogs
        self._workspace, self._engine = commands.workspace, commands.engine

    def pick(self, *, folder: bool, into: str | None = None) -> None:
        mode = QFileDialog.FileMode.Directory if folder else QFileDialog.FileMode.ExistingFiles
        self._dialogs.pick(
            "Add documents", mode, lambda paths: self.add(into, paths) if into else self.name_and_add(paths)
        )

    def name_and_add(self, paths: list[str], suggested: str | None = None) -> None:
        first = Path(paths[0])
        folder = first if first.is_dir() and len(paths) == 1 else first.parent
        suggested = suggested or re.sub(r"\W+", "-", folder.name).strip("-")[:64].lower()
        self._dialogs.ask_text("Add documents", "Collection", suggested, lambda name: self.add(name, paths))

    def add(self, name: str, paths: list[str]) -> None:
        self._change("library.add", name, paths)

    def refresh(self, name: str) -> None:
        self._change("library.refresh", name)

    def remove_path(self, name: str, path: str) -> None:
        self._change("library.remove_path", name, path)

    def remove(self, name: str) -> None:
        async def remove() -> None:
            await self._engine.call("library.remove", name)
            await self.commands.update_overview()
            self.commands.change_session("session")

        box = QMessageBox(self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(f"Remove '{name}' from the library?\n\n{_WHAT_STAYS}")
        box.addButton("Remove", QMessageBox.ButtonRole.DestructiveRole).clicked.connect(
            lambda: self._engine.start(remove())
        )
        box.setDefaultButton(box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole))
        prepared(box, "Remove collection").open()

    def show(self, name: str) -> None:
        from workbench.ui.collection_dialog import CollectionDialog

        async def show() -> None:
            view = await self._engine.call("library.collection", name)
            for other in self._window.findChildren(CollectionDialog):
                other.close()
            prepared(CollectionDialog(self._window, self, view), view.name).show()

        self._engine.start(show())

    def choose_models(self) -> None:
        from workbench.ui.models_dialog import ModelsDialog

        async def show() -> None:
            view = await self._engine.call("library.models")
            prepared(ModelsDialog(self._window, self.commands, view), "Search models").open()

        self._engine.start(show())

    def _change(self, request: str, name: str, *arguments: object) -> None:
        async def change() -> None:
            done, any_skipped = await self._engine.call(request, name, *arguments)
            self._workspace.told.emit(done + " Double-click it in the Library to see why." * any_skipped, False)
            await self.commands.update_overview()

        self._engine.start(change())
