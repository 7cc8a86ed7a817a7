"""Drives the real window, with its real engine process."""

import asyncio

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from workbench.app.engine_link import EngineLink
from workbench.ui.assembly import Assembly
from workbench.ui.window import Window

LEFT = Qt.MouseButton.LeftButton


class App:
    def __init__(self, qtbot, loop):
        self.bot, self._loop = qtbot, loop
        self.window = None

    def open(self, wait=True, typed_at_once=""):
        self.link = EngineLink()
        self.window = Window()
        self.window.resize(1600, 900)
        self.window.show()
        self.bot.keyClicks(self.window.composer.box, typed_at_once)
        self.parts = Assembly(self.window, self.link, self._loop)
        self.workspace = self.parts.workspace
        if wait:
            self.until(lambda: self.workspace.session and self.workspace.overview.collections)
            self.editor, self.table = self.parts.code.editor, self.parts.evidence.table
        return self

    def close(self):
        if self.window:
            self.window.close()
            self.link.close()
            self.until(lambda: True)
            self.window.deleteLater()
            self.window = None

    def until(self, condition):
        async def waited():
            async with asyncio.timeout(60):
                await asyncio.sleep(0.005)
                while not (outcome := condition()):
                    await asyncio.sleep(0.005)
            return outcome

        return self._loop.run_until_complete(waited())

    def shown(self, kind):
        return self.until(lambda: next((one for one in self.window.findChildren(kind) if one.isVisible()), None))

    def settle(self):
        self.until(lambda: not self.workspace.job)
        self.until(lambda: not self.workspace.run or self.table.model.run == self.workspace.run.id)

    def ask(self, question):
        self.bot.keyClicks(self.parts.prompt.box, question)
        self.bot.keyClick(self.parts.prompt.box, Qt.Key.Key_Return)

    def run(self, code, wait=True):
        self.editor.replace_all(code)
        self.bot.mouseClick(self.parts.code.run_button, LEFT)
        if wait:
            self.settle()

    def column(self, name):
        model = self.table.model
        if name not in model.columns:
            return []
        return [model.index(row, model.columns.index(name)).data() for row in range(model.rowCount())]

    def click_cell(self, name, text):
        row = self.until(lambda: text in self.column(name) and self.column(name).index(text) + 1) - 1
        index, view = self.table.model.index(row, self.table.model.columns.index(name)), self.table.view
        before = self.workspace.source
        view.scrollTo(index)
        self.bot.mouseClick(view.viewport(), LEFT, pos=view.visualRect(index).center())
        self.until(lambda: self.workspace.source not in (None, before))

    def marked(self):
        strongest = self.parts.evidence.reader.text.extraSelections()[-1]
        return strongest.cursor.selectedText()

    def save_as(self, path):
        [dialog] = self.until(lambda: [d for d in self.window.findChildren(QFileDialog) if d.isVisible()])
        dialog.findChild(object, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.until(path.exists)

    @property
    def card(self):
        return list(self.parts.prompt.cards.values())[-1]
