"""A table whose rows come from the engine a page at a time, as they are scrolled to."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal

from workbench.app.views import Row, TablePage, TableQuery
from workbench.ui.engine_client import EngineClient
from workbench.ui.theme import FATE_SIGNS, Theme
from workbench.ui.widgets import tooltip

Index = QModelIndex | QPersistentModelIndex

_PAGE_ROWS = 200
_PAGES_KEPT = 40
_Role = Qt.ItemDataRole


class TableModel(QAbstractTableModel):
    loaded = Signal()

    def __init__(self, engine: EngineClient, theme: Theme) -> None:
        super().__init__()
        self._engine, self._theme = engine, theme
        self.run: str | None = None
        self.query = TableQuery("sources")
        self.columns: list[str] = []
        self._total = 0
        self._pages: dict[int, list[Row]] = {}
        self._wanted: tuple[str | None, TableQuery] | None = None
        self._loading = False

    def load(self, run: str | None, query: TableQuery) -> None:
        """The old rows stay until the new ones are here. Of many requests in a rush, only the last is made."""
        self._wanted = run, query
        if not self._loading:
            self._loading = True
            self._engine.start(self._load_wanted())

    async def _load_wanted(self) -> None:
        try:
            while self._wanted:
                (run, query), self._wanted = self._wanted, None
                first = await self._engine.call("table", run, query, 0, _PAGE_ROWS) if run else TablePage([], 0, [])
                self.beginResetModel()
                self.run, self.query, self.columns, self._total = run, query, first.columns, first.total
                self._pages = {0: first.rows}
                self.endResetModel()
                self.loaded.emit()
        finally:
            self._loading = False

    async def _load_page(self, number: int, pages: dict[int, list[Row]]) -> None:
        page = await self._engine.call("table", self.run, self.query, number * _PAGE_ROWS, _PAGE_ROWS)
        if pages is self._pages:
            pages[number] = page.rows
            if len(pages) > _PAGES_KEPT:
                del pages[next(iter(pages))]
            last = min(self._total, (number + 1) * _PAGE_ROWS) - 1
            self.dataChanged.emit(self.index(number * _PAGE_ROWS, 0), self.index(last, len(self.columns) - 1))

    def row(self, position: int) -> Row | None:
        number, offset = divmod(position, _PAGE_ROWS)
        if number not in self._pages:
            self._pages[number] = []
            self._engine.start(self._load_page(number, self._pages))
        rows = self._pages[number]
        return rows[offset] if offset < len(rows) else None

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else self._total

    def columnCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        is_title = role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.columns[section] if is_title and section < len(self.columns) else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role not in (_Role.DisplayRole, _Role.ForegroundRole, _Role.ToolTipRole):
            return None
        row, column = self.row(index.row()), index.column()
        if row is None or column >= len(row.cells):
            return None
        is_fate, failed = column == 0 and bool(row.fate), column in row.failed_columns
        if role == _Role.ToolTipRole:
            return tooltip(row.cells[column]) if len(row.cells[column]) > 16 else None
        if role == _Role.DisplayRole:
            sign = FATE_SIGNS[row.fate] if is_fate else "✕" if failed else ""
            return f"{sign} {row.cells[column]}".strip()
        quiet = self.columns[column] in ("Reason", "Line", "Address", "Options")
        return self._theme.colour(row.fate if is_fate else "failed" if failed else "muted" if quiet else "ink")
