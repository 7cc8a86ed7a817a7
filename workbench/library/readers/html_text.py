"""Writes HTML elements as text, with headings, lists and table rows as in Markdown."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

Element = Any

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCKS = frozenset({
    *HEADINGS, "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl",
    "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "li", "main", "ol", "p", "pre",
    "section", "summary", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul",
})  # fmt: skip
_DEEPEST_INDENT = 8
_LINE_BREAK = "\x00"  # Decoding has removed every real one.


def text_of(element: Element) -> str:
    return "\n\n".join(filter(None, _block(element)))


def is_block(element: Element) -> bool:
    if element.tag in BLOCKS or not len(element):
        return element.tag in BLOCKS
    # lxml's own search is slow to start, and far quicker than Python's once it runs.
    first = [inner.tag for inner in islice(element.iterdescendants(), 20)]
    if len(first) < 20:
        return not BLOCKS.isdisjoint(first)
    return next(element.iterdescendants(*BLOCKS), None) is not None


def is_data_table(element: Element) -> bool:
    """A table of one cell, or one that holds tables or the page's headings, is only there for layout."""
    if element.tag != "table" or next(element.iterdescendants("table", "h1", "h2", "h3"), None) is not None:
        return False
    return element.find(".//tr") is not None and len(list(islice(element.iter("td", "th"), 2))) == 2


def _one_line(element: Element) -> str:
    return " ".join((" ".join(_blocks(element)) if len(element) else element.text or "").split())


def _blocks(element: Element) -> Iterator[str]:
    pending = [element.text or ""]
    for child in element:
        if is_block(child):
            if text := _paragraph(pending):
                yield text
            pending.clear()
            yield from filter(None, _block(child))
        else:
            pending.append(_inline(child))
        pending.append(child.tail or "")
    if text := _paragraph(pending):
        yield text


def _paragraph(pieces: list[str]) -> str:
    return "\n".join([" ".join(line.split()) for line in "".join(pieces).split(_LINE_BREAK)]).strip()


def _inline(element: Element) -> str:
    if element.tag == "br":
        return _LINE_BREAK
    text = (element.text or "") + "".join([_inline(child) + (child.tail or "") for child in element])
    # Without a mark, 10<sup>6</sup> would read as 106.
    return f"^{text}" if element.tag == "sup" and text[:1].isdigit() else text


def _block(element: Element) -> Iterator[str]:
    tag = element.tag
    if tag in HEADINGS and not any(outer.tag in HEADINGS for outer in element.iterancestors()):
        if words := _one_line(element):
            yield f"{'#' * int(tag[1])} {words}"
    elif tag == "pre":
        if text := _inline(element).replace(_LINE_BREAK, "\n").strip("\n").rstrip():
            yield f"```\n{text}\n```"
    elif tag in ("ul", "ol") and element.find("li") is not None:
        yield "\n".join(_list_items(element))
    elif tag == "dl" and element.find("dt") is not None:
        yield from _definitions(element)
    elif is_data_table(element):
        yield from (_one_line(caption) for caption in _outermost(element, "caption"))
        rows = (
            [_one_line(cell).replace("|", "¦") for cell in _outermost(row, "td", "th")]
            for row in _outermost(element, "tr")
        )
        yield "\n".join(f"| {' | '.join(cells)} |" for cells in rows if any(cells))
    else:
        yield from _blocks(element)


def _outermost(element: Element, *tags: str) -> Iterator[Element]:
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in ("tr", "caption"):
            yield from _outermost(child, *tags)


def _list_items(element: Element) -> Iterator[str]:
    is_deep = next(islice(element.iterancestors("ul", "ol"), _DEEPEST_INDENT, None), None) is not None
    for item in element:
        text = "\n".join(_blocks(item) if item.tag == "li" else _block(item))
        if text.startswith("#"):
            yield f"\n{text}"
        elif text:
            yield "- " + (text if is_deep else text.replace("\n", "\n  "))


def _definitions(element: Element) -> Iterator[str]:
    """A term and its short definition share a line, as in "Status: final"."""
    term = None
    for child in element:
        blocks = [block for block in _block(child) if block]
        if child.tag == "dd" and term and blocks:
            if re.match(r"#|\||```", blocks[0]):
                yield term
            else:
                blocks[0] = f"{term.rstrip(':')}: " + re.sub(r"\n *- ", ", ", blocks[0].removeprefix("- "))
        elif term:
            yield term
        term = blocks.pop() if child.tag == "dt" and blocks and not blocks[-1].startswith("#") else None
        yield from blocks
    if term:
        yield term
