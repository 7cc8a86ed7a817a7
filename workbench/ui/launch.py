"""Starts the engine, then Qt, so that the two load side by side."""

import gc
import os
import sys

from workbench import system_libraries
from workbench.app.engine_link import EngineLink


def launch() -> int:
    gc.disable()  # Start-up makes many objects and no garbage. The window turns it on again.
    link = EngineLink()
    link.request("open_session", (None,), lambda _: None)  # Has the last run in memory when the window asks for it.
    try:
        if problem := _qt_problem():
            print(f"The window cannot open: {problem}", file=sys.stderr)
            return 1
        from workbench.ui.application import run_application

        return run_application(link)
    finally:
        link.close()


def _qt_problem() -> str:
    """Qt would abort the process without saying which library it lacks."""
    uses_x11 = os.environ.get("QT_QPA_PLATFORM", "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb") == "xcb"
    absent = system_libraries.missing(system_libraries.QT if uses_x11 else system_libraries.QT_WITHOUT_X11)
    if not absent:
        return ""
    return f"Qt needs {', '.join(library.file for library in absent)}.\n{system_libraries.advice(absent)}"
