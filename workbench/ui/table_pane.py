"""The sources, records and queries of a run, narrowed to the selected step."""

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QTabBar, QTableView

from workbench.app.views import Pick, TableKind, TableQuery
from workbench.ui import step_words
from workbench.ui.commands import Commands
from workbench.ui.table_model import TableModel
from workbench.ui.theme import Theme
from workbench.ui.widgets import button, column, frame, row
from workbench.ui.workspace import Selection

KINDS: tuple[TableKind, ...] = ("sources", "records", "queries")

_FIXED_WIDTHS = {"Fate": 92, "Line": 46, "Verified": 72, "Sources seen": 130}
_MEASURED_ROWS = 40


class TablePane(QFrame):
    def __init__(self, commands: Commands, theme: Theme) -> None:
        super().__init__()
        self._engine, self._workspace = commands.engine, commands.workspace
        self._fate: str | None = None
        self._following = False
        self._opened_on: object = None
        self._scrolled_to = 0
        self._sized_for: object = None

        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        for kind in KINDS:
            self.tabs.addTab(kind.title())
        self.narrowing = button(
            "", "chip", lambda: self._workspace.select(Selection(pick=self._workspace.selection.pick))
        )
        self.narrowing.setToolTip("Show every step's again")
        self.words = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.words.setAccessibleName("Filter the table")
        self.words.setMaximumWidth(150)
        self.model = TableModel(commands.engine, theme)
        self.view = view = QTableView(showGrid=False, wordWrap=False)
        view.setTabKeyNavigation(False)
        view.setModel(self.model)
        view.setAccessibleName("Evidence table")
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        view.verticalHeader().hide()
        view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        self._header = view.horizontalHeader()
        self._header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self._header.setHighlightSections(False)
        self._header.setSortIndicatorShown(True)
        self._header.setSortIndicatorClearable(True)
        self._header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        bar = frame("paneHeader", row(self.tabs, None, self.narrowing, self.words, margins=(14, 0)))
        self.setLayout(column(bar, view))

        self.tabs.currentChanged.connect(self._change_kind)
        self.words.textChanged.connect(self._load)
        self._header.sortIndicatorChanged.connect(self._load)
        view.selectionModel().currentChanged.connect(self._pick)
        self.model.modelAboutToBeReset.connect(self._remember_scroll)
        self.model.loaded.connect(self._loaded)
        self._workspace.run_changed.connect(self._show_run)
        self._workspace.selection_changed.connect(self._follow_selection)
        self._show_run()

    def show_only(self, fate: str | None) -> None:
        self._fate = fate
        self.tabs.setCurrentIndex(0)
        self._load()

    def _query(self) -> TableQuery:
        kind, selection = KINDS[self.tabs.currentIndex()], self._workspace.selection
        descending = self._header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        fate = self._fate if kind == "sources" else None
        sort = self._header.sortIndicatorSection()
        return TableQuery(kind, selection.step, selection.only_lost, fate, self.words.text(), sort, descending)

    def _load(self) -> None:
        self.model.load(self._workspace.run.id if self._workspace.run else None, self._query())

    def _change_kind(self) -> None:
        self._header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self._load()

    def _show_run(self) -> None:
        run = self._workspace.run
        for index, kind in enumerate(KINDS):
            self.tabs.setTabText(index, f"{kind.title()}  {run.sizes[kind]:,}" if run else kind.title())
        if run and run.status != "running":
            # A turn opens on its records, if it has any. A rerun leaves the tab as the user has it.
            if (run.turn, bool(run.shown_records)) != self._opened_on or not run.sizes[KINDS[self.tabs.currentIndex()]]:
                self.tabs.setCurrentIndex(1 if run.shown_records else 0)
            self._opened_on = run.turn, bool(run.shown_records)
        self._label_narrowing()
        self._load()

    def _label_narrowing(self) -> None:
        step, only_lost = self._workspace.step, self._workspace.selection.only_lost
        self.narrowing.setVisible(step is not None)
        if step:
            self.narrowing.setText(f"{'Lost at ' * only_lost}{step.name}, line {step.line}   ✕")

    def _follow_selection(self) -> None:
        selection, step, shown = self._workspace.selection, self._workspace.step, self.model.query
        self._label_narrowing()
        if selection.pick and selection.pick.citation:
            self.tabs.setCurrentIndex(0 if selection.pick.record is None else 1)
        elif step and not selection.pick and step.unit in KINDS and shown.kind != "queries":
            lost_only_sources = selection.only_lost and not step_words.loss(step)
            self.tabs.setCurrentIndex(0 if lost_only_sources else KINDS.index(step.unit))
        elif step and not selection.pick and step.unit in KINDS and step.operation != "search":
            self.tabs.setCurrentIndex(KINDS.index(step.unit))
        if self._query() != shown:
            self._load()
        else:
            self._engine.start(self._reveal_pick())

    def _pick(self, index: QModelIndex) -> None:
        chosen, selection = self.model.row(index.row()) if index.isValid() else None, self._workspace.selection
        run = self._workspace.run
        if chosen is None or self._following or run is None or run.id != self.model.run:
            return
        if chosen.source is None:
            self._workspace.line_wanted.emit(int(chosen.cells[-1]))
            return
        is_record = self.model.query.kind == "records"
        field = (
            self.model.columns[index.column()] if is_record and 2 <= index.column() < len(chosen.cells) - 2 else None
        )
        pick = Pick(chosen.source, chosen.item if is_record else None, field)
        self._workspace.select(Selection(selection.step, selection.only_lost, pick))

    async def _reveal_pick(self) -> None:
        pick, query = self._workspace.selection.pick, self.model.query
        item = None if pick is None else {"sources": pick.source, "records": pick.record}.get(query.kind)
        current = self.model.row(self.view.currentIndex().row()) if self.view.currentIndex().isValid() else None
        if current and current.item == item:
            return
        position = None if item is None else await self._engine.call("position", self.model.run, query, item)
        if (pick, query) == (self._workspace.selection.pick, self.model.query):
            self._following = True
            self.view.setCurrentIndex(QModelIndex() if position is None else self.model.index(position, 0))
            self._following = False

    def _remember_scroll(self) -> None:
        self._scrolled_to = self.view.verticalScrollBar().value() if self.model.query == self._query() else 0

    def _loaded(self) -> None:
        self._size_columns()
        self.view.updateGeometries()
        self.view.verticalScrollBar().setValue(self._scrolled_to)
        if self.model.run:
            self._engine.start(self._reveal_pick())

    def _size_columns(self) -> None:
        """Only when the columns or the room change, so that widths the user dragged stay."""
        columns, room = self.model.columns, self.view.width() - 22
        if self._sized_for == (columns, room, bool(self.model.rowCount())):
            return
        self._sized_for = (columns, room, bool(self.model.rowCount()))
        rows = [r for n in range(min(self.model.rowCount(), _MEASURED_ROWS)) if (r := self.model.row(n))]
        advance = self.fontMetrics().horizontalAdvance
        widths = [
            _FIXED_WIDTHS.get(name)
            or min(220, 26 + max(advance(text[:60]) for text in (name, *(r.cells[n] for r in rows))))
            for n, name in enumerate(columns)
        ]
        if self.model.query.kind == "sources" and columns:
            shared = room - _FIXED_WIDTHS["Fate"] - _FIXED_WIDTHS["Line"]
            widths[1:3], widths[4] = [int(shared * 0.58), int(shared * 0.42)], 340
        elif columns:
            widths[-2] = max(110, widths[-2] + room - sum(widths))
        for number, width in enumerate(widths):
            self.view.setColumnWidth(number, width)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._size_columns()
