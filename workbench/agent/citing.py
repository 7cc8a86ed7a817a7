"""Chooses the pieces of a run's evidence that an answer can cite."""

import itertools
import re
from dataclasses import dataclass

from workbench.evidence.ledger import SHOWN
from workbench.evidence.run import Citation, Findings
from workbench.library import ranking
from workbench.store.texts import Texts

_MAX_RECORDS = 25
_MAX_SOURCES = 5
_MAX_PASSAGES = 5
_WEAKEST_SHARE = 0.25  # Of the best passage's score.
_CHOSEN_BONUS = 0.05
_MARKUP = re.compile(r"```|^#{1,6} |^([=*-])\1{2,}$", re.MULTILINE)
_EMPHASIS = re.compile(r"(?<![\w*])(\*\*?)([^\W\d][^*]*?[\w.])\1(?![\w*])")


@dataclass(frozen=True, slots=True)
class Piece:
    citation: Citation
    about: str  # The source's title.
    words: str


def pieces(question: str, found: Findings, texts: Texts) -> list[Piece]:
    """Verified records first, then passages of the sources that were shown themselves."""
    chosen: list[Piece] = []
    verified = (number for number in found.shown_records if found.records[number].verified)
    for number in itertools.islice(verified, _MAX_RECORDS):
        record = found.records[number]
        said = [str(evidence.value) for evidence in record.evidence]
        best = max(record.evidence, key=lambda evidence: sum(value in evidence.quote for value in said))
        title = found.sources[best.source].title
        citation = Citation(
            len(chosen) + 1, best.source, best.text, best.span, best.quote, title, number, best.snippet_only, best.page
        )
        words = ", ".join(f"{name}: {value}" for name, value in record.values.items() if value is not None)
        chosen.append(Piece(citation, title, words[:600]))

    numbers = [n for n in found.shown_sources if found.source_fates[n].reason == SHOWN][:_MAX_SOURCES]
    pages = {number: texts.page(found.sources[number].text) for number in numbers}
    candidates = [(n, passage) for n in numbers for passage in ranking.within(pages[n], found.sources[n].passages)]
    asked = ranking.Question(question, [passage for _, passage in candidates])
    # A passage that the pipeline chose may answer in other words than the question's.
    chosen_ahead = {n: _CHOSEN_BONUS if found.sources[n].passages else 0 for n in numbers}
    # The pipeline's own order counts too: a later source needs a better passage to come first.
    scored = [((asked.score(p.stems) + chosen_ahead[n]) * 0.9 ** numbers.index(n), n, p.span) for n, p in candidates]
    scored.sort(key=lambda entry: -entry[0])
    seen: set[str] = set()
    for score, number, span in scored:
        source, page = found.sources[number], pages[number]
        quote = page.text[slice(*span)]
        if len(seen) == _MAX_PASSAGES or score < scored[0][0] * _WEAKEST_SHARE:
            break
        if (words := _reflowed(quote)) not in seen:
            seen.add(words)
            citation = Citation(
                len(chosen) + 1, number, source.text, span, quote, source.title,
                snippet_only=source.snippet_only, page=page.page_number(span[0]),
            )  # fmt: skip
            chosen.append(Piece(citation, source.title, words))
    return chosen


def _reflowed(quote: str) -> str:
    """A line for each paragraph, list item, table row and line of an interactive example."""
    lines: list[str] = []
    for paragraph in re.split(r"\n\s*\n", _EMPHASIS.sub(r"\2", _MARKUP.sub("", quote))):
        lines += paragraph.split("\n") if ">>>" in paragraph else re.split(r"\n(?=\s*[-*|] )", paragraph)
    return "\n".join(" ".join(line.split()) for line in lines if line.strip())
