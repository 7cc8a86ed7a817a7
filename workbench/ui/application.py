"""The Qt application and its asyncio loop."""

import asyncio
import signal
import sys

import qasync
from PySide6.QtWidgets import QApplication

from workbench.app.engine_link import EngineLink
from workbench.ui.window import Window


def run_application(link: EngineLink) -> int:
    application = QApplication(sys.argv)
    application.setApplicationName("Search Workbench")
    application.setDesktopFileName("search-workbench")
    application.setStyle("Fusion")
    with qasync.QEventLoop(application) as loop:
        asyncio.set_event_loop(loop)
        window = Window(link, loop)
        if sys.platform != "win32":
            for number in (signal.SIGINT, signal.SIGTERM):
                loop.add_signal_handler(number, window.close)
        window.show()
        loop.run_forever()
    return 0
