"""Answers a mix of searches with as few requests as a service's look-up of many ids allows."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from workbench.errors import ServiceError
from workbench.providers.service import Page, Passing, Result, Search
from workbench.providers.services.hits import MALFORMED

Outcome = Page | ServiceError


async def outcome(page: Awaitable[Page]) -> Outcome:
    try:
        return await page
    except ServiceError as error:
        return error


def only(outcomes: Sequence[Outcome]) -> Page:
    if isinstance(outcomes[0], ServiceError):
        raise outcomes[0]
    return outcomes[0]


def faults_a_query(error: ServiceError) -> bool:
    """Whether the same request without one of its queries might succeed."""
    return not error.total and not isinstance(error, Passing)


async def by_id(
    searches: Sequence[Search],
    id_of: Callable[[Search], str],
    look_up: Callable[[list[str]], Awaitable[list[Outcome]]],
    otherwise: Callable[[Search], Awaitable[Page]],
) -> list[Outcome]:
    """`id_of` is empty for a search that is not an id. `look_up` gives an outcome for each id, in order."""
    names = [id_of(search) for search in searches]
    ids = sorted(set(names) - {""})
    others = [outcome(otherwise(search)) for search, name in zip(searches, names, strict=True) if not name]
    found, searched = await asyncio.gather(_halving(ids, look_up), asyncio.gather(*others))
    by_name, rest = dict(zip(ids, found, strict=True)), iter(searched)
    return [by_name[name] if name else next(rest) for name in names]


async def _halving(ids: list[str], look_up: Callable[[list[str]], Awaitable[list[Outcome]]]) -> list[Outcome]:
    """One id that the service refuses must not fail the rest."""
    try:
        return await look_up(ids) if ids else []
    except ServiceError as error:
        if len(ids) == 1 or not faults_a_query(error):
            return [error] * len(ids)
    half = len(ids) // 2
    return await _halving(ids[:half], look_up) + await _halving(ids[half:], look_up)


def apart(ids: list[str], records: dict[str, Any], read: Callable[[Any], Result]) -> list[Outcome]:
    """A page for each id. In `records`, one whose id could not be read is under the empty name."""

    def page(name: str) -> Outcome:
        if name not in records and "" not in records:
            return Page([], total=0)
        try:
            return Page([read(records[name])], total=1)
        except MALFORMED:
            return ServiceError("its record could not be read; try another service")

    return [page(name) for name in ids]
