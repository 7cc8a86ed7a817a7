"""One launch for speed.py, which prints when things happened on the system's monotonic clock.

"empty" is a bare PySide6 window. "launch" and "run" go through the app's own entry point, and watch its window.
"""

import json
import sys
import time
from typing import Any

moments: dict[str, float] = {}


def after_next_paint(widget: Any, then: Any) -> None:
    from PySide6.QtCore import QEvent, QObject, QTimer

    class Watcher(QObject):
        def eventFilter(self, _: QObject, event: QEvent) -> bool:
            if event.type() == QEvent.Type.Paint:
                widget.removeEventFilter(self)
                QTimer.singleShot(0, then)
            return False

    widget.installEventFilter(Watcher(widget))


def empty() -> None:
    from PySide6.QtWidgets import QApplication, QMainWindow

    application, window = QApplication([]), QMainWindow()

    def painted() -> None:
        moments["typing"] = time.monotonic()
        application.quit()

    after_next_paint(window, painted)
    window.show()
    application.exec()


def watch_launch(window: Any) -> None:
    from PySide6.QtCore import QEvent, Qt
    from PySide6.QtGui import QKeyEvent
    from PySide6.QtWidgets import QApplication

    def note(name: str) -> None:
        moments.setdefault(name, time.monotonic())
        if len(moments) == 2:
            window.close()

    def type_a_key() -> None:
        box = window.prompt.box
        box.textChanged.connect(lambda: note("typing"))
        QApplication.postEvent(box, QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_A, Qt.KeyboardModifier.NoModifier, "a"))

    def rows_loaded() -> None:
        if window.evidence.table.model.rowCount() and window.prompt.cards:
            after_next_paint(window.evidence.table.view.viewport(), lambda: note("session"))

    after_next_paint(window.prompt.box.viewport(), type_a_key)
    window.evidence.table.model.loaded.connect(rows_loaded)


def watch_run(window: Any) -> None:
    """From the click on Run, with freshly edited code, to the moment that the pipeline's first line prints."""
    import asyncio

    async def click_run() -> None:
        await asyncio.sleep(3)  # A user reads before running; the spare sandbox is ready by then.
        window.code.editor.replace_all(f"import time; print(time.monotonic())\n# {time.time()}")
        clicked = time.monotonic()
        window.code.run_button.click()
        while window.workspace.job:
            await asyncio.sleep(0.05)
        moments["run"] = float(window.workspace.run.output) - clicked
        window.close()

    window.engine.start(click_run())


def app(watch: Any) -> None:
    """Hooks the window's creation without loading anything ahead of the app's own order."""
    from workbench.__main__ import main
    from workbench.ui import launch

    check_libraries = launch._qt_problem

    def check_then_hook() -> str:
        problem = check_libraries()
        from workbench.ui.window import Window

        show = Window.show
        Window.show = lambda window: (watch(window), show(window))
        return problem

    launch._qt_problem = check_then_hook
    sys.argv[1:] = []
    main()


if __name__ == "__main__":
    try:
        empty() if sys.argv[1] == "empty" else app(watch_launch if sys.argv[1] == "launch" else watch_run)
    finally:
        print(json.dumps(moments))
