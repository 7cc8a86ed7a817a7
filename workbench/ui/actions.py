"""One table of actions, which feeds the menus, the shortcuts and the buttons."""

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

THEMES = ("system", "light", "dark")

# Each action's name, title and shortcuts. None is a separator.
MENUS: dict[str, list[tuple[str, ...] | None]] = {
    "&File": [
        ("new", "&New Session", "Ctrl+N"),
        ("rename", "&Rename Session…", "F2"),
        None,
        ("add_folder", "Add a &Folder of Documents…", "Ctrl+Shift+O"),
        ("add_files", "Add &Documents…", "Ctrl+O"),
        ("attach", "&Attach Files to the Session…", "Ctrl+Shift+A"),
        None,
        ("export", "&Export Report…", "Ctrl+E"),
        None,
        ("settings", "&Settings…", "Ctrl+,"),
        ("quit", "&Quit", "Ctrl+Q"),
    ],
    "&Edit": [
        ("undo", "&Undo", "Ctrl+Z"),
        ("redo", "&Redo", "Ctrl+Shift+Z"),
        None,
        ("cut", "Cu&t", "Ctrl+X"),
        ("copy", "&Copy", "Ctrl+C"),
        ("paste", "&Paste", "Ctrl+V"),
    ],
    "&Library": [
        ("collection", "Collection's &Details…", "Ctrl+I"),
        ("refresh_collection", "&Refresh the Collection"),
        ("remove_collection", "Re&move the Collection…"),
        None,
        ("services", "Search Ser&vices…"),
        ("search_models", "&Search Models…"),
    ],
    "&Run": [
        ("run", "&Run", "Ctrl+Return", "F5"),
        ("refresh", "Re&fresh: Make Every Call Again", "Ctrl+Shift+Return"),
        ("stop", "&Stop", "Ctrl+.", "Shift+F5"),
        None,
        ("budget", "&Budget…"),
    ],
    "&View": [
        ("to_prompt", "Go to &Prompt", "Ctrl+1", "Ctrl+L"),
        ("to_code", "Go to &Code", "Ctrl+2"),
        ("to_graph", "Go to &Graph", "Ctrl+3"),
        ("to_table", "Go to &Table", "Ctrl+4"),
        ("filter", "&Filter the Table", "Ctrl+F"),
        ("deselect", "Clear the Selection", "Esc"),
        None,
        ("sidebar", "Show or Hide the Side&bar", "Ctrl+B"),
        None,
        ("system", "&System Theme"),
        ("light", "&Light Theme"),
        ("dark", "&Dark Theme"),
    ],
    "&Help": [("guide", "SDK &Guide", "F1")],
}


def fill_menus(window: QMainWindow, menus: dict[str, QMenu]) -> dict[str, QAction]:
    actions = {}
    for title, entries in MENUS.items():
        menu = menus[title]
        for entry in entries:
            if entry is None:
                menu.addSeparator()
                continue
            name, text, *keys = entry
            actions[name] = QAction(text, window)
            actions[name].setShortcuts([QKeySequence(key) for key in keys])
            menu.addAction(actions[name])
    themes = QActionGroup(window)
    for name in THEMES:
        themes.addAction(actions[name]).setCheckable(True)
    return actions
