"""The model's endpoint, name and key, and the sandbox's time limit."""

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QLineEdit, QSpinBox, QWidget

from workbench.app.settings import OVERRIDES, Settings
from workbench.app.views import SettingsView
from workbench.ui.commands import Commands
from workbench.ui.theme import Theme, small_font
from workbench.ui.widgets import button, column, label, row

_WIDTH = 580
_ABOUT_MODELS = (
    "Any OpenAI-compatible server works: llama-server, Ollama, vLLM, LM Studio or a hosted service. It is sent your "
    "questions, your code, and the passages that it is asked to read. With no model, nothing is contacted."
)
_KEY_NOT_KEPT = "No keyring took the key, so it lasts until the app closes. Set OPENAI_API_KEY to keep it."


class SettingsDialog(QDialog):
    def __init__(self, parent: QWidget, commands: Commands, theme: Theme, view: SettingsView) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Settings")
        self._commands, self._theme, self._view = commands, theme, view
        self._open = True
        self._forget_key = False
        settings = view.settings

        self.endpoint = QLineEdit(settings.endpoint, placeholderText="https://api.openai.com/v1")
        self.model = QLineEdit(settings.model, placeholderText="None")
        for name, value in view.overridden.items():
            getattr(self, name).setText(f"{value}  (from {OVERRIDES[name]})")
            getattr(self, name).setEnabled(False)
        in_environment = "Using OPENAI_API_KEY" if view.has_environment_key else "None needed for most local servers"
        self.key = QLineEdit(placeholderText="Saved" if view.has_saved_key else in_environment)
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self._forget = button("Forget", on_click=lambda: self._forget_saved_key(in_environment))
        self.time_limit = QSpinBox(suffix=" seconds of a pipeline's own time", minimum=1, maximum=86_400)
        self.time_limit.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.time_limit.setValue(settings.time_limit)
        self.unconfined = QCheckBox("Run pipelines all the same. They may then reach my files or the network.")
        self.unconfined.setChecked(settings.run_unconfined)
        self.test = button("Test", on_click=lambda: commands.engine.start(self._try_model()))
        self.verdict = label(wrap=True)
        self.verdict.setMinimumHeight(self.fontMetrics().lineSpacing() * 3)
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignTop)
        where = (
            "Kept in the system keyring."
            if view.has_keyring
            else ("There is no system keyring here: a key lasts until the app closes. Set OPENAI_API_KEY to keep it.")
        )
        key_note = label(where, "muted", wrap=True)
        key_note.setFont(small_font())
        for wrapped in (key_note, self.verdict):  # The form sizes a row for its narrowest.
            wrapped.setMinimumWidth(_WIDTH - 140)

        form = QFormLayout(verticalSpacing=9, horizontalSpacing=14)
        form.addRow(label("Model", "heading"))
        form.addRow(label(_ABOUT_MODELS, "muted", wrap=True))
        form.addRow("&Endpoint", self.endpoint)
        form.addRow("&Model", self.model)
        form.addRow("Key", row(self.key, *[self._forget] * view.has_saved_key))
        form.addRow("", key_note)
        form.addRow(self.test, self.verdict)
        form.addRow(label("Sandbox", "heading"))
        form.addRow("&Time limit", self.time_limit)
        for layer, cause in view.missing_layers.items():
            form.addRow(label(f"{layer} is missing: {cause}", "problem", wrap=True))
        if view.missing_layers or settings.run_unconfined:
            form.addRow(self.unconfined)
        self.save = button("Save", "primary", lambda: commands.engine.start(self._save()))
        self.save.setDefault(True)
        layout = column(margins=(20, 18), gap=16)
        layout.addLayout(form)
        layout.addStretch()
        layout.addLayout(row(None, button("Cancel", on_click=self.reject), self.save))
        self.setLayout(layout)
        self.setMinimumWidth(_WIDTH)
        self.resize(_WIDTH, layout.totalHeightForWidth(_WIDTH))

    def done(self, result: int) -> None:
        self._open = False
        super().done(result)

    def _forget_saved_key(self, placeholder: str) -> None:
        self._forget_key = True
        self._forget.setEnabled(False)
        self.key.setPlaceholderText(placeholder)

    def _entered(self) -> tuple[Settings, str | None]:
        texts = {
            name: getattr(self._view.settings, name)
            if name in self._view.overridden
            else getattr(self, name).text().strip()
            for name in OVERRIDES
        }
        settings = replace(
            self._view.settings, **texts, time_limit=self.time_limit.value(), run_unconfined=self.unconfined.isChecked()
        )
        return settings, self.key.text().strip() or ("" if self._forget_key else None)

    async def _try_model(self) -> None:
        self.verdict.setStyleSheet("")
        self.verdict.setText("Asking the model…")
        worked, detail = await self._commands.engine.call("try_model", *self._entered())
        if self._open:
            self.verdict.setText(f"{'✓' if worked else '✕'} {detail}")
            self.verdict.setStyleSheet(f"color: {self._theme['kept' if worked else 'failed']}")

    async def _save(self) -> None:
        commands = self._commands
        if not await commands.engine.call("save_settings", *self._entered()):
            commands.workspace.told.emit(_KEY_NOT_KEPT, False)
        if self._open:
            self.accept()
        await commands.update_overview()
