"""The Qt application: first a window to type in, then the asyncio loop and the rest."""

import importlib
import signal
import sys

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from workbench.app.engine_link import EngineLink
from workbench.ui.window import Window

_PAINT_WAIT_MILLISECONDS = 300  # A window that starts minimised is never painted.


def run_application(link: EngineLink) -> int:
    application = QApplication(sys.argv)
    application.setApplicationName("Search Workbench")
    application.setDesktopFileName("search-workbench")
    application.setStyle("Fusion")
    window = Window()
    _show(window)
    for module in ("asyncio", "workbench.app.views", "workbench.ui.assembly"):
        application.processEvents()
        importlib.import_module(module)

    import asyncio

    import qasync

    from workbench.ui.assembly import Assembly

    with qasync.QEventLoop(application) as loop:
        asyncio.set_event_loop(loop)
        assembly = Assembly(window, link, loop)
        if sys.platform != "win32":
            for number in (signal.SIGINT, signal.SIGTERM):
                loop.add_signal_handler(number, window.close)
        if window.isVisible():
            loop.run_forever()
        else:
            assembly.close()
    return 0


def _show(window: Window) -> None:
    waiting = QEventLoop()
    window.painted.connect(waiting.quit)
    QTimer.singleShot(_PAINT_WAIT_MILLISECONDS, waiting, waiting.quit)
    window.show()
    waiting.exec()
