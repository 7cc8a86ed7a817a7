"""The window's frame, with the box to type a question in. It loads little, so that it shows early.

`Assembly` fills it while the engine is still loading.
"""

from typing import Any

from PySide6.QtCore import QByteArray, QSettings, Qt, Signal
from PySide6.QtGui import QCloseEvent, QPaintEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QSplitter, QWidget

from workbench import paths
from workbench.ui.actions import MENUS
from workbench.ui.composer import Composer
from workbench.ui.theme import Theme
from workbench.ui.widgets import column, frame

_ROOM_FOR_SIDEBAR = 1300


class Window(QMainWindow):
    painted = Signal()
    closing = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Search Workbench")
        self._remembered = QSettings(str(paths.home() / "window.ini"), QSettings.Format.IniFormat)
        self.theme = Theme(str(self._remembered.value("theme", "system")))
        self.menus = {title: self.menuBar().addMenu(title) for title in MENUS}
        self.statusBar().setSizeGripEnabled(False)

        self.composer = Composer()
        self.prompt_room = column(None, column(self.composer, margins=(12, 12)))
        self.code_room, self.evidence_room = column(), column()
        self._splitters = {"panes": (panes := QSplitter(childrenCollapsible=False, handleWidth=1))}
        for room in (self.prompt_room, self.code_room, self.evidence_room):
            panes.addWidget(pane := frame("pane", room))
            pane.setMinimumWidth(260)
        self.centre = column(panes)
        self.centre.setStretchFactor(panes, 1)
        self.setCentralWidget(frame("", self.centre))
        self.docks = {title: QDockWidget(title) for title in ("Sessions", "Files", "Library")}
        for title, dock in self.docks.items():
            dock.setObjectName(title)
            dock.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetClosable)
            dock.setTitleBarWidget(QWidget())
            dock.setWidget(frame("", column()))
            dock.setMinimumWidth(140)
            self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, dock)
        self._restore_layout(panes)
        self.composer.box.setFocus()

    def remember(self, name: str, splitter: QSplitter) -> None:
        splitter.restoreState(self._saved(name))
        self._splitters[name] = splitter

    def show_sidebar(self, shown: bool) -> None:
        for dock in self.docks.values():
            dock.setVisible(shown)

    def _saved(self, name: str) -> Any:
        return self._remembered.value(name, QByteArray())

    def _restore_layout(self, panes: QSplitter) -> None:
        if self.restoreGeometry(self._saved("geometry")):
            self.restoreState(self._saved("docks"))
            panes.restoreState(self._saved("panes"))
            return
        room, docks = self.screen().availableGeometry(), list(self.docks.values())
        self.resize(min(1720, room.width()), min(1000, room.height() - 30))
        self.resizeDocks(docks, [200] * 3, Qt.Orientation.Horizontal)
        self.resizeDocks(docks, [420, 140, 300], Qt.Orientation.Vertical)
        panes.setSizes([330, 480, 690])
        self.show_sidebar(room.width() >= _ROOM_FOR_SIDEBAR)

    def paintEvent(self, _: QPaintEvent) -> None:
        self.painted.emit()

    def closeEvent(self, event: QCloseEvent) -> None:
        layout = {"theme": self.theme.choice, "geometry": self.saveGeometry(), "docks": self.saveState()}
        for name, value in (layout | {name: one.saveState() for name, one in self._splitters.items()}).items():
            self._remembered.setValue(name, value)
        self._remembered.sync()
        self.closing.emit()
        event.accept()
