"""Cuts a page down to what a reader came for.

Losing content is worse than keeping a menu. So most pages lose only the parts that their markup names as clutter.
Only a story, which is running prose with nothing of a reference page about it, is narrowed to its paragraphs.
"""

import re
from collections import Counter
from itertools import islice, takewhile

from workbench.library.readers.html_about import Genre
from workbench.library.readers.html_outline import Box, outline
from workbench.library.readers.html_parts import Part, remove_furniture
from workbench.library.readers.html_story import SHORTEST_STORY, narrow_to_story
from workbench.library.readers.html_text import Element

_MOST_ELEMENTS_WEIGHED = 100_000  # In a page of more, the menus are too small a share to be worth the time.
_HEADINGS_TRIED = 30
_FRONT_PAGE = re.compile(r"/|https?://[^/]+/?")


def main_text(root: Element, title: str, genre: Genre, host: str) -> Element:
    """Empties the other parts, and gives the element that holds what is left."""
    remove_furniture(root)
    main = _main(root)
    scope = root if main is None else main
    if scope.xpath("count(descendant::*)") > _MOST_ELEMENTS_WEIGHED:
        return scope
    page = outline(scope, _headline(scope, title))
    content = _content_whatever_its_name(page)
    page.remove(lambda box: box not in content and _is_clutter(box, genre))
    # Where the comments are all that there is, the page is a thread.
    is_thread = genre is Genre.THREAD or _prose_outside_comments(page) < SHORTEST_STORY
    if not is_thread:
        page.remove(_is_comments)
    is_story = genre is Genre.ARTICLE and not is_thread and narrow_to_story(page, host)
    if not is_story and (main is None or (genre is Genre.ARTICLE and not is_thread)):
        _remove_unnamed_menus(page, article=genre is Genre.ARTICLE)
    return scope


def _main(root: Element) -> Element | None:
    mains = [e for e in root.iter() if e.tag == "main" or e.get("role") == "main"]
    if mains and all(mains[0] in other.iterancestors() for other in mains[1:]):
        return mains[0] if any(text.strip() for text in mains[0].itertext()) else None
    return None


def _headline(scope: Element, title: str) -> Element | None:
    """The heading that says most of the page's title. The first h1 is often the site's name."""
    title_words = set(re.findall(r"\w+", title.casefold()))

    def likeness(heading: Element) -> float:
        words = set(re.findall(r"\w+", " ".join(heading.itertext())[:500].casefold()))
        shared = len(words & title_words)
        links = [*heading.iter("a"), *heading.iterancestors("a")]
        if any(_FRONT_PAGE.fullmatch(link.get("href", "")) for link in links):
            return 0
        if heading.tag == "h1":
            return shared + 0.5 if words else 0
        return shared if shared > 0.8 * len(words) and shared > len(title_words) / 2 else 0

    headings = [*islice(scope.iter("h1"), _HEADINGS_TRIED), *islice(scope.iter("h2", "h3"), _HEADINGS_TRIED)]
    best = max(headings, key=likeness, default=None)
    return best if best is not None and likeness(best) else None


def _content_whatever_its_name(page: Box) -> set[Box]:
    """The boxes around the bulk of the prose, and the entries of a listing that makes up most of the page."""
    content = set()
    # A short notice may well have less prose than its cookie banner.
    bulk = max(page.size.prose / 2, 2 * SHORTEST_STORY)
    for box in page.walk():
        if (box.size.prose > bulk and box.part is not Part.COPY) or box.size.text > 0.8 * page.size.text:
            content.add(box)
        if len(box.children) > 2 and box.size.text > page.size.text / 2:
            [(kind, count)] = Counter(child.kind for child in box.children).most_common(1)
            entries = [child for child in box.children if child.kind == kind]
            if count > 2 and sum(entry.size.text for entry in entries) > page.size.text / 2:
                content.update(entry for entry in entries if entry.part is entries[0].part)
    return content


def _remove_unnamed_menus(page: Box, *, article: bool) -> None:
    """Boxes of links above the headline, and on an article's page those outside the article's column."""
    column = page
    while inner := [box for box in column.children if box.size.headline and box.size.prose > 0.8 * page.size.prose]:
        column = inner[0]
    # With more links than prose the page may be an index, whose lists can stand anywhere.
    is_prose = column.size.prose > max(SHORTEST_STORY, page.size.linked - column.size.linked)
    above: set[Box] = set()
    if page.size.headline:
        above.update(takewhile(lambda box: not box.own.headline, page.walk()))
    elif page.size.prose > max(SHORTEST_STORY, page.size.linked):
        above.update(takewhile(lambda box: not box.own.prose, page.walk()))
    beside = set(page.walk()) - set(column.walk()) if article and is_prose else set()

    def leads_away(box: Box) -> bool:
        if box.size.mostly_links and not box.size.prose:
            return box in above or box in beside
        return box in beside and box.is_teaser

    page.remove(lambda box: not box.size.facts and leads_away(box))


def _is_clutter(box: Box, genre: Genre) -> bool:
    # A side column often has an advisory's key facts. Beside an article, a table is a calendar or share prices.
    has_facts = box.size.identifier if genre is Genre.ARTICLE else box.size.facts
    return box.part in (Part.CLUTTER, Part.COPY) and not has_facts


def _is_comments(box: Box) -> bool:
    return box.part is Part.COMMENTS and not box.size.headline


def _prose_outside_comments(box: Box) -> float:
    return box.own.prose + sum(_prose_outside_comments(child) for child in box.children if not _is_comments(child))
