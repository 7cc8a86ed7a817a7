"""The evidence graph, over the table and the reader."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QSplitter

from workbench.ui.commands import Commands
from workbench.ui.graph_view import GraphView
from workbench.ui.reader import Reader
from workbench.ui.table_pane import TablePane
from workbench.ui.theme import FATE_SIGNS, Theme
from workbench.ui.widgets import action_button, button, column, header, label

_GRAPH_SHARE_AT_MOST = 0.45


class EvidencePane(QFrame):
    def __init__(self, commands: Commands, theme: Theme, actions: dict[str, QAction]) -> None:
        super().__init__()
        self.setObjectName("pane")
        self._workspace = commands.workspace
        self.graph = GraphView(self._workspace, theme)
        self.table = TablePane(commands, theme)
        self.reader = Reader(commands, theme)
        self.fates = {fate: button("", "quiet") for fate in FATE_SIGNS}
        for fate, toggle in self.fates.items():
            toggle.setCheckable(True)
            toggle.setProperty("fate", fate)
            toggle.setToolTip(f"Show only the {fate} sources")
            toggle.clicked.connect(lambda checked, fate=fate: self._show_only(fate if checked else None))
        self.splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        for part in (self.graph, self.table, self.reader):
            self.splitter.addWidget(part)
        self.splitter.setSizes([230, 270, 330])
        export = action_button(actions["export"], "Export")
        self.setLayout(column(header(label("Evidence", "heading"), *self.fates.values(), None, export), self.splitter))
        self._workspace.run_changed.connect(self._show_tally)
        self._workspace.run_changed.connect(self._make_room_for_branches)
        self._show_tally()

    def _make_room_for_branches(self) -> None:
        graph, table, reader = self.splitter.sizes()
        total = graph + table + reader
        wanted = min(int(self.graph.graph.height) + 12, int(total * _GRAPH_SHARE_AT_MOST))
        if self.isVisible() and wanted > graph + 12:
            self.splitter.setSizes([wanted, *(size * (total - wanted) // (table + reader) for size in (table, reader))])

    def _show_only(self, chosen: str | None) -> None:
        for fate, toggle in self.fates.items():
            toggle.setChecked(fate == chosen)
        self.table.show_only(chosen)

    def _show_tally(self) -> None:
        tally = self._workspace.run.tally if self._workspace.run else {}
        for fate, toggle in self.fates.items():
            toggle.setText(f"{FATE_SIGNS[fate]} {tally.get(fate, 0):,} {fate}")
            toggle.setVisible(bool(tally.get(fate) or (fate == "kept" and any(tally.values()))))
            if toggle.isChecked() and toggle.isHidden():
                self._show_only(None)
