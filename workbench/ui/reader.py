"""The selected source: its fate, its path through the steps, and its text with the quote marked."""

import re

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QFont, QSyntaxHighlighter, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QTextEdit

from workbench.app.views import SourceView
from workbench.ui.commands import Commands
from workbench.ui.theme import FATE_SIGNS, Theme, small_font
from workbench.ui.widgets import OneLine, button, column, escaped, frame, label, row, utf16_length

_CHECKS_LISTED = 4
_STRUCTURE_MARKS = re.compile(r"#{1,6} |[`=*-]{3,}$")


class _Structure(QSyntaxHighlighter):
    """Headings stand out, and the marks that make them one step back."""

    def __init__(self, document: QTextDocument, theme: Theme) -> None:
        super().__init__(document)
        self._theme = theme
        theme.changed.connect(self.rehighlight)

    def highlightBlock(self, text: str) -> None:
        if marks := _STRUCTURE_MARKS.match(text):
            bold = QTextCharFormat()
            bold.setFontWeight(QFont.Weight.DemiBold)
            self.setFormat(0, utf16_length(text), bold)
            self.setFormat(0, marks.end(), self._theme.colour("faint"))


class Reader(QFrame):
    def __init__(self, commands: Commands, theme: Theme) -> None:
        super().__init__()
        self._commands, self._theme = commands, theme
        self._workspace = workspace = commands.workspace
        self._shown_text = ""
        self.title = OneLine("heading")
        self._address = OneLine("muted")
        self._open = button("Open in browser", "quiet", self._open_page)
        self.show_pdf = button("", "quiet", self._show_pdf)
        self.supply = button("Use a saved copy…", "quiet", self._supply_copy)
        self.fate = label(wrap=True, rich=True)
        self.fate.linkActivated.connect(lambda line: workspace.line_wanted.emit(int(line)))
        for small in (self._address, self.fate, self._open, self.show_pdf, self.supply):
            small.setFont(small_font())
        self._header = frame(
            "readerHeader",
            column(
                row(self.title, self.supply, self.show_pdf, self._open),
                self._address,
                self.fate,
                margins=(14, 7),
                gap=2,
            ),
        )
        self.text = QPlainTextEdit(
            readOnly=True, placeholderText="Select a source, a value or a citation to read it here."
        )
        self.text.setAccessibleName("Source text")
        self.text.document().setDocumentMargin(12)
        self._structure = _Structure(self.text.document(), theme)
        self.setLayout(column(self._header, self.text))
        workspace.source_changed.connect(self._show)
        theme.changed.connect(self._show)
        self._show()

    def _open_page(self) -> None:
        if (source := self._workspace.source) and _is_web(source.url):
            QDesktopServices.openUrl(QUrl(source.url))

    def _supply_copy(self) -> None:
        if source := self._workspace.source:
            self._workspace.copy_wanted.emit(source.url)

    def _show_pdf(self) -> None:
        from workbench.ui.pdf_viewer import PdfViewer

        if (source := self._workspace.source) and self._workspace.run:
            PdfViewer(self, self._commands.engine, self._workspace.run.id, source).show()

    def _show(self) -> None:
        source = self._workspace.source
        self._header.setVisible(source is not None)
        if (text := (source.text or "(No text was retrieved.)") if source else "") != self._shown_text:
            self._shown_text = text
            self.text.setPlainText(text)
        self.text.setExtraSelections(self._marks(source) if source else [])
        if source is None:
            return
        self.title.say(source.title)
        page = f"page {source.page}" if source.page and source.marks else ""
        self._address.say(" · ".join(filter(None, (page, source.url, source.date))))
        self.show_pdf.setText(f"Show {page or 'the PDF'}")
        self.show_pdf.setVisible(source.has_pdf)
        self.supply.setVisible(source.could_not_be_read and _is_web(source.url))
        self._open.setVisible(_is_web(source.url))
        self.fate.setText("<br>".join(self._facts(source)))
        if source.marks:
            cursor = self.text.textCursor()
            cursor.setPosition(utf16_length(source.text[: source.marks[0].span[0]]))
            self.text.setTextCursor(cursor)
            self.layout().activate()  # type: ignore[union-attr]
            self.text.centerCursor()
            scroll = self.text.verticalScrollBar()
            scroll.setValue(scroll.value() + scroll.pageStep() // 4 * bool(scroll.value()))

    def _facts(self, source: SourceView) -> list[str]:
        theme, steps = self._theme, self._workspace.run.steps if self._workspace.run else []

        def coloured(text: str, colour: str) -> str:
            return f'<span style="color: {theme[colour]}">{escaped(text)}</span>'

        subject = source.fate.title() if source.pick.record is None else f"Record {source.fate}"
        fate = f"{FATE_SIGNS[source.fate]} {subject}"
        line = f'<a href="{source.line}" style="color: {theme["accent"]}; text-decoration: none">line {source.line}</a>'
        path = " → ".join(
            f"{steps[number].name}{f' ({what})' if what else ''}"
            for number, what in source.path.items()
            if number < len(steps)
        )
        facts = [f"<b>{coloured(fate, source.fate)}</b> at {line}: {escaped(source.reason)}", coloured(path, "muted")]
        checks = sorted(source.checks, key=lambda check: check[0])[:_CHECKS_LISTED]
        facts += [
            f"{coloured('✓' if ok else '✕', 'kept' if ok else 'failed')} {escaped(words)}" for ok, words in checks
        ]
        if source.snippet_only and source.text and not source.could_not_be_read:
            facts.append(coloured("Only a search snippet was read, not the page. Add .fetch() to read it.", "dropped"))
        return facts

    def _marks(self, source: SourceView) -> list[QTextEdit.ExtraSelection]:
        selections = []
        for mark in reversed(source.marks):  # The strong ones come first, and are drawn last.
            cursor, style = QTextCursor(self.text.document()), QTextCharFormat()
            cursor.setPosition(utf16_length(source.text[: mark.span[0]]))
            cursor.setPosition(utf16_length(source.text[: mark.span[1]]), QTextCursor.MoveMode.KeepAnchor)
            style.setBackground(self._theme.colour("mark" if mark.strong else "faint_mark"))
            selection = QTextEdit.ExtraSelection()
            selection.cursor, selection.format = cursor, style
            selections.append(selection)
        return selections


def _is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))
