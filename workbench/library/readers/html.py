"""A page's own text, without menus and footers, with headings, lists and table rows as in Markdown."""

import contextlib
from urllib.parse import urljoin

from workbench.library.readers.html_about import About
from workbench.library.readers.html_parts import remove_unseen
from workbench.library.readers.html_text import Element, text_of
from workbench.library.readers.html_tree import parse
from workbench.library.readers.main_text import main_text
from workbench.library.readers.reading import Reading


def read_html(markup: str, *, whole: bool = False) -> Reading:
    """`whole` is for markup that has no page around it, such as the body of a mail."""
    root = parse(markup)
    about = About(root)
    reading, genre, host = about.reading(), about.genre(), about.host()
    base = next((tag.get("href") for tag in root.iter("base") if tag.get("href")), "")
    remove_unseen(root)
    all_links = _links(root)
    main = root if whole else main_text(root, reading.title, genre, host)
    reading.text = text_of(main)
    reading.links = _under(base.strip(), _links(main) + all_links)
    # A page that is nothing but a menu is a table of contents.
    return reading if reading.text or whole else read_html(markup, whole=True)


def _links(element: Element) -> list[str]:
    return [href for link in element.iter("a", "area") if (href := link.get("href"))]


def _under(base: str, links: list[str]) -> list[str]:
    if not base:
        return links
    joined = []
    for link in (link.strip() for link in dict.fromkeys(links) if not link.startswith("#")):
        with contextlib.suppress(ValueError):
            joined.append(urljoin(base, link))
    return joined
