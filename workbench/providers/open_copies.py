"""Leads from a paper's DOI, or from its walled page, to a copy that can be read."""

import contextlib
import dataclasses
from collections.abc import Awaitable, Callable

from workbench.errors import ServiceError
from workbench.evidence.identities import doi_of
from workbench.evidence.run import Source
from workbench.evidence.twins import on_site
from workbench.providers.fetching import Fetched, Fetcher, Walled

LookUp = Callable[[str], Awaitable[str | None]]  # From a DOI to the URL of an open copy.


async def best_copy(fetcher: Fetcher, source: Source, look_up: LookUp | None) -> Fetched:
    """The source's own page, unless it is a paper and an open copy is to be had."""
    doi, search = doi_of(source), _Search(fetcher, source.url)
    if copy := await search.at(source.meta.get("open_url")):
        return _standing_for(copy, doi)
    try:
        page = await fetcher.fetch(source.url)
    except ServiceError as problem:
        pdf_url, doi = (problem.pdf_url, doi or problem.doi) if isinstance(problem, Walled) else ("", doi)
        if copy := await search.at(pdf_url) or await search.by_doi(doi, look_up):
            return _standing_for(copy, doi)
        raise ServiceError(str(problem), lasting=problem.lasting and not search.may_pass) from None
    is_pointer = on_site(source.url, "doi.org") or source.meta.get("open_url") == source.url
    # Those lead to a landing page, which often has only the abstract.
    if (is_pointer or page.reading.meta.get("paywalled")) and not _is_pdf(page):
        doi = doi or page.reading.meta.get("doi", "")
        copy = await search.at(page.pdf_url) or await search.by_doi(doi, look_up)
        if copy and (_is_pdf(copy) or len(copy.reading.text) > len(page.reading.text)):
            # A landing page states what a PDF leaves to be guessed.
            copy.reading.title = page.reading.title or copy.reading.title
            copy.reading.date = page.reading.date or copy.reading.date
            copy.reading.meta |= {name: said for name, said in page.reading.meta.items() if name != "paywalled"}
            return _standing_for(copy, doi)
    return page


class _Search:
    def __init__(self, fetcher: Fetcher, own_url: str) -> None:
        self.may_pass = False  # Whether a later run may find what this one did not.
        self._fetcher, self._tried = fetcher, {own_url}

    async def at(self, url: object, *, onward: bool = True) -> Fetched | None:
        if not isinstance(url, str) or not url or url in self._tried:
            return None
        self._tried.add(url)
        try:
            page = await self._fetcher.fetch(url)
        except ServiceError as problem:
            self.may_pass |= not problem.lasting
            return None
        # A repository, too, puts a landing page in front of the paper.
        return (await self.at(page.pdf_url, onward=False) if onward else None) or page

    async def by_doi(self, doi: str, look_up: LookUp | None) -> Fetched | None:
        if doi and look_up:
            with contextlib.suppress(ServiceError):
                return await self.at(await look_up(doi))
            self.may_pass = True
        return None


def _is_pdf(page: Fetched) -> bool:
    return "pages" in page.reading.meta


def _standing_for(copy: Fetched, doi: str) -> Fetched:
    """A preprint has a DOI of its own, and the source is still the paper that was asked for."""
    meta = copy.reading.meta | ({"doi": doi} if doi else {})
    return dataclasses.replace(copy, reading=dataclasses.replace(copy.reading, meta=meta))
