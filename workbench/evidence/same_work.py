"""Finds the records of one work by their title. A title alone proves nothing: an author or a year has to agree."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from workbench.evidence.identities import doi_of
from workbench.evidence.page import Page
from workbench.evidence.run import Source
from workbench.evidence.title_words import given_title, identifiers_in, telling_words, words_of
from workbench.evidence.twins import host_of

ReadPages = Callable[[Sequence[int]], Iterable[Page]]  # Gets positions in the list of sources.
Link = tuple[int, int, str]  # Two positions, and the words for what they share.

_MOST_COMPARED = 12  # With more works than this under one title and one author, the title tells nothing.
_TELLING_WITH_AUTHOR = 2
_TELLING_ALONE = 4
_NOTICE = re.compile(r"\b(?:[A-Z]{2,}-\d{4}[-:]\d+|GHSA(?:-\w{4}){3})")
_INITIALS = re.compile(r"\b(?:[A-Z]{1,3}|Jr|Sr|\d\w\w)\b\.?")
_SERIAL = {"annual", "yearly", "report", "update", "survey", "edition", "statistics"}


class _Record(NamedTuple):
    """What a source says of its work. Anything may be empty."""

    is_reference: bool  # It comes from a bibliography, or has a DOI.
    surname: str
    names: frozenset[str]  # Of the first author too. Databases disagree on which is the surname.
    year: int
    doi: str
    pubmed_id: str
    journal: str
    notices: frozenset[str]
    origin: str  # The host or file, where a match with less to go on needs it.
    day: str


def same_works(sources: Sequence[Source], read: ReadPages) -> Iterator[Link]:
    titled: dict[str, list[int]] = {}
    for position, source in enumerate(sources):
        if source.meta and telling_words(words := words_of(given_title(source))) >= _TELLING_WITH_AUTHOR:
            titled.setdefault("".join(words), []).append(position)
    shared = [positions for positions in titled.values() if len(positions) > 1]
    wanted = [position for positions in shared for position in positions]
    records = {position: _record(sources[position], page) for position, page in zip(wanted, read(wanted), strict=True)}
    for positions in shared:
        title = sources[positions[0]].title
        first_with: dict[_Record, int] = {}
        for position in positions:
            record = records[position]
            first = first_with.setdefault(record, position)
            if first != position and (why := _agreement(record, record, title)):
                yield first, position, why
        by_author: dict[str, dict[_Record, int]] = {}
        for record, position in first_with.items():
            by_author.setdefault(record.surname if len(first_with) > _MOST_COMPARED else "", {})[record] = position
        for surname, rivals in by_author.items():
            if len(rivals) <= _MOST_COMPARED and (surname or len(by_author) == 1):
                yield from _unambiguous(rivals, title)


def _record(source: Source, page: Page) -> _Record:
    meta, doi = source.meta, doi_of(source)
    authors = meta.get("authors")
    author = str(authors[0] if isinstance(authors, list | tuple) and authors else authors or "")[:200]
    year = re.search(r"\d{4}", str(meta.get("year") or source.date or ""))
    is_reference = bool(doi or meta.get("year") or meta.get("journal") or meta.get("pmid"))
    surname = _surname(author)
    return _Record(
        is_reference=is_reference,
        surname=surname,
        names=frozenset(name for name in words_of(author) if len(name) > 1),
        year=int(year[0]) if year else 0,
        doi=doi,
        pubmed_id=str(meta.get("pmid") or ""),
        journal="".join(word for word in words_of(str(meta.get("journal") or "")) if word not in ("the", "and")),
        notices=frozenset(_NOTICE.findall(page.text)),
        origin="" if is_reference and surname else _origin(source.url),
        day="" if is_reference or source.url.startswith("file:") else source.date or "",
    )


def _origin(url: str) -> str:
    return url.partition("#")[0] if url.startswith("file:") else host_of(url).removeprefix("www.")


def _surname(author: str) -> str:
    """Of "Smith, Jo", "Smith JA" and "Jo A. Smith" alike."""
    family, comma, _ = author.partition(",")
    words = words_of(family if comma else _INITIALS.sub("", family)) or words_of(family)[:1]
    return words[-1] if words and words[-1] not in ("anonymous", "anon", "unknown") else ""


def _unambiguous(positions: dict[_Record, int], title: str) -> Iterator[Link]:
    """A record that fits two works, such as a paper and its erratum, is merged with neither."""
    fitting = {one: [other for other in positions if not _contradict(one, other, title)] for one in positions}
    clear = [one for one in positions if not any(_contradict(*pair, title) for pair in combinations(fitting[one], 2))]
    for one, other in combinations(clear, 2):
        if other in fitting[one] and (why := _agreement(one, other, title)):
            yield positions[one], positions[other], why


def _contradict(one: _Record, other: _Record, title: str) -> bool:
    pairs = ((one.doi, other.doi), (one.pubmed_id, other.pubmed_id), (one.notices, other.notices))
    if any(ours and theirs and ours != theirs for ours, theirs in pairs):
        return True
    if one.doi and one.doi == other.doi:
        return False
    both_signed = bool(one.surname and other.surname)
    if both_signed and one.surname not in other.names and other.surname not in one.names:
        return True
    # A paper is often online the year before it is in print.
    slack = both_signed and _SERIAL.isdisjoint(words_of(title))
    if one.year and other.year and abs(one.year - other.year) > slack:
        return True
    return not _abbreviates(*sorted((one.journal, other.journal), key=len))


def _abbreviates(short: str, long: str) -> bool:
    letters = iter(long)
    return all(letter in letters for letter in short)


def _agreement(one: _Record, other: _Record, title: str) -> str:
    """What bears out the title, for records that do not contradict each other. Empty if that is too little."""
    says_much = telling_words(words_of(title)) >= _TELLING_ALONE
    both_signed, same_year = bool(one.surname and other.surname), bool(one.year) and one.year == other.year
    if both_signed and (one.is_reference or other.is_reference):
        if same_year:
            return "same title, first author and year"
        return "same title and first author" if says_much else ""
    # One site or table repeats a title for different things, and aggregators repeat the titles of advisories.
    if not says_much or one.origin == other.origin or one.notices or other.notices:
        return ""
    if both_signed:
        return "same title, first author and date" if one.day == other.day != "" and not identifiers_in(title) else ""
    return "same title and year" if one.is_reference and other.is_reference and same_year else ""
