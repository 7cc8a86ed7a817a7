"""What one question may spend."""

from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from workbench.errors import WrongCall
from workbench.runtime.budget import Budget, amount, read_limit
from workbench.ui.commands import Commands
from workbench.ui.widgets import button, column, label, row

_TITLES = {
    "searches": "Web &searches",
    "fetches": "&Fetches",
    "tokens": "&Tokens",
    "dollars": "&Dollars",
    "minutes": "&Minutes",
}
_ABOUT = (
    "For each question, over all its runs. Stored calls and your own collections cost nothing. "
    "Dollars are estimated from list prices."
)


class BudgetDialog(QDialog):
    def __init__(self, parent: QWidget, commands: Commands, budget: Budget) -> None:
        super().__init__(parent)
        self._commands = commands
        run = commands.workspace.run
        self._goes_on = bool(run and run.ran_out and not commands.workspace.job)
        self.fields: dict[str, QLineEdit] = {}
        form = QFormLayout(verticalSpacing=9, horizontalSpacing=14)
        for name, title in _TITLES.items():
            limit = getattr(budget, name)
            self.fields[name] = field = QLineEdit("" if limit is None else f"{limit:.12g}", placeholderText="No limit")
            field.setFixedWidth(120)
            used = label(f"{amount(name, run.spent[name])} so far" if run else "", "muted")
            form.addRow(title_label := label(title), row(field, used, None, gap=12))
            title_label.setBuddy(field)
        self.problem = label(name="problem", wrap=True)
        self.problem.hide()
        self.save = button("Save and go on" if self._goes_on else "Save", "primary", self._save)
        self.save.setDefault(True)
        layout = column(label(_ABOUT, "muted", wrap=True), margins=(20, 18), gap=14)
        layout.addLayout(form)
        layout.addWidget(self.problem)
        layout.addLayout(row(None, button("Cancel", on_click=self.reject), self.save))
        self.setLayout(layout)
        self.resize(440, layout.totalHeightForWidth(440))

    def _save(self) -> None:
        limits, commands, goes_on = {}, self._commands, self._goes_on
        for name, field in self.fields.items():
            try:
                limits[name] = read_limit(f"{name}={field.text().strip() or 'none'}")[1]
            except WrongCall:
                self.problem.setText(f"Give {name} as a number such as 200, or leave it empty.")
                self.problem.show()
                return

        async def save() -> None:
            await commands.engine.call("save_budget", Budget(**limits))  # type: ignore[arg-type]
            await commands.update_overview()
            if goes_on:
                commands.run()

        commands.engine.start(save())
        self.accept()
