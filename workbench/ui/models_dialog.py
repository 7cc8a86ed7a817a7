"""The embedding model and the reranker. Nothing is downloaded before the user presses a button that says so."""

import os

from PySide6.QtWidgets import QCheckBox, QDialog, QFileDialog, QLineEdit, QWidget

from workbench.app.views import ModelsView
from workbench.ui.commands import Commands
from workbench.ui.dialogs import prepared
from workbench.ui.widgets import button, column, label, row

_WIDTH = 580
_ROLES = {
    "embedding": ("Search by &meaning", "Finds passages that say the same in other words. Blended with word search."),
    "reranker": ("&Rerank with a cross-encoder", "Gives .rerank() a second, slower reading of each source."),
}


class ModelsDialog(QDialog):
    def __init__(self, parent: QWidget, commands: Commands, view: ModelsView) -> None:
        super().__init__(parent)
        self._commands, self._view = commands, view
        self.used: dict[str, QCheckBox] = {}
        self.names: dict[str, QLineEdit] = {}
        about = "These run on this machine, so your documents stay here. Give a model's name on the hub, or a folder."
        layout = column(label(about, "muted", wrap=True), margins=(20, 18), gap=6)
        for role, (title, purpose) in _ROLES.items():
            first_offer = role == "embedding" and not any(view.chosen.values())
            self.used[role] = used = QCheckBox(title)
            used.setObjectName("heading")
            used.setChecked(bool(view.chosen[role]) or first_offer)
            self.names[role] = name = QLineEdit(view.chosen[role] or view.recommended[role])
            name.setAccessibleName(f"The {role} model")
            name.setEnabled(used.isChecked())
            used.toggled.connect(name.setEnabled)
            used.toggled.connect(self._say_what_happens)
            name.textChanged.connect(self._say_what_happens)
            layout.addSpacing(10)
            layout.addWidget(used)
            layout.addWidget(label(purpose, "muted", wrap=True))
            layout.addLayout(row(name, button("Folder…", on_click=lambda role=role: self._pick_folder(role))))  # type: ignore[misc]
        self.consent = label(wrap=True)
        self.consent.setMinimumHeight(self.fontMetrics().lineSpacing() * 3)
        self.save = button("", "primary", self._save)
        self.save.setDefault(True)
        layout.addSpacing(10)
        layout.addWidget(self.consent)
        layout.addLayout(row(None, button("Cancel", on_click=self.reject), self.save))
        self.setLayout(layout)
        self._say_what_happens()
        self.resize(_WIDTH, layout.totalHeightForWidth(_WIDTH))

    def _changes(self) -> dict[str, str]:
        entered = {role: name.text().strip() * self.used[role].isChecked() for role, name in self.names.items()}
        return {role: name for role, name in entered.items() if name != self._view.chosen[role]}

    def _say_what_happens(self) -> None:
        fetched = [name for name in self._changes().values() if name and not name.startswith(("/", "~", "."))]
        size = " The recommended models take 90 MB each." * bool(set(fetched) & set(self._view.recommended.values()))
        self.consent.setText(f"This downloads {' and '.join(fetched)} from {self._view.hub}.{size}" * bool(fetched))
        self.save.setText("Download and use" if fetched else "Save")

    def _pick_folder(self, role: str) -> None:
        def use(folder: str) -> None:
            self.used[role].setChecked(True)
            self.names[role].setText(os.path.abspath(folder))

        dialog = QFileDialog(self, fileMode=QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(use)
        prepared(dialog, "A folder with tokenizer.json and model.onnx").open()

    def _save(self) -> None:
        commands = self._commands

        async def choose(changes: dict[str, str]) -> None:
            for role, name in changes.items():
                if not await commands.engine.call("library.choose_model", role, name):
                    break
            await commands.update_overview()

        commands.engine.start(choose(self._changes()))
        self.accept()
