"""A PDF's page as it was printed, with the quote marked."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QDialog, QScrollArea, QWidget

from workbench.app.views import PageImage, SourceView
from workbench.errors import WorkbenchError
from workbench.ui.dialogs import prepared
from workbench.ui.engine_client import EngineClient
from workbench.ui.widgets import button, column, label, row

_PAGE_WIDTH = 900
_MARK = QColor("#ffe28a")  # A page is white in either theme.


class PdfViewer(QDialog):
    def __init__(self, parent: QWidget, engine: EngineClient, run: str, source: SourceView) -> None:
        super().__init__(parent)
        prepared(self, source.title)
        self._engine, self._asked = engine, (run, source.pick.source)
        self._quote = source.text[slice(*source.marks[0].span)] if source.marks else ""
        self._quoted_page = self._number = source.page or 1
        self._open = True
        self.shown: PageImage | None = None
        self.picture, self.position = label(wrap=True), label("", "muted")
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setWidget(self.picture)
        self.earlier = button("Previous", on_click=lambda: self._turn_to(self._number - 1))
        self.later = button("Next", on_click=lambda: self._turn_to(self._number + 1))
        bar = row(self.earlier, self.later, self.position, None, button("Close", on_click=self.close), margins=(14, 8))
        self.setLayout(column(self._scroll, bar))
        self.resize(_PAGE_WIDTH + 14, min(1000, self.screen().availableGeometry().height() - 80))
        self._turn_to(self._number)

    def done(self, result: int) -> None:
        self._open = False
        super().done(result)

    def _turn_to(self, number: int) -> None:
        async def turn() -> None:
            quote = self._quote if number - self._quoted_page in (0, 1) else ""
            width = round(_PAGE_WIDTH * self.devicePixelRatioF())
            try:
                page = await self._engine.call("pdf_page", *self._asked, number, quote, width)
            except WorkbenchError as problem:
                if self._open:
                    self.picture.setText(str(problem))
                return
            if self._open:
                self._show(page)

        self.earlier.setEnabled(False)
        self.later.setEnabled(False)
        self._engine.start(turn())

    def _show(self, page: PageImage) -> None:
        self.shown, self._number = page, page.number
        picture = QPixmap.fromImage(
            QImage(page.rgb, page.width, page.height, page.width * 3, QImage.Format.Format_RGB888)
        )
        with QPainter(picture) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Darken)
            for mark in page.marks:
                painter.fillRect(QRectF(*mark).adjusted(-3, -3, 3, 3), _MARK)
        picture.setDevicePixelRatio(ratio := self.devicePixelRatioF())
        self.picture.setPixmap(picture)
        self.picture.setFixedSize(picture.deviceIndependentSize().toSize())
        self.position.setText(f"Page {page.number:,} of {page.pages:,}")
        self.earlier.setEnabled(page.number > 1)
        self.later.setEnabled(page.number < page.pages)
        top = page.marks[0][1] / ratio - self._scroll.height() / 3 if page.marks else 0
        self._scroll.verticalScrollBar().setValue(round(top))
