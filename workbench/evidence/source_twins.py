"""Which sources of a list are the same document, and why. The work grows in step with the list."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from workbench.evidence.identities import address_of, declared_address, doi_of
from workbench.evidence.near_copies import near_copies
from workbench.evidence.run import Source
from workbench.evidence.same_work import Link, ReadPages, same_works
from workbench.evidence.title_words import given_title, identifiers_in, words_of

_MOST_TITLES_AN_ADDRESS = 2


class Twin(NamedTuple):
    kept: int  # The position of the first source of its group.
    reason: str


def find_twins(sources: Sequence[Source], read: ReadPages, *, by_title: bool, by_text: bool) -> dict[int, Twin]:
    """By the position of each source that is to be merged."""
    dois = [doi_of(source) for source in sources]
    groups = _Groups(dois)
    links = chain(
        _sharing((address_of(source.url) for source in sources), "same address"),
        _sharing(dois, "same DOI"),
        _declared_twins(sources),
        same_works(sources, read) if by_title else (),
        near_copies(sources, read) if by_text else (),
    )
    for link in links:
        groups.join(*link)
    twins = {}
    for position, match, kept, why in groups.merges():
        through = "" if match == kept else f", a twin of {sources[kept].url}"
        twins[position] = Twin(kept, f"{why} as {sources[match].url}{through}")
    return twins


def _sharing(keys: Iterable[str], why: str) -> Iterator[Link]:
    first_with: dict[str, int] = {}
    for position, key in enumerate(keys):
        if key and (first := first_with.setdefault(key, position)) != position:
            yield first, position, why


def _declared_twins(sources: Sequence[Source]) -> Iterator[Link]:
    """A site's template may declare one canonical address for many pages. Their titles give that away."""
    claims: dict[str, list[int]] = {}
    for position, source in enumerate(sources):
        if (address := declared_address(source)) and address != address_of(source.url):
            claims.setdefault(address, []).append(position)
    owners = {address_of(sources[position].url): position for position in reversed(range(len(sources)))}
    for address, claimants in claims.items():
        if _are_many_things([sources[position] for position in claimants]):
            continue
        first, *others = [owners[address], *claimants] if address in owners else claimants
        if len({identifiers_in(given_title(sources[p])) for p in (first, *others)} - {frozenset()}) <= 1:
            yield from ((first, other, "same address") for other in others)


def _are_many_things(claimants: list[Source]) -> bool:
    if len(claimants) == 1:
        return False
    # The rows of one table may all cite one page.
    entries = {(s.url.partition("#")[0], words_of(s.title)) for s in claimants if s.url.startswith("file:")}
    titles = {words_of(given_title(source)) for source in claimants} - {()}
    return len(titles) > _MOST_TITLES_AN_ADDRESS or len(entries) > len({file for file, _ in entries})


class _Groups:
    """Sets of twins. No link, and no chain of links, puts two DOIs in one."""

    def __init__(self, dois: list[str]) -> None:
        self._earlier = list(range(len(dois)))
        self._dois = list(dois)
        self._links: dict[int, list[tuple[int, str]]] = {}

    def _first(self, position: int) -> int:
        earlier = self._earlier
        while earlier[position] != position:
            earlier[position] = earlier[earlier[position]]
            position = earlier[position]
        return position

    def join(self, one: int, other: int, why: str) -> None:
        first, later = sorted((self._first(one), self._first(other)))
        if first != later and len({self._dois[first], self._dois[later]} - {""}) <= 1:
            self._earlier[later] = first
            self._dois[first] = self._dois[first] or self._dois[later]
            self._links.setdefault(one, []).append((other, why))
            self._links.setdefault(other, []).append((one, why))

    def merges(self) -> Iterator[tuple[int, int, int, str]]:
        """Each later member, the one that it matched, the first of its group, and what the two share."""
        for first in (position for position in self._links if self._earlier[position] == position):
            waiting = [(first, first)]
            while waiting:
                match, came_from = waiting.pop()
                for position, why in self._links[match]:
                    if position != came_from:
                        yield position, match, first, why
                        waiting.append((position, match))
