"""How much of its budget the question has used, by the limit that is nearest."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QProgressBar

from workbench.runtime.budget import amount
from workbench.ui.theme import small_font
from workbench.ui.widgets import button, column, tooltip
from workbench.ui.workspace import Workspace

_STEPS = 1000


class Meter(QFrame):
    def __init__(self, workspace: Workspace, edit_budget: QAction) -> None:
        super().__init__()
        self._workspace = workspace
        self.text = button("", "quiet", edit_budget.trigger)
        self.text.setFont(small_font())
        self._bar = QProgressBar(textVisible=False, maximum=_STEPS)
        self._bar.setObjectName("meter")
        self._bar.setFixedHeight(3)
        self.setLayout(column(self.text, self._bar))
        self.setFixedWidth(200)
        self.hide()
        workspace.run_changed.connect(self._refresh)
        workspace.overview_changed.connect(self._refresh)

    def _refresh(self) -> None:
        run, budget = self._workspace.run, self._workspace.overview.budget
        limits = {name: getattr(budget, name) for name, used in (run.spent if run else {}).items() if used}
        shares = {name: run.spent[name] / limit for name, limit in limits.items() if run and limit}
        self.setVisible(bool(shares))
        if run and shares:
            lines = {
                name: f"{amount(name, run.spent[name]).partition(' ')[0]} of {amount(name, limits[name])}"
                for name in shares
            }
            nearest = max(shares, key=shares.__getitem__)
            self.text.setText(lines[nearest])
            self._bar.setValue(round(min(shares[nearest], 1) * _STEPS))
            self.setToolTip(tooltip("\n".join(["This question's budget:", *lines.values()])))
