"""Narrows a news story or a blog post to its headline and its own paragraphs."""

import re
from collections.abc import Iterator
from itertools import dropwhile, islice, takewhile

from workbench.evidence.twins import host_of
from workbench.library.readers.html_outline import IDENTIFIER, Box
from workbench.library.readers.html_text import HEADINGS

SHORTEST_STORY = 300
_BULK = 0.7  # The box that has this much of the prose is the story.
_RUNNING_TEXT = {"p", "ul", "ol", "dl", "blockquote"}
_STATES_A_VALUE = re.compile(r"\d|:\s*\w")
_NUMBERED_CAPTION = re.compile(r"\s*(?:fig(?:ure)?|tab(?:le)?|chart|listing)\.? *\d", re.IGNORECASE)


def narrow_to_story(page: Box, host: str) -> bool:
    """Leaves the page as it is, and gives False, if it turns out to be no story, whatever it calls itself."""
    if page.size.facts:
        return False
    path = [page]
    while inner := _inner_story(path[-1]):
        path.append(inner)
    story = path[-1]
    titled = next((box for box in reversed(path) if box.size.headline), page)
    is_marked = any(box.element.get("itemprop") == "articleBody" for box in path)
    # What reads as a story may be the introduction to an index.
    rival = max(_text_from_headline_on(titled), _longest_list_after(story, page))
    if story.size.mostly_links or (not is_marked and rival > 3 * story.size.plain):
        return False
    headline = [box for box in page.walk() if box.own.headline]
    whole = {inner for box in (*headline, *_lead(titled, path), story) for inner in box.walk()}
    around = _holders(page, whole)
    page.remove(lambda box: box not in whole and box not in around)
    for box in around:
        _remove_loose_text(box)
    trimmings = {box for box in story.walk() if _is_trimming(box, story)}
    trimmings.update(_labels(story))
    signposts = [box for box in story.walk() if _is_signpost(box, host)]
    # Any more of them, and the links are what the page is for.
    if sum(box.own.linked for box in {inner for box in signposts for inner in box.walk()}) < story.size.plain / 3:
        trimmings.update(signposts)
    story.remove(trimmings.__contains__)
    _remove_headings_of_nothing(story)
    return True


def _inner_story(box: Box) -> Box | None:
    for child in box.children:
        # The other stories on the page may well be longer.
        if child.tag == "article" and child.size.headline and child.size.prose > 2 * SHORTEST_STORY:
            return child
    inner = max(box.children, key=lambda child: child.prose_seen, default=None)
    if inner is None or inner.prose_seen < _BULK * box.size.prose or inner.tag in (*_RUNNING_TEXT, "li"):
        return None
    others = (child for child in box.children if child is not inner and not child.part)
    return None if box.own.prose or any(_goes_on(inner, other) for other in others) else inner


def _goes_on(inner: Box, other: Box) -> bool:
    """Whether a neighbour is more of the same text."""
    if other.size.linked * 3 >= other.size.plain or other.size.headline or other.is_teaser:
        return False
    if other.tag in ("ul", "ol", "dl") or (
        other.size.prose and (other.kind == inner.kind or other.tag in _RUNNING_TEXT)
    ):
        return True
    # A section, however short, under a heading of the same level.
    theirs, ours = ([box.tag for box in islice(_written(part), 2)] for part in (other, inner))
    return len(theirs) == 2 and theirs[0] in HEADINGS and theirs[0] == ours[0] and not _opens_with_headline(inner)


def _opens_with_headline(box: Box) -> bool:
    return any(first.own.headline for first in islice(_written(box), 1))


def _written(box: Box) -> Iterator[Box]:
    return (inner for inner in box.walk() if inner.own.text)


def _text_from_headline_on(box: Box) -> int:
    start = next((n for n, child in enumerate(box.children) if child.size.headline), 0)
    return sum(child.size.text for child in box.children[start:]) + box.own.text


def _longest_list_after(story: Box, page: Box) -> int:
    following = dropwhile(lambda box: box is not story, page.walk())
    return max((box.size.text for box in following if box.tag in ("ul", "ol", "dl", "table")), default=0)


def _lead(titled: Box, path: list[Box]) -> Iterator[Box]:
    """The paragraphs between the headline and the story."""
    waiting, begun = [titled], False
    while waiting and (box := waiting.pop()) is not path[-1]:
        begun |= box.own.headline
        if box.size.headline or box in path:
            waiting += reversed(box.children)
        elif begun and not box.part and not box.is_teaser:
            if box.own.prose:
                yield box
            else:
                waiting += reversed(box.children)


def _holders(box: Box, held: set[Box]) -> set[Box]:
    holders: set[Box] = set()
    for outer in reversed(list(box.walk())):
        if outer not in held and any(c in held or c in holders for c in outer.children):
            holders.add(outer)
    return holders


def _remove_loose_text(box: Box) -> None:
    kept = {child.element for child in box.children}
    box.element.text = None
    for element in box.element:
        element.tail = None
        if element not in kept:
            element.clear()


def _words(box: Box) -> str:
    return "".join(box.element.itertext())


def _is_trimming(box: Box, story: Box) -> bool:
    if box.tag == "aside" and box.size.linked:
        return True
    is_minor = box.size.prose < story.size.prose / 3 and box.size.plain < story.size.plain * 0.7
    return bool(box.part) and is_minor and not _NUMBERED_CAPTION.match(_words(box))


def _labels(story: Box) -> Iterator[Box]:
    """Stray words above the headline, and between paragraphs where the author's own words all stand in those."""
    if story.size.headline:
        yield from (box for box in takewhile(lambda box: not box.own.headline, story.walk()) if not box.size.prose)
    if sum(box.own.prose for box in story.walk() if box.tag in ("p", "li")) > 0.8 * story.size.prose:
        waiting = list(story.children)
        while waiting:
            box = waiting.pop()
            if box.tag not in (*_RUNNING_TEXT, *HEADINGS, "table", "summary"):
                waiting += box.children
                if not box.children and not box.size.prose and not _STATES_A_VALUE.search(_words(box)):
                    yield box


def _is_signpost(box: Box, host: str) -> bool:
    """Links to the site's other pages. Those that lead elsewhere, or name an identifier, are the story's sources."""
    if not box.size.mostly_links or box.size.prose or box.tag == "li" or IDENTIFIER.search(_words(box)):
        return False
    if box.tag in HEADINGS:
        return False
    # A button that shares the page has the page's address within its own.
    targets = [link.get("href", "") for link in box.element.iter("a")]
    return 2 * sum(not host_of(target) or bool(host and host in target) for target in targets) >= len(targets)


def _remove_headings_of_nothing(story: Box) -> None:
    """Those of the lists and comments that have gone."""
    last = list(_written(story))
    unwanted = set()
    while last and last[-1].tag in HEADINGS and not story.own.text:
        unwanted.add(last.pop())
    story.remove(unwanted.__contains__)
