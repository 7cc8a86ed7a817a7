"""Makes a record from what a function or a model read, and checks each value against the stored text."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from workbench.evidence import conversions, quotes
from workbench.evidence.page import Page
from workbench.evidence.run import Basis, Evidence, Record, Source, Span

QUOTE_KEY = "_quote"


def locate(page: Page, value: Any, within: Span | None = None) -> tuple[Basis, list[Span]]:
    if isinstance(value, bool):
        return "quoted", []
    if isinstance(value, int | float):
        places = conversions.find_number(page, value, within)
        as_written = [place for place in places if page.text[place[0] : place[1]] == str(value)]
        return ("converted", places) if places and not as_written else ("quoted", as_written)
    if places := quotes.find(page, value, within):
        return "quoted", places
    places = conversions.find_date(page, value, within)
    return "converted" if places else "quoted", places


@dataclass(slots=True)
class _Cell:
    evidence: Evidence
    places: list[Span] = field(default_factory=list)


def make_record(
    row: Mapping[str, Any], number: int, source: Source, page: Page, judged: Collection[str] = ()
) -> Record:
    """`judged` names the fields that hold a model's yes, no or choice."""
    values = {name: _tidy(value) for name, value in row.items() if name != QUOTE_KEY}
    cells = []
    for name, value in values.items():
        hint = row.get(QUOTE_KEY)
        hint = hint.get(name) if isinstance(hint, Mapping) else hint
        for item in _items(value):
            unchecked = Evidence(name, item, "quoted", number, source.text, False, snippet_only=source.snippet_only)
            cells.append(_look_up(unchecked, "" if hint is None else str(hint).strip(), source, page, name in judged))

    # A common value such as "high" is quoted where it stands nearest to the record's rarest value.
    rarest = min((cell.places for cell in cells if cell.places), key=len, default=[(0, 0)])
    return Record(values, tuple(_quote(cell, rarest[0][0], page) for cell in cells), (number,))


def _tidy(value: Any) -> Any:
    if isinstance(value, str):
        return value.strip() or None
    return None if value in ([], {}) else value


def _items(value: Any) -> Iterator[Any]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _items(_tidy(item))
    elif value is not None:
        yield value


def _look_up(unchecked: Evidence, hint: str, source: Source, page: Page, judged: bool) -> _Cell:
    def failed(problem: str, **more: Any) -> _Cell:
        return _Cell(replace(unchecked, problem=problem, **more))

    value = unchecked.value
    if source.summary:
        return failed("the search service's snippet may be a summary and not the page's words; add .fetch() first")
    if judged:
        unchecked = replace(unchecked, basis="judged")
        if not hint:
            return failed("the model gave no quote for its judgement")
    elif isinstance(value, bool):
        return failed("a yes or no from parse() cannot be found in a text; give the words that say it")

    regions = quotes.find(page, hint) if hint else []
    for region in regions:
        basis, places = ("judged", [region]) if judged else locate(page, value, region)
        if places:
            return _Cell(replace(unchecked, basis=basis, pinned=True), [region])
    if regions:
        return failed("the value is not in its quote", **quoted_at(page, regions[0]))
    if not hint:
        basis, places = locate(page, value)
        if places:
            return _Cell(replace(unchecked, basis=basis), _inside(places, source.passages) or places)

    title = Page(source.title)
    basis, places = locate(title, value)
    if places and not judged and (not hint or quotes.find(title, hint)):
        return _Cell(replace(unchecked, basis=basis, ok=True, checks=("quote",), quote=source.title))
    if hint:
        return failed("the quote is not in the source's text", quote=hint[:1000])
    if value == source.url:
        return failed("the URL is not in the source's text; a record already names its source, so leave it out")
    return failed("the value is not in the source's text")


def _inside(places: list[Span], passages: tuple[Span, ...] | None) -> list[Span]:
    return [place for place in places if any(start <= place[0] < end for start, end in passages or ())]


def _quote(cell: _Cell, near: int, page: Page) -> Evidence:
    if not cell.places:
        return cell.evidence
    lineage = page.section_at(near).lineage

    def distance(place: Span) -> tuple[int, int]:
        section = page.section_at(place[0])
        return lineage.index(section) if section in lineage else len(lineage), abs(place[0] - near)

    place = min(cell.places, key=distance)
    span = place if cell.evidence.pinned else page.quote_around(place)
    return replace(cell.evidence, ok=True, checks=("quote",), **quoted_at(page, span))


def quoted_at(page: Page, span: Span) -> dict[str, Any]:
    """The fields of an Evidence that say where its quote is."""
    return {"span": span, "quote": page.text[slice(*span)], "page": page.page_number(span[0])}
