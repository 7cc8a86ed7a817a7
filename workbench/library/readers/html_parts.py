"""What the markup itself says that each part of a page is: by tag, ARIA role, class and id."""

import enum
import functools
import re
from collections.abc import Callable

from workbench.library.readers.html_text import HEADINGS, Element, is_block

_NEVER_TEXT = {"script", "style", "template", "svg", "select", "iframe", "title", "textarea", "video", "audio"}
_FURNITURE_ROLES = {"navigation", "banner", "contentinfo", "search"}
_PERMALINK_SIGNS = ("#", "¶", "§")
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


class Part(enum.Enum):
    COMMENTS = enum.auto()
    CLUTTER = enum.auto()  # Never what a reader came for.
    COPY = enum.auto()  # Hidden, and there for search engines.
    TRIMMING = enum.auto()  # Stands around a story. On any other page it is content.


_WORDS = {
    Part.COMMENTS: "comments? commentlist disqus respond",
    Part.CLUTTER: (
        "ads? adverts? advertisements? advertising sponsored promos? outbrain taboola "
        "cookies? consent gdpr newsletters? subscribe signup paywall popup modal "
        "share sharing sharedaddy social related relatedposts recommended trending popular "
        "menu nav navbar navigation breadcrumbs? pagination pager skip toolbar feedback sidebar rail footer"
    ),
    Part.TRIMMING: (
        "byline authors? bio date dateline time timestamp published updated meta metadata tags categories "
        "caption credits? gallery slideshow slider carousel player cta btn button print disclaimer copyright "
        "teaser more next prev previous nocontent hidden dek standfirst subtitle excerpt"
    ),
}
_PATTERNS = {part: re.compile(rf"\b(?:{words.replace(' ', '|')})\b") for part, words in _WORDS.items()}
# These say what an element has or is filed under, and not what it is.
_DESCRIBES = re.compile(r"(?:^|[-_])(?:has|with|no|non|not|without)[-_]|^(?:tag|category|topic|type|format)-|embed")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TAGS = {
    "figcaption": Part.TRIMMING, "footer": Part.TRIMMING, "form": Part.TRIMMING,
    "header": Part.TRIMMING, "noscript": Part.CLUTTER,
}  # fmt: skip


def empty(element: Element) -> None:
    """Unlike taking it out, this does not copy the text around it, again for each of many siblings."""
    element.clear(keep_tail=True)


def _remove(outer: Element, unwanted: Callable[[Element], bool]) -> None:
    for element in outer:
        if unwanted(element):
            empty(element)
        elif len(element):
            _remove(element, unwanted)


def remove_unseen(root: Element) -> None:
    """Code, controls and what is hidden."""
    _remove(root, _is_unseen)


def _is_unseen(element: Element) -> bool:
    tag = element.tag
    if tag in _NEVER_TEXT:
        return True
    if tag == "button":  # In a heading, it is the heading of a section that folds.
        outer = element.getparent()
        return outer.tag not in (*HEADINGS, "dt", "th") or len(outer) > 1 or bool((outer.text or "").strip())
    if not len(element) and (element.text or "").strip() in _PERMALINK_SIGNS:
        links = [element] if tag == "a" else element.iterancestors("a")
        if any(link.get("href", "").startswith("#") for link in links):
            return True
    if tag == "head":  # The parser may leave a page's first element there, if it is of a kind that it does not know.
        return not is_block(element)
    # A tab that is not in front is one click away.
    return element.get("hidden") not in (None, "until-found") and element.get("role") != "tabpanel"


def remove_furniture(root: Element) -> None:
    """What the markup states to be the site's and not the page's."""
    _remove(root, _is_furniture)


def _is_furniture(element: Element) -> bool:
    tag = element.tag
    if tag in ("nav", "dialog") or element.get("role") in _FURNITURE_ROLES:
        return element.find(".//main") is None  # A tag that was left open takes in the whole page.
    if tag in ("footer", "aside") or (tag == "header" and element.find(".//h1") is None):
        inside = (outer.tag in ("main", "article") or outer.get("role") == "main" for outer in element.iterancestors())
        return not any(inside) and element.find(".//main") is None
    return False


def part_of(element: Element) -> Part | None:
    named = _named(element.get("class", ""))
    if not named and (name := element.get("id")) and (named := _named(name)) and _is_anchor(element, name):
        named = None
    if not named and _INVISIBLE.search(element.get("style", "")):
        # Without microdata it may be text that a click unfolds.
        return Part.COPY if element.find(".//*[@itemprop]") is not None else Part.TRIMMING
    return named or _TAGS.get(element.tag)


@functools.lru_cache(4096)
def _named(names: str) -> Part | None:
    words = " ".join(_WORD.findall(" ".join(name for name in names[:500].split() if not _DESCRIBES.search(name))))
    return next((part for part, pattern in _PATTERNS.items() if pattern.search(words.lower())), None)


def _is_anchor(element: Element, name: str) -> bool:
    """A manual's section on cookies has the id "cookies", made from its heading."""
    if "." in name:
        return True
    heading = element if element.tag in (*HEADINGS, "dt") else next(element.iterchildren(*HEADINGS), None)
    if heading is None:
        return False
    words = set(_WORD.findall("".join(heading.itertext())[:200].lower()))
    return heading is element or any(word.lower() in words for word in _WORD.findall(name))
