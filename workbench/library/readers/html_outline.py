"""A page as a tree of boxes, each of which knows how much text, link text and prose it holds.

Sizes are in bytes of UTF-8, which evens out the scripts that say more with a character.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from workbench.library.readers.html_parts import Part, empty, part_of
from workbench.library.readers.html_text import HEADINGS, Element, is_block, is_data_table

_SHORTEST_PROSE = 60
_LONGEST_TEASER = 500
_DOUBT = 0.2  # What prose counts for, seen from outside a part that is named as something else.
# Numbered notices, such as AB-2024-17, and versions of three parts, but not dates.
IDENTIFIER = re.compile(r"\b[A-Z]{2,}-(?:\d{4}|\d\d-\d\d)|(?<![\d.])\d{1,3}\.\d{1,2}\.\d{1,3}(?!\d|\.\d)")


@dataclass(slots=True)
class Size:
    plain: int = 0
    linked: int = 0
    prose: float = 0
    grid: bool = False  # It has a table or a block of code.
    identifier: bool = False  # It has one that is not just a link's text.
    headline: bool = False
    linked_heading: bool = False

    @property
    def text(self) -> int:
        return self.plain + self.linked

    @property
    def facts(self) -> bool:
        return self.grid or self.identifier

    @property
    def mostly_links(self) -> bool:
        return self.linked > 1.5 * self.plain


@dataclass(slots=True, eq=False)
class Box:
    element: Element
    tag: str
    part: Part | None
    own: Size = field(default_factory=Size)
    size: Size = field(default_factory=Size)  # With all that it holds.
    children: "list[Box]" = field(default_factory=list)
    opens_with_link: bool | None = None  # None while it has no text.

    @property
    def prose_seen(self) -> float:
        return self.size.prose * (_DOUBT if (self.part or self.is_teaser) and not self.size.headline else 1)

    @property
    def is_teaser(self) -> bool:
        """A link to another page, and a few lines about it."""
        leads_away = self.opens_with_link or self.size.linked_heading
        return bool(leads_away) and self.size.text < _LONGEST_TEASER and self.tag != "p"

    @property
    def kind(self) -> tuple[str, str]:
        """The posts of a thread, or the sections of a text, are of one kind."""
        return self.tag, self.element.get("class", "").strip().partition(" ")[0]

    def walk(self) -> "Iterator[Box]":
        waiting = [self]
        while waiting:
            yield (box := waiting.pop())
            waiting += reversed(box.children)

    def add_up(self) -> None:
        own = self.own
        size = self.size = Size(own.plain, own.linked, own.prose, own.grid, own.identifier, own.headline)
        for child in self.children:
            size.plain += child.size.plain
            size.linked += child.size.linked
            size.prose += child.prose_seen
            size.grid |= child.size.grid
            size.identifier |= child.size.identifier
            size.headline |= child.size.headline
            size.linked_heading |= child.size.linked_heading
        size.linked_heading |= self.tag in HEADINGS and size.mostly_links

    def remove(self, unwanted: "Callable[[Box], bool]") -> None:
        """Empties the unwanted boxes at any depth. The headline always stays."""
        kept = []
        for child in self.children:
            if not child.size.headline and unwanted(child):
                empty(child.element)
            else:
                if child.children:
                    child.remove(unwanted)
                kept.append(child)
        self.children = kept
        self.add_up()


def outline(element: Element, headline: Element | None, part: Part | None = None, linked: bool = False) -> Box:
    box = Box(element, element.tag, part)
    plain: list[str] = []
    links: list[str] = []
    # Within these a class such as "comment" or "date" names a token or a column, so they stay or go whole.
    whole = box.tag == "pre" or _is_grid(element)

    def note(text: str | None, linked: bool) -> None:
        if text:
            (links if linked else plain).append(text)
            if box.opens_with_link is None and not text.isspace():
                box.opens_with_link = linked

    def adopt(child: Box) -> None:
        box.children.append(child)
        if box.opens_with_link is None and not child.part:
            box.opens_with_link = child.opens_with_link

    def gather(inline: Element, linked: bool) -> None:
        linked = linked or (inline.tag == "a" and not inline.get("href", "#").startswith("#"))
        note(inline.text, linked)
        for child in inline:
            if len(child) or child.text:
                if not whole and is_block(child):
                    adopt(outline(child, headline, part_of(child), linked))
                elif not whole and inline is element and _stands_alone(child) and (named := part_of(child)):
                    adopt(outline(child, headline, named, linked))
                else:
                    gather(child, linked)
                    note(" " * whole, linked)
            note(child.tail, linked)

    gather(element, linked)
    text = " ".join("".join(plain).split())
    own = box.own
    own.plain, own.linked = len(text.encode()), len(" ".join("".join(links).split()).encode())
    own.prose = own.plain if own.plain >= _SHORTEST_PROSE and box.tag not in HEADINGS else 0
    own.grid = whole and bool(text)
    own.identifier = bool(IDENTIFIER.search(text))
    own.headline = element is headline
    box.add_up()
    return box


def _is_grid(element: Element) -> bool:
    return is_data_table(element) and element.xpath("boolean(descendant::tr[2]) and boolean(descendant::tr/*[2])")


def _stands_alone(inline: Element) -> bool:
    """Whatever its class, a phrase within a sentence belongs to the sentence."""
    previous = inline.getprevious()
    before = inline.getparent().text if previous is None else previous.tail
    return inline.tag != "code" and not f"{before or ''}{inline.tail or ''}".strip()
