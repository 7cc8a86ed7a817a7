"""Turns the HTML and JATS in titles, snippets and abstracts into plain text."""

import html
import re

from workbench.providers.services.hits import text

# Only tags known by name, for `vector<int>` and `p<0.05` are text.
_REST = r"(?:\s+[\w:-]+=[^<>]*)?\s*/?>"
_BLOCK = re.compile(rf"</?(?:jats:)?(?:p|br|div|sec|title|li|list-item|h[1-6]|abstract){_REST}", re.IGNORECASE)
_INLINE = re.compile(
    rf"</?(?:(?:jats|mml|ns\d):[\w-]+|a|b|i|u|em|strong|span|sub|sup|scp|sc|tt|italic|bold|ul|ol|inf){_REST}",
    re.IGNORECASE,
)


def plain(markup: object) -> str:
    """A blank line parts paragraphs."""
    blocks = (" ".join(html.unescape(_INLINE.sub("", block)).split()) for block in _BLOCK.split(text(markup)))
    return "\n\n".join(filter(None, blocks))


def plain_line(markup: object) -> str:
    return " ".join(plain(markup).split())
