"""Parses HTML into a tree that is small and shallow enough to walk, however the markup was written."""

import re

from lxml import etree

from workbench.library.readers.html_text import BLOCKS, Element
from workbench.library.readers.reading import Unreadable

MAX_ELEMENTS = 500_000
_MOST_ATTRIBUTE_PAIRS = 10**8
_MOST_STEPS_UP = 2 * 10**8
_ALWAYS_QUICK = 50_000  # Bytes.
_DEEPEST_KEPT = 70
_TALLEST_KEPT = 20
_TOO_DEEP = "its markup is nested too deeply; save it as text"
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)


def parse(markup: str) -> Element:
    # Browsers show what follows these end tags, while the parser would drop it.
    data = _PAGE_END.sub("", markup).encode("utf-8", "replace") or b" "
    if len(data) > _ALWAYS_QUICK:
        etree.fromstring(data, etree.HTMLParser(encoding="utf-8", huge_tree=True, target=_Census(data.count(b"<"))))
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(data, parser)
    if root is None:
        raise Unreadable("it has no text")
    if any("depth" in error.message for error in parser.error_log.filter_from_fatals()):
        raise Unreadable(_TOO_DEEP)
    if root.xpath(f"boolean({'/*' * (_DEEPEST_KEPT + _TALLEST_KEPT)})"):
        _flatten(root)
    return root


class _Census:
    """A pass over the tags that builds nothing, and so can refuse a tree before it is paid for."""

    def __init__(self, tags: int) -> None:
        self._elements = self._attribute_pairs = self._depth = 0
        self._deepest = _MOST_STEPS_UP / max(tags, 1)  # Any tag may cost libxml2 a walk up to the root.

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._elements += 1
        self._depth += 1
        # libxml2 walks past all of an element's attributes to add the next.
        self._attribute_pairs += len(attributes) ** 2
        if self._elements > MAX_ELEMENTS:
            raise Unreadable(f"it has more than {MAX_ELEMENTS:,} HTML elements; split it, or save it as text")
        if self._attribute_pairs > _MOST_ATTRIBUTE_PAIRS:
            raise Unreadable("its tags have thousands of attributes; save it as text")
        if self._depth > self._deepest:
            raise Unreadable(_TOO_DEEP)

    def end(self, tag: str) -> None:
        self._depth -= 1

    def close(self) -> None:
        """lxml requires it."""


def _flatten(root: Element) -> None:
    """Tags that are never closed nest the rest of the page. This unwraps them, and keeps the small parts within."""
    heights, wrappers = [0], []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        if event == "start":
            heights.append(0)
            continue
        height = heights.pop()
        heights[-1] = max(heights[-1], height + 1)
        if len(heights) > _DEEPEST_KEPT and height > _TALLEST_KEPT:
            wrappers.append(element)
    for element in wrappers:
        if element.tag in BLOCKS:  # Rules keep its text a paragraph of its own.
            element.insert(0, rule := etree.Element("hr"))
            rule.tail, element.text = element.text, None
            etree.SubElement(element, "hr")
        element.tag = "unwrapped"
    etree.strip_tags(root, "unwrapped")
