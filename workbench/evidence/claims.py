"""Checks a claim such as "{cve} is fixed in {fix}" for one record."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from workbench.evidence import quotes
from workbench.evidence.binding import Mention, binds
from workbench.evidence.checks import locate, quoted_at
from workbench.evidence.page import Page
from workbench.evidence.run import Evidence, Record, Source

_FIELD = re.compile(r"\{([^{}]+)\}")
_MAX_SUBJECT_MENTIONS = 20


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    cues: dict[
        str, str
    ]  # Each field, in order, with the stem of the last real word before it. The first is the subject.

    @classmethod
    def parse(cls, text: str) -> "Claim":
        cues = {}
        for match in _FIELD.finditer(text):
            words = re.findall(r"[^\W\d]{4,}", _FIELD.sub("", text[: match.start()]).lower())
            cues[match[1]] = re.sub(r"(?<=...)(ed|es|ing|s)$", "", words[-1]) if words else ""
        return cls(text, cues)


def check_claim(record: Record, claim: Claim, read: Callable[[Evidence], tuple[Source, Page]]) -> Record:
    """Each source of the record has to bind the values that were read from it."""
    named: dict[tuple[int, str], list[Evidence]] = {}
    for evidence in record.evidence:
        if evidence.field in claim.cues:
            named.setdefault((evidence.source, evidence.text), []).append(evidence)

    empty = [name for name in claim.cues if record.values.get(name) is None]
    outcome: dict[int, Evidence] = {}
    for cells in named.values():
        if not empty and all(cell.ok for cell in cells):
            outcome.update(zip(map(id, cells), _bind(cells, claim, *read(cells[0])), strict=True))

    evidence_now = [outcome.get(id(evidence), evidence) for evidence in record.evidence]
    problem = f'the claim "{claim.text}" needs this value, and it is empty'
    for name in empty:
        if not any(evidence.field == name for evidence in record.evidence):
            evidence_now.append(Evidence(name, None, "quoted", record.sources[0], "", False, problem=problem))
    return replace(record, evidence=tuple(evidence_now))


def _bind(cells: list[Evidence], claim: Claim, source: Source, page: Page) -> list[Evidence]:
    fields = list(claim.cues)
    subject = min(cells, key=lambda cell: fields.index(cell.field))
    in_title = bool(quotes.find(Page(source.title), str(subject.value)))
    mentions = {id(cell): _mentions(cell, page) for cell in cells}
    # A subject that only the title names speaks for the whole page.
    anchors = mentions[id(subject)][:_MAX_SUBJECT_MENTIONS] or [Mention(page, (0, 0))]

    def bound_to(anchor: Mention) -> dict[int, Mention | None]:
        found: dict[int, Mention | None] = {id(subject): anchor if mentions[id(subject)] else None}
        for cell in cells:
            if cell is subject:
                continue
            cue = claim.cues[cell.field]
            # The best quote is one that has the claim's own word, and then the nearest.
            nearest = sorted(
                mentions[id(cell)],
                key=lambda m: (page.folded.find(cue, *m.unit) < 0, abs(m.span[0] - anchor.span[0])),
            )
            if bound := next((m for m in nearest if binds(anchor, m, cue, subject_in_title=in_title)), None):
                found[id(cell)] = bound
            elif cell.span is None:
                found[id(cell)] = None  # The title governs the page.
        return found

    best: dict[int, Mention | None] = {}
    for anchor in anchors:
        best = max(best, bound_to(anchor), key=len)
        if len(best) == len(cells):
            return [_passed(cell, best[id(cell)]) for cell in cells]
    problem = f'the text does not tie this value to {subject.value} (claim: "{claim.text}")'
    return [cell if id(cell) in best else replace(cell, ok=False, problem=problem) for cell in cells]


def _mentions(cell: Evidence, page: Page) -> list[Mention]:
    if cell.span is None:
        return []
    if cell.basis == "judged":
        return [Mention(page, cell.span)]
    return [Mention(page, span) for span in locate(page, cell.value, cell.span if cell.pinned else None)[1]]


def _passed(cell: Evidence, mention: Mention | None) -> Evidence:
    if mention and not cell.pinned and "claim" not in cell.checks:
        span = mention.page.quote_around(mention.span)
        cell = replace(cell, **quoted_at(mention.page, span))
    return replace(cell, checks=("quote", "claim"))
