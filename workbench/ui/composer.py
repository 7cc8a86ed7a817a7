"""The box that questions are typed in, with its buttons."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QFrame, QPlainTextEdit

from workbench.ui.theme import small_font
from workbench.ui.widgets import OneLine, button, column, restyle, row

_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class _Box(QPlainTextEdit):
    submitted = Signal()
    focus_changed = Signal(bool)
    was_submitted = False  # For a question that is entered before anything listens.

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent):
            self.focus_changed.emit(event.gotFocus())
        elif isinstance(event, QKeyEvent) and event.key() in _ENTER:
            # With a question typed, Ctrl+Enter asks it rather than running the pipeline.
            if event.type() == QEvent.Type.ShortcutOverride and self.toPlainText().strip():
                event.accept()
                return True
            if event.type() == QEvent.Type.KeyPress and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self.was_submitted = True
                self.submitted.emit()
                return True
        return super().event(event)


class Composer(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("composer")
        self.box = _Box(placeholderText="Ask a question…", tabChangesFocus=True)
        self.box.setAccessibleName("Question")
        self.box.setFixedHeight(self.fontMetrics().lineSpacing() * 3 + 12)
        self.scope = OneLine("muted")
        self.scope.setFont(small_font())
        self.ask = button("Ask", "primary", self.box.submitted.emit)
        self.ask.setEnabled(False)
        self.stop = button("Stop")
        self.stop.hide()
        self.setLayout(column(self.box, row(self.scope, self.stop, self.ask), margins=(8, 7)))
        self.box.focus_changed.connect(lambda focused: restyle(self, "focused", focused))
        self.box.textChanged.connect(lambda: self.ask.setEnabled(bool(self.box.toPlainText().strip())))
