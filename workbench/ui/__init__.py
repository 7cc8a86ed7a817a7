"""The window. Its panes never call each other: they watch one Workspace."""
