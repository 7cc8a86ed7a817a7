"""A page's own text, without menus and footers, with headings, lists and table rows as in Markdown."""

import re
from collections.abc import Iterator
from typing import Any

import lxml.html
from lxml import etree

from workbench.library.readers.reading import Reading, Unreadable, iso_date

Element = Any

_NOT_CONTENT = etree.XPath(
    "//script | //style | //template | //svg | //nav | //button | //select | //iframe | //dialog | //*[@hidden]"
    " | //*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='search']"
    " | //*[self::footer or self::aside or (self::header and not(.//h1))][not(ancestor::main or ancestor::article)]"
    " | //a[starts-with(@href, '#')]/descendant-or-self::*[not(*)][normalize-space() = '#' or normalize-space() = '¶']"
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = {
    *_HEADINGS, "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl",
    "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "li", "main", "ol", "p", "pre",
    "section", "summary", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul",
}  # fmt: skip
_DATE_NAMES = ("article:published_time", "citation_publication_date", "citation_date", "dc.date", "date")
_LINE_BREAK = "\x00"  # Decoding has removed every real one.


def read_html(markup: str, *, whole: bool = False) -> Reading:
    """`whole` is for markup that has no page around it, such as the body of a mail."""
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        root = lxml.html.document_fromstring(markup.encode("utf-8", "replace"), parser=parser)
    except etree.ParserError:
        raise Unreadable("it has no text") from None
    reading = _about(root)
    for element in _NOT_CONTENT(root):
        if element.getparent() is not None:
            element.drop_tree()
    mains = [] if whole else root.xpath("//main | //*[@role='main']")
    try:
        reading.text = "\n\n".join(_blocks(mains[0])) if len(mains) == 1 else ""
        reading.text = reading.text or "\n\n".join(block for body in root.iter("body") for block in _blocks(body))
    except RecursionError:
        raise Unreadable("its markup is nested too deeply; save it as text") from None
    return reading


def _about(root: Element) -> Reading:
    tags: dict[str, list[str]] = {}
    for tag in root.iter("meta"):
        name = tag.get("property") or tag.get("name") or tag.get("itemprop") or ""
        tags.setdefault(name.lower(), []).append(tag.get("content") or "")
    written_dates = [*(d for name in (*_DATE_NAMES, "datepublished") for d in tags.get(name, ()))]
    written_dates += root.xpath("//time/@datetime")[:1]
    meta = {
        "authors": tags.get("citation_author") or tags.get("author"),
        "doi": "".join(tags.get("citation_doi", ())[:1]),
        "canonical_url": "".join(root.xpath("//link[@rel='canonical']/@href")[:1]),
    }
    title = root.xpath("string(//title[not(ancestor::svg)])").strip() or root.xpath("string(//h1)")
    date = next(filter(None, map(iso_date, written_dates)), None)
    return Reading("", " ".join(title.split())[:300], date, {name: value for name, value in meta.items() if value})


def _blocks(element: Element) -> Iterator[str]:
    pending = [element.text or ""]

    def paragraph() -> Iterator[str]:
        lines = (" ".join(line.split()) for line in "".join(pending).split(_LINE_BREAK))
        pending.clear()
        if text := "\n".join(lines).strip():
            yield text

    for child in element:
        if child.tag in _BLOCKS or next(child.iterdescendants(*_BLOCKS), None) is not None:
            yield from paragraph()
            yield from filter(None, _block(child))
        else:
            pending.append(_inline(child))
        pending.append(child.tail or "")
    yield from paragraph()


def _inline(element: Element) -> str:
    if element.tag == "br":
        return _LINE_BREAK
    text = (element.text or "") + "".join(_inline(child) + (child.tail or "") for child in element)
    # Without a mark, 10<sup>6</sup> would read as 106.
    return f"^{text}" if element.tag == "sup" and text[:1].isdigit() else text


def _one_line(element: Element) -> str:
    return " ".join(" ".join(_blocks(element)).split())


def _block(element: Element) -> Iterator[str]:
    if element.tag in _HEADINGS:
        if words := _one_line(element):
            yield f"{'#' * int(element.tag[1])} {words}"
    elif element.tag == "pre":
        if text := _inline(element).replace(_LINE_BREAK, "\n").strip("\n").rstrip():
            yield f"```\n{text}\n```"
    elif element.tag in ("ul", "ol") and element.find("li") is not None:
        yield "\n".join(_list_items(element))
    elif element.tag == "dl" and element.find("dt") is not None:
        yield from _definitions(element)
    elif element.tag == "table" and not element.xpath(".//table | .//h1 | .//h2 | .//h3"):  # Those are for layout.
        yield from (_one_line(caption) for caption in element.iter("caption"))
        rows = ([_one_line(cell).replace("|", "¦") for cell in row.iter("td", "th")] for row in element.iter("tr"))
        yield "\n".join(f"| {' | '.join(cells)} |" for cells in rows if any(cells))
    else:
        yield from _blocks(element)


def _list_items(element: Element) -> Iterator[str]:
    for item in element:
        text = "\n".join(_blocks(item) if item.tag == "li" else _block(item))
        if text.startswith("#"):
            yield f"\n{text}"
        elif text:
            yield "- " + text.replace("\n", "\n  ")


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
