"""Passages, and how well each one and each document answers a question, by words."""

import itertools
import math
import re
import weakref
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from workbench.evidence.page import Page, Section
from workbench.evidence.run import Span
from workbench.library import words

METHOD = "words-1"  # Part of a stored ranking's key. Change it when scores change.

_PASSAGE_CHARACTERS = 600
_PARAGRAPH = re.compile(r"\S.*?(?=\n[ \t]*\n|\Z)", re.DOTALL)
_PAIR_WEIGHT = 0.35
_IDENTIFIER_WEIGHT = 2  # Against all of a question's other words together.


@dataclass(frozen=True, slots=True)
class Passage:
    span: Span
    stems: str  # Spaced, with a space at each end: compact, and `count` finds words and pairs alike.


_passages: "weakref.WeakKeyDictionary[Page, list[Passage]]" = weakref.WeakKeyDictionary()


def split(page: Page, size: int = _PASSAGE_CHARACTERS) -> list[Span]:
    """Whole paragraphs of one section, about `size` long. A long paragraph is cut between sentences or rows."""
    spans: list[Span] = []
    for section in page.sections:
        opened = len(spans)
        for paragraph in _PARAGRAPH.finditer(page.text, section.heading[0], section.end):
            for start, end in _pieces(page, paragraph.span(), size):
                only_heading = len(spans) > opened and spans[-1][1] <= section.heading[1] + 1
                if len(spans) > opened and (only_heading or _fits(page, spans[-1][0], (start, end), size)):
                    start = spans.pop()[0]
                spans.append((start, end))
        if 0 < opened < len(spans) and _introduces(page, spans[opened - 1], section, spans[opened][1], size):
            spans[opened - 1 : opened + 1] = [(spans[opened - 1][0], spans[opened][1])]
    return [(start, start + len(page.text[start:end].rstrip())) for start, end in spans]


def _fits(page: Page, start: int, more: Span, size: int) -> bool:
    """What begins on a new page begins a new passage, so that a citation names the right page."""
    return more[1] - start <= size and page.text.find("\f", start, more[0]) < 0


def _introduces(page: Page, earlier: Span, section: Section, end: int, size: int) -> bool:
    """A bare heading, or a short opening of the section above, belongs with what follows."""
    if earlier[1] <= page.section_at(earlier[1] - 1).heading[1]:
        return True
    above = page.section_at(earlier[0])
    return (
        above is section.parent
        and earlier[0] == above.heading[0]
        and _fits(page, earlier[0], (section.heading[0], end), size)
    )


def heading_above(page: Page, position: int) -> str:
    """Of the section, for a passage that does not begin with it."""
    start, end = page.section_at(position).heading
    return page.text[start:end].partition("\n")[0].strip("# ")[:200] if end <= position else ""


def _pieces(page: Page, paragraph: Span, size: int) -> Iterable[Span]:
    if paragraph[1] - paragraph[0] <= size * 1.5:
        yield paragraph
        return
    for start, end in page.units_in(paragraph):
        start, end = max(start, paragraph[0]), min(end, paragraph[1])
        while end - start > size * 2:
            cut = max(page.folded.rfind(" ", start, start + size) + 1, start + size // 2)
            yield start, cut
            start = cut
        yield start, end


def _spaced_stems(text: str) -> str:
    return f" {' '.join(words.stems(text))} "


def passages(page: Page) -> list[Passage]:
    if page not in _passages:
        _passages[page] = [Passage(span, _spaced_stems(page.text[slice(*span)])) for span in split(page)]
    return _passages[page]


class Question:
    """Scores text from 0 to 1: the share of the question that it holds, with rare words counting for more."""

    def __init__(self, text: str, among: Sequence[Passage]) -> None:
        identifiers, rest = words.set_apart_identifiers(text)
        whole = [_spaced_stems(identifier) for identifier in identifiers]
        terms = list(dict.fromkeys([*whole, *(f" {stem} " for stem in words.key_stems(rest))]))
        held = Counter(term for passage in among for term in terms if term in passage.stems)
        # A word that no passage has counts double: without it, these texts are probably about something else.
        self._weights = {t: math.log(1.5 + len(among) / (held[t] + 1)) * (1 if held[t] else 2) for t in terms}
        others = sum(weight for term, weight in self._weights.items() if term not in whole)
        for identifier in whole:
            self._weights[identifier] = max(self._weights[identifier], _IDENTIFIER_WEIGHT * others / len(whole))
        # Pairs let "with statement" or "for loop" count, though half of each is filler.
        self._pairs = [
            f" {first} {second} "
            for first, second in itertools.pairwise(words.stems(rest))
            if {f" {first} ", f" {second} "} & self._weights.keys() and first not in ("the", "a", "an")
        ] + whole

    def score(self, stems: str) -> float:
        if not self._weights:
            return 0.0
        damping = 0.25 + 0.25 * len(stems) / _PASSAGE_CHARACTERS
        found = sum(weight * _saturate(stems.count(term), damping) for term, weight in self._weights.items())
        paired = _saturate(sum(pair in stems for pair in self._pairs), 1)
        share = found / sum(self._weights.values())
        return share * (1 - _PAIR_WEIGHT + _PAIR_WEIGHT * paired) if self._pairs else share

    def score_text(self, text: str) -> float:
        return self.score(_spaced_stems(text))


def _saturate(count: int, damping: float) -> float:
    return count / (count + damping)


def within(page: Page, spans: Sequence[Span] | None) -> list[Passage]:
    return [p for p in passages(page) if spans is None or any(start <= p.span[0] < end for start, end in spans)]


def score_documents(question: str, documents: Sequence[tuple[str, Sequence[Passage]]]) -> list[float]:
    """Each document is its title and its passages. The best passage counts most."""
    asked = Question(question, [passage for _, some in documents for passage in some])
    scores = []
    for title, some in documents:
        best = [*sorted((asked.score(passage.stems) for passage in some), reverse=True), 0.0, 0.0]
        scores.append(round(0.6 * best[0] + 0.15 * best[1] + 0.25 * asked.score_text(title), 4))
    return scores
