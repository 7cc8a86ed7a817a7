"""One launch for speed.py, which prints when things happened on the system's monotonic clock.

"empty" is a bare PySide6 window. "launch" and "run" go through the app's own entry point, and watch its window.
"""

import importlib
import json
import sys
import time
from typing import Any

moments: dict[str, float] = {}
lengths: dict[str, float] = {}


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


def watch_typing(window: Any) -> None:
    """Types a key after the first paint, and then notes the longest that any later key would have waited."""
    from PySide6.QtCore import QEvent, Qt, QTimer
    from PySide6.QtGui import QKeyEvent
    from PySide6.QtWidgets import QApplication

    box, ticks = window.composer.box, QTimer(window, interval=1)
    last = [0.0]

    def tick() -> None:
        lengths["stall"] = max(lengths.get("stall", 0), time.monotonic() - last[0])
        last[0] = time.monotonic()

    def typed() -> None:
        if "typing" not in moments:
            moments["typing"] = last[0] = time.monotonic()
            ticks.start()

    ticks.timeout.connect(tick)
    box.textChanged.connect(typed)
    key = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_A, Qt.KeyboardModifier.NoModifier, "a")
    after_next_paint(box.viewport(), lambda: QApplication.sendEvent(box, key))


async def watch_session(parts: Any) -> None:
    """Until the last session's answer, code, graph and table have been painted."""

    def painted() -> None:
        moments["session"] = time.monotonic()
        parts.window.close()

    def rows_loaded() -> None:
        if parts.evidence.table.model.rowCount() and parts.prompt.cards:
            after_next_paint(parts.evidence.table.view.viewport(), painted)

    await parts.complete.wait()
    parts.evidence.table.model.loaded.connect(rows_loaded)


async def watch_run(parts: Any) -> None:
    """From the click on Run, with freshly edited code, to the moment that the pipeline's first line prints."""
    import asyncio

    await asyncio.sleep(3)  # A user reads before running; the spare sandbox is ready by then.
    parts.code.editor.replace_all(f"import time; print(time.monotonic())\n# {time.time()}")
    clicked = time.monotonic()
    parts.code.run_button.click()
    while parts.workspace.job:
        await asyncio.sleep(0.05)
    lengths["run"] = float(parts.workspace.run.output) - clicked
    parts.window.close()


def app(watch: Any) -> None:
    """Hooks each part just as the app loads it, so that nothing is loaded ahead of the app's own order."""
    from workbench.__main__ import main
    from workbench.ui import launch

    def after(owner: Any, name: str, hook: Any) -> None:
        original = getattr(owner, name)

        def hooked(*arguments: Any, **options: Any) -> Any:
            result = original(*arguments, **options)
            hook(*arguments)
            return result

        setattr(owner, name, hooked)

    def hook_window() -> None:
        from workbench.ui.window import Window

        after(Window, "show", watch_typing)
        after(importlib, "import_module", hook_assembly)

    def hook_assembly(module: str, *_: Any) -> None:
        if module == "workbench.ui.assembly":
            after(sys.modules[module].Assembly, "__init__", lambda parts, *_: parts.engine.start(watch(parts)))

    after(launch, "_qt_problem", hook_window)
    sys.argv[1:] = []
    main()


if __name__ == "__main__":
    try:
        empty() if sys.argv[1] == "empty" else app(watch_session if sys.argv[1] == "launch" else watch_run)
    finally:
        print(json.dumps([moments, lengths]))
