"""One collection: what was added to it, and what was skipped and why."""

import os

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QListWidget, QListWidgetItem, QTextEdit, QWidget

from workbench.app.views import CollectionView
from workbench.ui.library_commands import LibraryCommands
from workbench.ui.widgets import button, column, escaped, label, row


class CollectionDialog(QDialog):
    def __init__(self, parent: QWidget, library: LibraryCommands, view: CollectionView) -> None:
        super().__init__(parent)
        self._library, self._name = library, view.name
        self._roots: list[str] = []
        self.facts, self._skipped_heading = label("", "muted", wrap=True), label("", "heading")
        self.roots = QListWidget()
        self.roots.setFixedHeight(110)
        self.roots.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.roots.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.skipped = QTextEdit(readOnly=True)
        for box, name in ((self.roots, "Added files and folders"), (self.skipped, "Skipped")):
            box.setObjectName("framed")
            box.setAccessibleName(name)
        self.take_out = button("Take out", "quiet", self._take_out)
        self.roots.currentRowChanged.connect(lambda number: self.take_out.setEnabled(number >= 0))
        adding = [
            button("Add files…", "quiet", lambda: library.pick(folder=False, into=view.name)),
            button("Add a folder…", "quiet", lambda: library.pick(folder=True, into=view.name)),
        ]
        for one in adding:
            one.setEnabled(not view.read_only)
        self.local_only = QCheckBox("For local models only: once a session has read it, no hosted model is used there")
        self.local_only.setChecked(view.local_models_only)
        self.local_only.clicked.connect(
            lambda only: library.commands.engine.send("library.keep_to_local_models", view.name, only)
        )
        self.refresh = button("Refresh", on_click=lambda: library.refresh(view.name))
        self.refresh.setToolTip("Reads new and changed files, and takes out those that have gone")
        remove = button("Remove collection…", on_click=lambda: library.remove(view.name))
        close = button("Close", "primary", self.close)
        close.setDefault(True)
        self.setLayout(
            column(
                label(view.name, "welcome"), self.facts, self.local_only,
                row(label("Added", "heading"), None, *adding, self.take_out), self.roots,
                self._skipped_heading, self.skipped,
                row(remove, None, self.refresh, close), margins=(20, 18), gap=9,
            )
        )  # fmt: skip
        self.resize(700, 560)
        self._show(view)
        library.commands.workspace.overview_changed.connect(self._update)

    def _update(self) -> None:
        commands = self._library.commands

        async def update() -> None:
            view = await commands.engine.call("library.collection", self._name)
            if self._name:
                self._show(view)

        if self._name in commands.workspace.overview.collections:
            commands.engine.start(update())
        else:
            self.close()

    def done(self, result: int) -> None:
        self._name = ""
        super().done(result)

    def _show(self, view: CollectionView) -> None:
        self.facts.setText(" · ".join(view.facts))
        self._roots = list(view.roots)
        self.roots.clear()
        for path, finished in view.roots.items():
            shown = os.fsencode(path).decode("utf-8", "replace")
            QListWidgetItem(shown + "  (not read to the end: refresh to go on)" * (not finished), self.roots)
        self.take_out.setEnabled(False)
        self._skipped_heading.setText(f"Skipped ({view.skipped_in_all:,})" if view.skipped else "Nothing was skipped")
        by_reason: dict[str, list[str]] = {}
        for name, reason in view.skipped:
            by_reason.setdefault(reason, []).append(name)
        self.skipped.setHtml("".join(_group(reason, names) for reason, names in by_reason.items()))

    def _take_out(self) -> None:
        self._library.remove_path(self._name, self._roots[self.roots.currentRow()])


def _group(reason: str, names: list[str]) -> str:
    listed = "<br>".join(map(escaped, names))
    return (
        f'<p style="margin: 6px 6px 2px; font-weight: 600">{escaped(reason[:1].upper() + reason[1:])}.</p>'
        f'<p style="margin: 0 6px 10px 18px">{listed}</p>'
    )
