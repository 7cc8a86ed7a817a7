"""Commands that begin with a dialog. None of them blocks the event loop."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QMessageBox, QPlainTextEdit, QWidget

from workbench.ui.commands import Commands
from workbench.ui.theme import Theme, code_font
from workbench.ui.widgets import button, column, row

_Mode = QFileDialog.FileMode


class Dialogs:
    def __init__(self, window: QWidget, commands: Commands, theme: Theme) -> None:
        self._window, self._commands, self._theme = window, commands, theme
        self._workspace, self._engine = commands.workspace, commands.engine

    def settings(self) -> None:
        from workbench.ui.settings_dialog import SettingsDialog

        async def show() -> None:
            SettingsDialog(self._window, self._commands, self._theme, await self._engine.call("settings")).open()

        self._engine.start(show())

    def services(self) -> None:
        from workbench.ui.services_dialog import ServicesDialog

        async def show() -> None:
            view = await self._engine.call("services.view")
            prepared(ServicesDialog(self._window, self._commands, self._theme, view), "Search services").open()

        self._engine.start(show())

    def budget(self) -> None:
        from workbench.ui.budget_dialog import BudgetDialog

        prepared(BudgetDialog(self._window, self._commands, self._workspace.overview.budget), "Budget").open()

    def ask_consent(self, session: str, question: str) -> None:
        box = QMessageBox(self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(question)
        fetch = box.addButton("Fetch", QMessageBox.ButtonRole.AcceptRole)
        box.setDefaultButton(box.addButton("Don't fetch", QMessageBox.ButtonRole.RejectRole))
        box.finished.connect(lambda: self._engine.send("consent", session, box.clickedButton() is fetch))
        prepared(box, "Fetch made-up URLs?").open()

    def supply_copy(self, url: str) -> None:
        async def supply(session: str, path: str) -> None:
            await self._engine.call("supply_copy", session, url, path)
            self._commands.run()

        if session := self._workspace.session:
            self.pick(
                "Your saved copy", _Mode.ExistingFile, lambda paths: self._engine.start(supply(session.id, paths[0]))
            )

    def guide(self) -> None:
        async def show() -> None:
            self._show_text("The SDK guide, as models get it", await self._engine.call("guide"))

        self._engine.start(show())

    def rename(self) -> None:
        if session := self._workspace.session:
            self.ask_text(
                "Rename session", "Name", session.name, lambda name: self._commands.change_session("rename", name)
            )

    def attach(self) -> None:
        self.pick("Attach files", _Mode.ExistingFiles, lambda paths: self._commands.change_session("attach", paths))

    def export(self) -> None:
        async def write(run: str, path: str) -> None:
            self._workspace.told.emit(await self._engine.call("export", run, path), False)

        if (run := self._workspace.run) and (session := self._workspace.session):
            name = re.sub(r"\W+", "-", session.name).strip("-")[:50].lower() or "report"
            self._save_as(self._window, f"{name}.html", lambda path: self._engine.start(write(run.id, path)))

    def view_file(self, name: str) -> None:
        from workbench.ui.file_viewer import PREVIEW_BYTES, FileViewer

        async def write(session: str, path: str) -> None:
            await self._engine.call("save_file", session, name, path)
            self._workspace.told.emit(f"Wrote {path}.", False)

        async def show(session: str, size: int) -> None:
            def save() -> None:
                self._save_as(viewer, PurePosixPath(name).name, lambda path: self._engine.start(write(session, path)))

            start = await self._engine.call("read_file", session, name, PREVIEW_BYTES)
            viewer = FileViewer(self._window, name, start, size, save)
            viewer.show()

        if session := self._workspace.session:
            self._engine.start(show(session.id, session.files[name]))

    def _show_text(self, title: str, text: str) -> None:
        dialog = QDialog(self._window)
        content = QPlainTextEdit(text, readOnly=True)
        content.setFont(code_font())
        dialog.setLayout(column(content, row(None, button("Close", on_click=dialog.close)), margins=(14, 14), gap=12))
        dialog.resize(820, 600)
        prepared(dialog, title).show()

    def ask_text(self, title: str, question: str, suggested: str, then: Callable[[str], object]) -> None:
        dialog = QInputDialog(self._window)
        dialog.setLabelText(question)
        dialog.setTextValue(suggested)
        dialog.resize(420, 120)
        dialog.textValueSelected.connect(lambda text: text.strip() and then(text.strip()))
        prepared(dialog, title).open()

    def pick(self, title: str, mode: QFileDialog.FileMode, then: Callable[[list[str]], object]) -> None:
        dialog = QFileDialog(self._window, fileMode=mode)
        dialog.filesSelected.connect(then)
        prepared(dialog, title).open()

    def _save_as(self, parent: QWidget, name: str, then: Callable[[str], object]) -> None:
        dialog = QFileDialog(parent, acceptMode=QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(PurePosixPath(name).suffix)
        dialog.selectFile(name)
        dialog.fileSelected.connect(then)
        prepared(dialog, "Save as").open()


def prepared(dialog: QDialog, title: str) -> QDialog:
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return dialog
