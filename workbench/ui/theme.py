"""Colours and fonts, light and dark."""

import json
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from workbench.paths import resource

FATE_SIGNS = {"kept": "✓", "dropped": "✕", "merged": "≡", "pending": "…"}

_Role = QPalette.ColorRole
_PALETTE = {
    "window": (_Role.Window,),
    "surface": (_Role.Base, _Role.Button, _Role.ToolTipBase),
    "well": (_Role.AlternateBase,),
    "ink": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "faint": (_Role.PlaceholderText,),
    "accent": (_Role.Highlight, _Role.Link, _Role.Accent),
    "on_accent": (_Role.HighlightedText,),
}


class Theme(QObject):
    changed = Signal()

    def __init__(self, choice: str) -> None:
        super().__init__()
        self.choice = choice
        self._name = ""
        self._colours: dict[str, str] = {}
        font = QApplication.font()
        font.setFamilies(["Inter", "Segoe UI", "Noto Sans", font.family()])
        font.setPointSizeF(max(font.pointSizeF(), 9.75))
        QApplication.setFont(font)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def __getitem__(self, name: str) -> str:
        return self._colours[name]

    def colour(self, name: str, opacity: float = 1.0) -> QColor:
        colour = QColor(self._colours[name])
        colour.setAlphaF(opacity)
        return colour

    def choose(self, choice: str) -> None:
        """ "light", "dark" or "system"."""
        self.choice = choice
        self._apply()

    def _apply(self) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        name = self.choice if self.choice in ("light", "dark") else "dark" if system_is_dark else "light"
        if name == self._name:
            return
        self._name, self._colours = name, json.loads(resource(f"themes/{name}.json").read_text())
        palette = QPalette(self.colour("surface"), self.colour("window"))
        for colour, roles in _PALETTE.items():
            for role in roles:
                palette.setColor(role, self.colour(colour))
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.setPalette(palette)
        application.setStyleSheet(Template(resource("themes/style.qss").read_text()).substitute(self._colours))
        self.changed.emit()


def code_font(smaller_by: float = 0.0) -> QFont:
    font = QFont(["JetBrains Mono", "Cascadia Mono", "Menlo", "Consolas", "DejaVu Sans Mono", "monospace"])
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPointSizeF(QApplication.font().pointSizeF() - 0.4 - smaller_by)
    font.setFeature(QFont.Tag("calt"), 0)  # No ligatures: code should read as it is typed.
    return font


def small_font() -> QFont:
    font = QApplication.font()
    font.setPointSizeF(font.pointSizeF() - 1)
    return font
