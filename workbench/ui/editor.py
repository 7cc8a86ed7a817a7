"""A code editor with line numbers, counts in the gutter, and lit and failed lines."""

import re
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
    QTextOption,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QToolTip, QWidget

from workbench.ui.theme import Theme, code_font
from workbench.ui.widgets import tooltip, utf16_length

_INDENT = "    "
_COUNT_CHARACTERS = 7
_Move = QTextCursor.MoveOperation


@dataclass(frozen=True, slots=True)
class GutterMark:
    text: str
    colour: str
    detail: str


class _Gutter(QWidget):
    def __init__(self, editor: "Editor") -> None:
        super().__init__(editor)
        self._editor = editor

    def paintEvent(self, event: QPaintEvent) -> None:
        self._editor.paint_gutter(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._editor.go_to_line(self._editor.line_at(int(event.position().y())))
        self._editor.cursor_placed.emit()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            mark = self._editor.marks.get(self._editor.line_at(event.y()))
            QToolTip.showText(event.globalPos(), tooltip(mark.detail) if mark else "")
            return True
        return super().event(event)


class Editor(QPlainTextEdit):
    cursor_placed = Signal()  # By the user, and not by typing.

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.marks: dict[int, GutterMark] = {}
        self.marks_are_stale = False
        self.lit_lines: set[int] = set()
        self.failed_line: int | None = None
        self._gutter = _Gutter(self)
        self._gutter.setFont(code_font(smaller_by=1))
        self.setFont(code_font())
        self.setAccessibleName("Pipeline code")
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setTabStopDistance(self.fontMetrics().horizontalAdvance(_INDENT))
        self.document().setDocumentMargin(8)
        self._place_gutter()
        self.blockCountChanged.connect(self._place_gutter)
        self.updateRequest.connect(lambda *_: self._gutter.update())
        theme.changed.connect(self.repaint_marks)

    def code(self) -> str:
        """`toPlainText` would turn a no-break space inside a string into a plain one."""
        return self.document().toRawText().replace("\u2029", "\n")

    def replace_all(self, code: str, *, join_last_edit: bool = False) -> None:
        """As an edit that can be undone, and that leaves the unchanged start alone."""
        old = self.code()
        if old == code:
            return
        same = next((n for n, (a, b) in enumerate(zip(old, code, strict=False)) if a != b), min(len(old), len(code)))
        cursor = QTextCursor(self.document())
        (cursor.joinPreviousEditBlock if join_last_edit else cursor.beginEditBlock)()
        cursor.setPosition(utf16_length(old[:same]))
        cursor.movePosition(_Move.End, QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(code[same:])
        cursor.endEditBlock()

    def line_at(self, y: int) -> int:
        return self.cursorForPosition(QPoint(0, y)).blockNumber() + 1

    def go_to_line(self, line: int) -> None:
        block = self.document().findBlockByNumber(line - 1)
        if block.isValid():
            self.setTextCursor(QTextCursor(block))
            self.ensureCursorVisible()

    def repaint_marks(self) -> None:
        selections = []
        lines = [*((line, "tint") for line in self.lit_lines), (self.failed_line or 0, "failed_tint")]
        for line, colour in lines:
            block = self.document().findBlockByNumber(line - 1)
            if not block.isValid():
                continue
            style = QTextCharFormat()
            style.setBackground(self._theme.colour(colour))
            style.setProperty(QTextFormat.Property.FullWidthSelection, True)
            if colour == "failed_tint":
                style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
                style.setUnderlineColor(self._theme.colour("failed"))
            # The selection covers the wrapped rows; the bare cursor fills the last row to the edge.
            for mode in (QTextCursor.MoveMode.KeepAnchor, QTextCursor.MoveMode.MoveAnchor):
                selection = QTextEdit.ExtraSelection()
                cursor = QTextCursor(block)
                cursor.movePosition(_Move.EndOfBlock, mode)
                selection.cursor, selection.format = cursor, style
                selections.append(selection)
        self.setExtraSelections(selections)
        self._gutter.update()

    def paint_gutter(self, event: QPaintEvent) -> None:
        theme, width, height = self._theme, self._gutter.width(), self.fontMetrics().height()
        counts = self._gutter.fontMetrics().horizontalAdvance("0") * _COUNT_CHARACTERS
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        with QPainter(self._gutter) as painter:
            painter.fillRect(event.rect(), theme.colour("well"))
            block = self.firstVisibleBlock()
            while block.isValid():
                top = int(self.blockBoundingGeometry(block).translated(self.contentOffset()).top())
                if top > event.rect().bottom():
                    break
                line = block.blockNumber() + 1
                colour = "failed" if line == self.failed_line else "accent" if line in self.lit_lines else "faint"
                painter.setPen(theme.colour(colour))
                painter.drawText(QRect(0, top, width - counts - 8, height), right, str(line))
                if mark := self.marks.get(line):
                    painter.setPen(theme.colour(mark.colour, 0.45 if self.marks_are_stale else 1))
                    painter.drawText(QRect(0, top, width - 6, height), right, mark.text)
                block = block.next()

    def _place_gutter(self) -> None:
        digits = max(2, len(str(self.blockCount())))
        width = self._gutter.fontMetrics().horizontalAdvance("0") * (digits + _COUNT_CHARACTERS) + 16
        if width != self.viewportMargins().left():
            self.setViewportMargins(width, 0, 0, 0)
            self._gutter.setGeometry(0, 0, width, self.height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._gutter.resize(self._gutter.width(), self.height())
        super().resizeEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.cursor_placed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cursor, key = self.textCursor(), event.key()
        if self.isReadOnly():
            super().keyPressEvent(event)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            before = cursor.block().text()[: cursor.positionInBlock()]
            indent = before[: len(before) - len(before.lstrip())]
            cursor.insertText("\n" + indent + _INDENT * bool(re.search(r"[:(\[{]\s*$", before)))
            self.ensureCursorVisible()
        elif key == Qt.Key.Key_Backtab or (key == Qt.Key.Key_Tab and cursor.hasSelection()):
            self._shift_lines(deeper=key == Qt.Key.Key_Tab)
        elif key == Qt.Key.Key_Tab:
            cursor.insertText(_INDENT)
        else:
            super().keyPressEvent(event)
        if key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.cursor_placed.emit()

    def _shift_lines(self, *, deeper: bool) -> None:
        cursor, document = self.textCursor(), self.document()
        first = document.findBlock(cursor.selectionStart()).blockNumber()
        last = document.findBlock(max(cursor.selectionStart(), cursor.selectionEnd() - 1)).blockNumber()
        cursor.beginEditBlock()
        for block in map(document.findBlockByNumber, range(first, last + 1)):
            edit = QTextCursor(block)
            spaces = min(len(_INDENT), len(block.text()) - len(block.text().lstrip(" ")))
            edit.movePosition(_Move.Right, QTextCursor.MoveMode.KeepAnchor, 0 if deeper else spaces)
            edit.insertText(_INDENT if deeper else "")
        cursor.endEditBlock()
