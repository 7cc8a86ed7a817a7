"""Tells the title and author that someone gave a file from those that a program left in it."""

import re

from workbench.library.readers.fields import names_in

_LEFT_TITLE = re.compile(
    r"(untitled|unbenannt|sans titre|no title|title|unknown|none|anonymous|(word |new )?do[ck]ument|book|slide|sheet"
    r"|layout|print|paper|main|article|template|powerpoint presentation|presentation|pdf|scan|\W)[\s\d_-]*(document)?"
    r"|microsoft (word|powerpoint|excel) - .*"
    r"|.*\.(docx?|pdf|dvi|tex|indd|qxd|qxp|rtf|txt|pptx?|xlsx?|odt|e?ps|fm|tiff?|html?)"
    r"|(doi:|pii:|https?:|file:|[a-z]:\\|/).*|\S*[_\d]\S*[_\d]\S*|.* \d+\.\.\d+|[\W\d_]*",
    re.IGNORECASE,
)
_LEFT_AUTHOR = re.compile(
    r"(microsoft office |windows )?user\d*|admin(istrator)?|owner|author|unknown|\(?anonymous\)?"
    r"|python-docx|openpyxl|[\W\d_]*",
    re.IGNORECASE,
)


def real_title(title: str) -> str:
    title = " ".join(title[:500].split())
    return "" if _LEFT_TITLE.fullmatch(title) else title


def real_authors(authors: str) -> list[str]:
    return [name for name in names_in(" ".join(authors.split())) if not _LEFT_AUTHOR.fullmatch(name)]
