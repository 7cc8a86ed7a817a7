"""Pygments colours, a line at a time."""

import functools
from typing import Any, get_args

from PySide6.QtGui import QSyntaxHighlighter, QTextCharFormat, QTextDocument

from workbench.ui.theme import Theme
from workbench.ui.widgets import utf16_length

_COLOURS = {
    "Token.Comment": "muted",
    "Token.Keyword": "keyword",
    "Token.Operator.Word": "keyword",
    "Token.Literal.String": "string",
    "Token.Literal.Number": "number",
    "Token.Name.Builtin": "function",
    "Token.Name.Function": "function",
    "Token.Name.Class": "function",
}
# A block's state is the position here of the triple quote that is still open at its end.
_OPEN_QUOTES = ("", '"""', "'''")
_LONGEST_LINE = 2000


@functools.cache
def load_lexer() -> tuple[Any, set[str]]:
    """The lexer and the SDK's names. It takes a tenth of a second, so the editor calls it on another thread first."""
    from pygments.lexers.python import PythonLexer

    from sandbox_runner.messages import Operation

    return PythonLexer(), {*get_args(Operation), "Query", "Queries", "Sources", "Records"} - {"slice"}


class Highlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument, theme: Theme) -> None:
        super().__init__(document)
        self._theme = theme
        theme.changed.connect(self.rehighlight)

    def highlightBlock(self, text: str) -> None:
        opening = _OPEN_QUOTES[max(self.previousBlockState(), 0)]
        line = f"x={opening}{text[:_LONGEST_LINE]}" if opening else text[:_LONGEST_LINE]
        skipped = len(opening) + 2 if opening else 0
        lexer, sdk_names = load_lexer()
        kind = ""
        # The letter on a line of its own is lexed as a string only if one is still open.
        for start, token, value in lexer.get_tokens_unprocessed(f"{line}\nx"):
            kind = str(token)
            colour = next((colour for prefix, colour in _COLOURS.items() if kind.startswith(prefix)), None)
            if value in sdk_names and line[start + len(value) :].startswith("(") and kind.startswith("Token.Name"):
                colour = "accent"
            begin, end = max(start - skipped, 0), max(start + len(value) - skipped, 0)
            if colour:
                style = QTextCharFormat()
                style.setForeground(self._theme.colour(colour))
                style.setFontItalic(colour == "muted")
                self.setFormat(utf16_length(text[:begin]), utf16_length(text[begin:end]), style)
        last = max(_OPEN_QUOTES[1:], key=line.rfind)
        still_open = kind.startswith("Token.Literal.String") and last in line
        self.setCurrentBlockState(_OPEN_QUOTES.index(last) if still_open else 0)
