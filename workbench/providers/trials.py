"""Live checks of a service with the user's own key: that it answers, and that it does what it declares."""

import dataclasses
import datetime
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

from workbench.errors import ServiceError
from workbench.evidence.run import counted
from workbench.evidence.twins import host_of, on_site
from workbench.providers.service import Http, Page, Result, Search, Service

Verdict = tuple[str, bool, str]  # What was tried, whether it worked, and how.

_HITS = 5


async def try_service(service: Service, http: Http, *, thorough: bool) -> AsyncIterator[Verdict]:
    """One request, or with `thorough` up to six."""
    can = service.abilities(http.account)
    plain = Search(service.example, min(_HITS, can.page_size))

    async def ask(**changes: Any) -> Page | str:
        try:
            page = await service.page(dataclasses.replace(plain, **changes), http)
        except ServiceError as error:
            return str(error)
        except Exception as error:
            return f"its reply could not be read ({error!r})"
        return page if page.results else "it gave no hits"

    async def holds(what: str, keeps: Callable[[Result], bool], **changes: Any) -> Verdict:
        if isinstance(page := await ask(**changes), str):
            return what, False, page
        wrong = [result.url for result in page.results if not keeps(result)]
        return (
            what,
            not wrong,
            f"{wrong[0]} should not be among its hits" if wrong else counted(len(page.results), "hit"),
        )

    began = time.monotonic()
    if isinstance(first := await ask(), str):
        yield "search", False, first
        return
    yield "search", True, f"{counted(len(first.results), 'hit')} in {time.monotonic() - began:.1f} s"
    if not thorough:
        return
    if can.sites:
        site = host_of(first.results[0].url)
        yield await holds("site", lambda result: on_site(result.url, site), sites=(site,))
    if can.phrase:
        yield await holds("phrase", lambda _: True, phrases=(service.example,))
    if can.after:
        dated = next((result.date for result in first.results if result.date), None)
        year = int(dated[:4]) if dated else datetime.date.today().year - 1
        after, before = f"{year:04}-01-01", f"{year + 1:04}-01-01" if can.before else None
        in_range = lambda result: after <= (result.date or after) < (before or "A")  # noqa: E731
        yield await holds("dates", in_range, after=after, before=before)
    if first.next is not None:
        yield await holds("paging", lambda result: result.url != first.results[0].url, cursor=first.next)
    if service.has_people:
        yield await holds("people", lambda _: True, text="professor of astronomy", people=True)
