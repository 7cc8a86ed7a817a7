"""Small parts that the panes share. Text from pages, models and users is shown as text in all of them."""

import html
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QHBoxLayout, QLabel, QPushButton, QSizePolicy, QVBoxLayout, QWidget

Layout = TypeVar("Layout", bound=QBoxLayout)

HEADER_HEIGHT = 42


def escaped(text: str) -> str:
    return html.escape(text).replace("\n", "<br>")


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is markup, so it always gets markup of our own."""
    return f"<p>{escaped(text[:1500])}</p>"


def utf16_length(text: str) -> int:
    """Qt counts a character outside the basic plane as two."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def label(text: str = "", name: str = "", *, wrap: bool = False, rich: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.RichText if rich else Qt.TextFormat.PlainText)
    made.setText(text)
    made.setObjectName(name)
    if wrap:
        made.setWordWrap(True)
        made.setMinimumWidth(1)  # One long word must not widen the pane.
        made.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.LinksAccessibleByMouse
        )
    return made


class OneLine(QLabel):
    """Ends in an ellipsis where it does not fit."""

    def __init__(self, name: str = "") -> None:
        super().__init__()
        self.setObjectName(name)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def say(self, text: str) -> None:
        self.setText(" ".join(text.split()))
        self.setToolTip(tooltip(text) if text else "")

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, _: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), shown)


def button(text: str, name: str = "", on_click: Callable[[], object] | None = None) -> QPushButton:
    made = QPushButton(text)
    made.setObjectName(name)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def action_button(action: QAction, text: str, name: str = "") -> QPushButton:
    made = button(text, name, action.trigger)
    keys = action.shortcut().toString()
    made.setToolTip(action.text().replace("&", "") + (f" ({keys})" if keys else ""))
    made.setAccessibleName(action.text().replace("&", ""))
    made.setEnabled(action.isEnabled())
    action.enabledChanged.connect(made.setEnabled)
    return made


def restyle(widget: QWidget, name: str, value: bool) -> None:
    """Sets a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def _filled(
    layout: Layout, parts: tuple[QWidget | QBoxLayout | None, ...], margins: tuple[int, int], gap: int
) -> Layout:
    layout.setContentsMargins(*margins, *margins)
    layout.setSpacing(gap)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, QWidget):
            layout.addWidget(part, 1 if isinstance(part, OneLine) and isinstance(layout, QHBoxLayout) else 0)
        else:
            layout.addLayout(part)
    return layout


def row(*parts: QWidget | QBoxLayout | None, margins: tuple[int, int] = (0, 0), gap: int = 6) -> QHBoxLayout:
    """None is a stretch."""
    return _filled(QHBoxLayout(), parts, margins, gap)


def column(*parts: QWidget | QBoxLayout | None, margins: tuple[int, int] = (0, 0), gap: int = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, margins, gap)


def frame(name: str, layout: QBoxLayout) -> QFrame:
    made = QFrame()
    made.setObjectName(name)
    made.setLayout(layout)
    return made


def header(*parts: QWidget | None) -> QFrame:
    made = frame("paneHeader", row(*parts, margins=(14, 0)))
    made.setFixedHeight(HEADER_HEIGHT)
    return made
