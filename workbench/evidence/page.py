"""A stored text with its structure: sections under Markdown headings, and the sentences and rows in them."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

from workbench.evidence.run import Span

_LOOKALIKES = str.maketrans(
    dict.fromkeys('‘’‚‛′`´“”„‟″«»"', "'")
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\n\r\t\f\v\xa0\u2002\u2003\u2007\u2009\u202f\u3000", " ")
    | {"İ": "i"}  # The one letter whose lower case is longer.
)
_HEADING = re.compile(
    r"^(?P<fence>```|~~~)[^\n`~]*\n(?s:.*?)^(?P=fence)[ \t]*$"
    r"|^(?P<hashes>#{1,6})[ \t]+\S.*$"
    r"|^\S.*\n(?P<rule>[=*-])(?P=rule){2,}[ \t]*$",
    re.MULTILINE,
)
_UNIT_BREAK = re.compile(
    r"\n[ \t]*\n\s*"
    r"|\n(?=[ \t]*(?:[-*+•] |\d{1,3}[.)] |#{1,6} |\||```|[A-Z][\w -]{0,30}: ))"
    r"|(?<=\|)\n|(?<=```)\n"
    r"|(?<=[.!?])(?<!\b[A-Z]\.)(?<!\be\.g\.)(?<!\bi\.e\.)\s+(?=[A-Z“\"])"
    r"|(?<=[。！？])"
)
_LONGEST_QUOTE = 400


def fold(text: str) -> str:
    """Evens out case, quotation marks, dashes and kinds of space. Every character keeps its position."""
    return text.translate(_LOOKALIKES).lower()


@dataclass(frozen=True, slots=True, eq=False)
class Section:
    heading: Span  # Empty for the text before the first heading.
    end: int  # Of its own text, which stops at the next heading of any level.
    level: int
    parent: "Section | None"

    @property
    def lineage(self) -> "list[Section]":
        return [self, *(self.parent.lineage if self.parent else ())]


class Page:
    def __init__(self, text: str) -> None:
        self.text = text
        self.found: dict[str, list[Span]] = {}  # Quotes already looked for: the records of a page share many values.

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    @cached_property
    def sections(self) -> list[Section]:
        headings = [match for match in _HEADING.finditer(self.text) if not match["fence"]]
        ends = [*(match.start() for match in headings), len(self.text)]
        sections = [Section((0, 0), ends[0], 0, None)]
        for match, end in zip(headings, ends[1:], strict=True):
            level = len(match["hashes"]) if match["hashes"] else "*=-".index(match["rule"]) + 1
            parent = next(section for section in sections[-1].lineage if section.level < level)
            sections.append(Section(match.span(), end, level, parent))
        return sections

    @cached_property
    def _section_starts(self) -> list[int]:
        return [section.heading[0] for section in self.sections]

    @cached_property
    def _unit_starts(self) -> list[int]:
        starts = {0, len(self.text), *(edge for section in self.sections for edge in section.heading)}
        for match in _UNIT_BREAK.finditer(self.text):
            if "\n" in match[0] or not self._in_table_row(match.start()):
                starts.add(match.end())
        return sorted(starts)

    def _in_table_row(self, position: int) -> bool:
        line_start = self.text.rfind("\n", max(0, position - 5000), position) + 1
        return self.text.startswith("|", line_start)

    @cached_property
    def _page_ends(self) -> list[int]:
        return [match.end() for match in re.finditer("\f", self.text)]

    def page_number(self, position: int) -> int | None:
        """In a text that has pages, as a PDF's does, a form feed ends each."""
        return bisect_right(self._page_ends, position) + 1 if self._page_ends else None

    def section_at(self, position: int) -> Section:
        return self.sections[bisect_right(self._section_starts, position) - 1]

    def unit_at(self, position: int) -> Span:
        """The sentence, list item, table row or heading."""
        index = min(bisect_right(self._unit_starts, position), len(self._unit_starts) - 1)
        return self._unit_starts[index - 1], self._unit_starts[index]

    def units_in(self, span: Span) -> list[Span]:
        units, position = [], span[0]
        while position < span[1]:
            units.append(self.unit_at(position))
            position = units[-1][1]
        return units

    def quote_around(self, span: Span) -> Span:
        """The whole units that hold the span, or a window of whole words when those are long."""
        start, end = self.unit_at(span[0])[0], self.unit_at(span[1] - 1)[1]
        if end - start > _LONGEST_QUOTE:
            reach = _LONGEST_QUOTE // 2
            if start < span[0] - reach:
                start = max(span[0] - reach, self.folded.find(" ", span[0] - reach, span[0]))
            if end > span[1] + reach:
                end = max(span[1], self.folded.rfind(" ", span[1], span[1] + reach))
        lead = re.match(r"\s*(?:(?:#{1,6}|[-*+•])[ \t]+)?", self.text[start : span[0]])
        start += lead.end() if lead else 0
        return start, start + len(self.text[start:end].rstrip())
