"""Pick search services, paste their keys, and test each."""

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from workbench.app.views import ServicesView, ServiceView
from workbench.errors import WorkbenchError
from workbench.ui.commands import Commands
from workbench.ui.theme import Theme, small_font
from workbench.ui.widgets import button, column, frame, label, row

_WHEN = {"always": "For every search", "named": "Only when a pipeline names it", "fallback": "When another one fails"}
_KINDS = {"web": "Web", "reference": "Reference", "scholarly": "Scholarly", "security": "Security"}
_ABOUT = "A ticked service is sent your pipelines' queries. The others are never contacted."
_KEY_NOT_KEPT = "No keyring took the key, so it lasts until the app closes. Set its usual variable to keep it."
_NAME = Qt.ItemDataRole.UserRole


class ServicesDialog(QDialog):
    def __init__(self, parent: QWidget, commands: Commands, theme: Theme, view: ServicesView) -> None:
        super().__init__(parent)
        self._commands, self._theme = commands, theme
        self._saved = {service.name: service for service in view.services}
        self._edited, self._keys = dict(self._saved), dict[str, str]()
        self._shown = ""
        self._open = True

        self.list = QListWidget()
        self.list.setObjectName("framed")
        self.list.setAccessibleName("Services")
        self.list.setFixedWidth(210)
        self.items: dict[str, QListWidgetItem] = {}
        for kind, heading in _KINDS.items():
            QListWidgetItem(heading, self.list).setFlags(Qt.ItemFlag.NoItemFlags)
            for service in (service for service in view.services if service.kind == kind):
                self.items[service.name] = item = QListWidgetItem(service.title, self.list)
                item.setData(_NAME, service.name)
                item.setCheckState(Qt.CheckState.Checked if service.chosen else Qt.CheckState.Unchecked)

        self._title, self.terms, self._where = label("", "welcome"), label(wrap=True), label("", "muted", wrap=True)
        self._where.setFont(small_font())
        self.key, self.url, self.contact = QLineEdit(), QLineEdit(), QLineEdit(view.contact, placeholderText="Optional")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.when = QComboBox()
        self.when.addItems(list(_WHEN.values()))
        self.rate = QDoubleSpinBox(suffix=" requests a second", minimum=0.01, maximum=10_000)
        self.rate.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.test = button("Test", on_click=lambda: commands.engine.start(self._test()))
        self.verdict = label(wrap=True)
        self._form = form = QFormLayout(verticalSpacing=9, horizontalSpacing=14)
        fields = {"&Key": self.key, "&Address": self.url, "&Use it": self.when, "At &most": self.rate}
        for title, field in (fields | {"Your mail": self.contact}).items():
            form.addRow(title, field)
        details = column(self._title, self.terms, self._where, gap=10)
        details.addLayout(form)
        details.addLayout(row(self.test, None))
        details.addWidget(self.verdict)
        details.addStretch()
        self.problem = label("\n".join(view.problems), "problem", wrap=True)
        self.problem.setVisible(bool(view.problems))
        self.save = button("Save", "primary", lambda: commands.engine.start(self._save()))
        self.save.setDefault(True)
        buttons = row(None, button("Cancel", on_click=self.reject), self.save)
        middle = row(self.list, frame("", details), gap=20)
        middle.setStretch(1, 1)
        self.setLayout(
            column(label(_ABOUT, "muted", wrap=True), middle, self.problem, buttons, margins=(20, 18), gap=14)
        )
        self.resize(780, 640)

        self.list.currentItemChanged.connect(self._show)
        self.list.itemChanged.connect(self.list.setCurrentItem)
        self.key.textEdited.connect(lambda: self.items[self._shown].setCheckState(Qt.CheckState.Checked))
        first = next((service for service in view.services if service.chosen), view.services[0])
        self.list.setCurrentItem(self.items[first.name])
        if not first.chosen:  # Offered, and still only chosen by Save.
            self.items[first.name].setCheckState(Qt.CheckState.Checked)
            self.list.itemChanged.connect(self._withdraw_offer, Qt.ConnectionType.SingleShotConnection)

    def _withdraw_offer(self, changed: QListWidgetItem) -> None:
        """Someone who picks another service must not get the offered one too, unasked."""
        offered = next(iter(self._saved))
        if changed is not self.items[offered] and not self._keys.get(offered):
            with QSignalBlocker(self.list):
                self.items[offered].setCheckState(Qt.CheckState.Unchecked)
            self.list.viewport().update()

    def done(self, result: int) -> None:
        self._open = False
        super().done(result)

    def _keep_edits(self) -> None:
        if self._shown:
            service, rate = self._edited[self._shown], self.rate.value()
            usual = abs(rate - service.usual_rate) < 0.005
            when = list(_WHEN)[self.when.currentIndex()]
            edits = {"when": when, "url": self.url.text().strip(), "per_second": None if usual else rate}
            self._edited[self._shown], self._keys[self._shown] = replace(service, **edits), self.key.text().strip()

    def _show(self, item: QListWidgetItem) -> None:
        self._keep_edits()
        self._shown = item.data(_NAME)
        service = self._edited[self._shown]
        self._title.setText(service.title)
        self.terms.setText(service.terms)
        get_one = f" Get a key at {service.key_page}" * bool(service.key_page)
        self._where.setText(f'In a pipeline: within="{service.name}".{get_one}')
        source = "Saved" if service.key_source == "saved" else service.key_source and f"Using {service.key_source}"
        self.key.setPlaceholderText(source or ("Needed" if service.key == "needed" else "Optional"))
        self.key.setText(self._keys.get(service.name, ""))
        self.url.setPlaceholderText(service.usual_url or "Needed")
        self.url.setText(service.url)
        self.when.setCurrentIndex(list(_WHEN).index(service.when))
        self.rate.setValue(service.per_second or service.usual_rate)
        self._form.setRowVisible(self.key, service.key != "none")
        self._form.setRowVisible(self.contact, service.asks_for_contact)
        self.verdict.setText("")

    def _entered(self, name: str) -> tuple[ServiceView, str | None]:
        ticked = self.items[name].checkState() == Qt.CheckState.Checked
        given_up = self._saved[name].chosen and not ticked
        return replace(self._edited[name], chosen=ticked), "" if given_up else self._keys.get(name) or None

    async def _test(self) -> None:
        self._keep_edits()
        self.verdict.setStyleSheet("")
        self.verdict.setText("Searching…")
        name = self._shown
        worked, detail = await self._commands.engine.call("services.test", *self._entered(name))
        if self._open and name == self._shown:
            self.verdict.setText(f"{'✓' if worked else '✕'} {detail}")
            self.verdict.setStyleSheet(f"color: {self._theme['kept' if worked else 'failed']}")

    async def _save(self) -> None:
        self._keep_edits()
        changed = [
            (view, key) for view, key in map(self._entered, self._saved) if key or view != self._saved[view.name]
        ]
        try:
            kept = await self._commands.engine.call("services.save", changed, self.contact.text().strip())
        except WorkbenchError as problem:
            if self._open:
                self.problem.setText(str(problem))
                self.problem.show()
            return
        if not kept:
            self._commands.workspace.told.emit(_KEY_NOT_KEPT, False)
        if self._open:
            self.accept()
        await self._commands.update_overview()
