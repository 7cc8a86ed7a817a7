"""Whether a page's structure ties one value to a subject, and not to a neighbour of the subject."""

import functools
import re
from dataclasses import dataclass

from workbench.evidence.page import Page, Section
from workbench.evidence.run import Span

_LABEL = re.compile(r"[\s*+•|-]*([^\W\d][\w -]{0,30}?) *[:|] ")
_REMEDY_CUES = ("fix", "patch", "resolv", "correct", "repair")
# A version that a range includes has the fault. The one that a range stops before does not.
_ENDS_A_RANGE = re.compile(
    r"(?:through|thru|up to|including|<=|≤|\d (?:to|-)|introduced in|since|from) *(?:version |v)?$"
)
_STARTS_A_RANGE = re.compile(
    r" *(?:(?:through|thru|before|until|up to)\b|to (?:and|v?\d)|(?:and|or) (?:earlier|below|prior|older))"
)


@dataclass(frozen=True, slots=True)
class Mention:
    """One place where a value stands."""

    page: Page
    span: Span

    @property
    def words(self) -> str:
        return self.page.folded[slice(*self.span)]

    @property
    def unit(self) -> Span:
        return self.page.unit_at(self.span[0])

    @property
    def section(self) -> Section:
        return self.page.section_at(self.span[0])

    def kin(self, within: Span) -> list[str]:
        """The values of the same shape there, this one included: other versions, other identifiers."""
        shape = _shape(self.words)
        return shape.findall(self.page.folded, *within) if shape else []

    def displaced(self, within: Span) -> bool:
        kin = self.kin(within)
        return bool(kin) and self.words not in kin


@functools.lru_cache(4096)
def _shape(words: str) -> re.Pattern[str] | None:
    parts = re.split(r"(\d+(?:[.,]\d+)*)", words)
    if len(parts) == 1 or len(words) > 60:
        return None
    for index, part in enumerate(parts):
        parts[index] = re.escape(part) if index % 2 == 0 else r"\d+(?:\.\d+)+" if "." in part else r"\d+(?:,\d{3})*"
    return re.compile(rf"(?<![\d.,])(?<!\w-){''.join(parts)}(?![.,-]?\d)")


def binds(subject: Mention, value: Mention, cue: str, *, subject_in_title: bool) -> bool:
    """`cue` is the stem of the claim's last word before the value, such as "fix"."""
    cued = value.words in _cued(value, value.unit, cue)
    if cue and not cued and any(_cued(value, unit, cue) for unit in (value.unit, *_governing(subject))):
        return False  # The text uses the claim's own word of another value.
    if cue.startswith(_REMEDY_CUES) and not cued and _in_a_range(value):
        return False
    if subject.unit == value.unit:
        return _paired_in_order(subject, value)
    if subject.displaced(value.unit) or any(subject.displaced(s.heading) for s in value.section.lineage):
        return False
    if (value.displaced(subject.unit) and not cued) or _in_other_row(subject, value):
        return False
    if subject.section in value.section.lineage:
        return True
    if value.section in subject.section.lineage:
        return not _overridden(subject, value)
    return subject_in_title


def _in_a_range(value: Mention) -> bool:
    (start, end), text = value.span, value.page.folded
    return bool(_ENDS_A_RANGE.search(text, max(value.unit[0], start - 30), start) or _STARTS_A_RANGE.match(text, end))


def _governing(subject: Mention) -> list[Span]:
    """The units of the subject's own section, and the headings above it."""
    section = subject.section
    return [*subject.page.units_in((section.heading[1], section.end)), *(s.heading for s in section.lineage)]


def _cued(value: Mention, unit: Span, cue: str) -> list[str]:
    found = re.compile(rf"\b{re.escape(cue)}[^;]*").search(value.page.folded, *unit) if cue else None
    return value.kin(found.span()) if found else []


def _paired_in_order(subject: Mention, value: Mention) -> bool:
    """In "A is fixed in 1.0 and B in 2.0", the first goes with the first."""
    subjects, values = (list(dict.fromkeys(mention.kin(mention.unit))) for mention in (subject, value))
    if len(subjects) == len(values) > 1 and subjects != values and subject.words in subjects and value.words in values:
        return subjects.index(subject.words) == values.index(value.words)
    return True


def _in_other_row(subject: Mention, value: Mention) -> bool:
    text = subject.page.text
    rows = [text[slice(*mention.unit)].strip() for mention in (subject, value)]
    between = text[slice(*sorted((subject.span[0], value.span[0])))]
    if not all(row.startswith("|") for row in rows) or "\n\n" in between:
        return False
    # A table of labels and values is about one thing, and has both in its second column.
    columns = [text.count("|", mention.unit[0], mention.span[0]) for mention in (subject, value)]
    return not (columns == [2, 2] and rows[0].count("|") == 3)


def _overridden(subject: Mention, value: Mention) -> bool:
    """An entry's own "Impact: low" beats the page's "Impact: high"."""
    page = subject.page
    label = _LABEL.match(page.folded, *value.unit)
    if not label:
        return False
    lineage = subject.section.lineage
    for section in lineage[: lineage.index(value.section)]:
        for unit in page.units_in((section.heading[1], section.end)):
            own = _LABEL.match(page.folded, *unit)
            if own and own[1] == label[1]:
                return True
    return False
