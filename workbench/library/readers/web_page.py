"""What a fetched page turns out to be: a document, a wall in front of one, or a pointer to another address."""

import contextlib
import enum
import re
from dataclasses import dataclass

from workbench.library.readers import read_document
from workbench.library.readers.decoding import decode
from workbench.library.readers.reading import Reading, Unreadable

_LONGEST_WALL = 2500  # Characters of main text.
_ALWAYS_LOOKED_AT = 600
_WORDS_OF_WALLS = (
    b"subscri", b"accessibleforfree", b"this article", b"cookie", b'"password"', b"captcha", b"human", b"javascript is",
    b"enable javascript", b"in to continue",
)  # fmt: skip
_MARKUP = re.compile(rb"<(?:!doctype\s+html|html|head|body)\b", re.IGNORECASE)
_REFRESH = re.compile(r"\s*(\d{1,9})[\d.]*\s*[;,]\s*(?:url\s*=\s*)?[\"']?([^\"']+)", re.IGNORECASE)
_LONGEST_REFRESH_SECONDS = 10
_LONGEST_FORWARDING_NOTE = 500


class Wall(enum.Enum):
    BOT_CHECK = "a bot check stands in its place"
    LOGIN = "it is behind a login wall"
    PAYWALL = "it is behind a paywall"
    PAYWALL_AHEAD = "only its opening or abstract is free"  # Which is content still.
    COOKIES = "it is behind a cookie wall"
    JAVASCRIPT = "it needs JavaScript to show its text"


@dataclass(slots=True)
class WebPage:
    reading: Reading | None = None
    problem: str = ""  # Why there is no reading.
    interrupted: bool = False  # The cause may not be in the page.
    wall: Wall | None = None
    moved_to: str = ""
    pdf_url: str = ""
    doi: str = ""


def read_web_page(data: bytes, *, is_html: bool, charset: str | None = None, refused: bool = False) -> WebPage:
    """`refused`: it came with an error status, so less is needed to call it a wall."""
    page = WebPage()
    try:
        page.reading = read_document(data, declared_html=is_html, charset=charset)
        page.reading.original = None
    except Unreadable as problem:
        page.problem = str(problem)
    text = page.reading.text if page.reading else ""
    if is_html or _MARKUP.search(data, 0, 1000):
        # Parsing it again would cost every page a third more.
        lowered = data.lower()
        is_short = len(text) <= _ALWAYS_LOOKED_AT or (len(text) <= _LONGEST_WALL and refused)
        is_doubtful = is_short or (len(text) <= _LONGEST_WALL and any(word in lowered for word in _WORDS_OF_WALLS))
        if is_doubtful or b"citation_pdf_url" in lowered or (b"refresh" in lowered and b"http-equiv" in lowered):
            with contextlib.suppress(Unreadable):
                _look_closer(page, decode(data, charset), text, refused)
    return page


def _look_closer(page: WebPage, markup: str, text: str, refused: bool) -> None:
    from workbench.library.readers.html_about import About
    from workbench.library.readers.html_tree import parse
    from workbench.library.readers.walls import wall_of

    root = parse(markup)
    for tag in root.iter("meta"):
        content = tag.get("content", "").strip()
        if tag.get("name", "").lower() == "citation_pdf_url":
            page.pdf_url = page.pdf_url or content
        elif tag.get("http-equiv", "").lower() == "refresh" and (refresh := _REFRESH.match(content)):
            # With a delay and a text of its own it is a page that moves on later, as when a session ends.
            longest = _LONGEST_REFRESH_SECONDS if len(text) < _LONGEST_FORWARDING_NOTE else 0
            if int(refresh[1]) <= longest and next(tag.iterancestors("noscript"), None) is None:
                page.moved_to = page.moved_to or refresh[2].strip()
    if len(text) <= _LONGEST_WALL:
        about = About(root).reading()
        page.doi = about.meta.get("doi", "")
        page.wall = wall_of(root, markup, about.title, text, refused=refused)
        if page.wall is Wall.PAYWALL_AHEAD and page.reading:
            page.wall, page.reading.meta["paywalled"] = None, True
        if page.wall is Wall.BOT_CHECK:  # It refreshes to itself with a token, for ever.
            page.moved_to = ""
