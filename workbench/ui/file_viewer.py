"""One of the session's files: a table if it is CSV, else text, and a way to save it."""

import csv
import io
import itertools
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QTableWidget, QTableWidgetItem, QWidget

from workbench.ui.theme import code_font
from workbench.ui.widgets import button, column, label, row

PREVIEW_BYTES = 200_000

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 300, 30


class FileViewer(QDialog):
    def __init__(self, parent: QWidget, name: str, start: bytes, size: int, save: Callable[[], object]) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(name)
        self.resize(620, 480)
        text = start.decode("utf-16" if start.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")
        rows = _rows(text, name)
        cut = size > len(start) or len(rows) > _PREVIEW_ROWS or any(len(cells) > _PREVIEW_COLUMNS for cells in rows)
        self.content: QWidget
        if "\0" in text:
            self.content = label("This file is not text. Save it to open it in another program.", "muted")
            self.content.setAlignment(Qt.AlignmentFlag.AlignCenter)
        elif len(rows) > 1:
            self.content = _table(rows[:_PREVIEW_ROWS])
        else:
            self.content = QPlainTextEdit(text, readOnly=True)
            self.content.setFont(code_font())
        note = label(f"{size:,} bytes" + ". Only the start is shown." * cut, "muted")
        buttons = row(note, None, button("Close", on_click=self.close), button("Save as…", "primary", save))
        self.setLayout(column(self.content, buttons, margins=(14, 14), gap=12))


def _rows(text: str, name: str) -> list[list[str]]:
    if not name.lower().endswith((".csv", ".tsv")):
        return []
    separator = max(",\t;", key=text.partition("\n")[0].count)
    try:
        return list(itertools.islice(csv.reader(io.StringIO(text, newline=""), delimiter=separator), _PREVIEW_ROWS + 1))
    except csv.Error:
        return []


def _table(rows: list[list[str]]) -> QTableWidget:
    table = QTableWidget(len(rows) - 1, min(max(map(len, rows)), _PREVIEW_COLUMNS))
    table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    table.setShowGrid(False)
    table.setAlternatingRowColors(True)
    table.verticalHeader().hide()
    table.setHorizontalHeaderLabels(rows[0][:_PREVIEW_COLUMNS])
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    table.horizontalHeader().setStretchLastSection(True)
    for number, cells in enumerate(rows[1:]):
        for position, cell in enumerate(cells[:_PREVIEW_COLUMNS]):
            table.setItem(number, position, QTableWidgetItem(cell))
    return table
