"""The US National Vulnerability Database: CVEs by id, by the words of their description, or by product (a CPE)."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import quote

from workbench.errors import ServiceError
from workbench.providers.pacing import retry_after
from workbench.providers.service import Abilities, Account, Http, Page, Reply, Result, Search, Service, Throttled
from workbench.providers.services import batches, dates, refusals, wording
from workbench.providers.services.hits import at, line, next_offset, page_of

T = TypeVar("T")
Window = tuple[str, str]  # Its first and last day.

_ID = re.compile(r"CVE-\d{4}-\d{4,}")
_FIRST_DAY = "1988-01-01"
_DAYS_A_WINDOW = 120
_SECONDS_OF_ITS_LIMIT = 30
_FEW = 200


class Nvd(Service):
    name = "nvd"
    title = "NVD"
    kind = "security"
    terms = "Free. 5 requests in 30 seconds, or 50 with a free key. NVD neither endorses nor certifies this app."
    url = "https://services.nvd.nist.gov/rest/json"
    key = "optional"
    key_variables = ("NVD_API_KEY",)
    key_page = "https://nvd.nist.gov/developers/request-an-api-key"
    example = "CVE-2021-44228"

    def abilities(self, account: Account, *, people: bool = False) -> Abilities:
        requests, at_once = (50, 4) if account.key else (5, 2)
        # It allows pages of 2,000, but they run to tens of megabytes. It matches a phrase only as the whole query.
        return Abilities(
            page_size=500, deepest=None, per_second=requests / _SECONDS_OF_ITS_LIMIT, at_once=at_once,
            after=True, before=True, batch=100,
        )  # fmt: skip

    def headers(self, account: Account) -> dict[str, str]:
        return {"apiKey": account.key} if account.key else {}

    async def page(self, search: Search, http: Http) -> Page:
        return batches.only(await self.pages([search], http))

    def can_share(self, search: Search) -> bool:
        return bool(_id_of(search))

    async def pages(self, searches: Sequence[Search], http: Http) -> Sequence[Page | ServiceError]:
        return await batches.by_id(
            searches, _id_of, lambda ids: _look_up(ids, http), lambda search: _search(search, http)
        )

    def problem(self, reply: Reply, account: Account) -> ServiceError | None:
        said = self.message(reply)
        if "apikey" in said.lower():
            return refusals.wrong_key(self)
        if reply.status == 403:
            return Throttled("too many requests (HTTP 403)", retry_after(reply.headers))
        if reply.status == 404 and said:
            return refusals.bad_query(said)
        return None

    def message(self, reply: Reply) -> str:
        return reply.headers.get("message", "")


def _id_of(search: Search) -> str:
    name = search.text.strip().upper()
    return name if _ID.fullmatch(name) else ""


async def _get(http: Http, params: Mapping[str, object], read: Callable[[Any], T]) -> T:
    # Written out here, because it wants %20 for a space, and no '=' after a flag.
    pairs = (name if value is True else f"{name}={quote(str(value), safe=',:')}" for name, value in params.items())
    return await http.request("GET", f"/cves/2.0?{'&'.join(pairs)}", lambda data: read(json.loads(data)))


async def _look_up(ids: list[str], http: Http) -> list[batches.Outcome]:
    def read(reply: Any) -> list[batches.Outcome]:
        return batches.apart(ids, {line(at(hit, "cve", "id")): hit for hit in _hits(reply, 0)}, _result)

    return await _get(http, {"cveIds" if len(ids) > 1 else "cveId": ",".join(ids)}, read)


async def _search(search: Search, http: Http) -> Page:
    """The cursor is a window's number and an offset in it."""
    terms, windows = _terms(search), _windows(search)
    number, offset = search.cursor or (0, 0)
    if not windows:
        return Page([], total=0)
    if len(windows) > 1 and search.cursor is None:
        # Most queries have few CVEs in all, and then one request does the work of every window.
        page, today = await _get(http, terms | {"resultsPerPage": _FEW}, lambda reply: _if_few(reply, search))
        if page:
            return page
        number = _next_window(windows, -1, today)

    def read(reply: Any) -> Page:
        hits, total = _hits(reply, offset), int(reply["totalResults"])
        reached = next_offset(offset, len(hits), total)
        window = number if reached else _next_window(windows, number, _today(reply))
        following = None if window is None else [window, reached or 0]
        return page_of(hits, _result, search, total=total if len(windows) == 1 else None, next=following)

    while number is not None:
        params = terms | {"resultsPerPage": search.size, "startIndex": offset}
        if window := windows[number]:
            params |= {"pubStartDate": f"{window[0]}T00:00:00.000", "pubEndDate": f"{window[1]}T23:59:59.999"}
        page = await _get(http, params, read)
        if page.results or page.notes or page.next is None:
            return page
        number, offset = page.next
    return Page([], total=0)


def _terms(search: Search) -> dict[str, object]:
    if search.text.strip().startswith("cpe:2.3:"):
        return {"virtualMatchString": search.text.strip()}
    words = wording.without(wording.QUOTES + "?", wording.with_phrases(search))
    is_one_phrase = " " in words and any(words.casefold() == phrase.casefold() for phrase in search.phrases)
    return {"keywordSearch": wording.joined([words])} | ({"keywordExactMatch": True} if is_one_phrase else {})


def _windows(search: Search) -> list[Window | None]:
    """They start at the day that was given, so that they are the same whenever the search is run."""
    if not (ends := dates.both_ends(search, _FIRST_DAY)):
        return [None]
    first, last = max(ends[0], _FIRST_DAY), min(ends[1], dates.FAR_FUTURE)
    windows: list[Window | None] = []
    while first <= last:
        if search.after:
            windows.append((first, min(last, dates.shifted(first, _DAYS_A_WINDOW - 1))))
            first = dates.shifted(first, _DAYS_A_WINDOW)
        else:
            windows.append((max(first, dates.shifted(last, 1 - _DAYS_A_WINDOW)), last))
            last = dates.shifted(last, -_DAYS_A_WINDOW)
    return windows


def _next_window(windows: list[Window | None], number: int, today: str) -> int | None:
    later = enumerate(windows[number + 1 :], number + 1)
    return next((index for index, window in later if window and window[0] <= today), None)


def _today(reply: Any) -> str:
    """By NVD's clock, after which no window can hold anything."""
    if not (today := dates.day(reply["timestamp"])):
        raise ValueError("the reply has no time")
    return today


def _if_few(reply: Any, search: Search) -> tuple[Page | None, str]:
    hits = _hits(reply, 0)
    if len(hits) < int(reply["totalResults"]):
        return None, _today(reply)
    days = [dates.day(at(hit, "cve", "published")) for hit in hits]
    first, last = search.after or "", dates.last_day(search) or dates.FAR_FUTURE
    within = [hit for hit, day in zip(hits, days, strict=True) if not day or first <= day <= last]
    return page_of(within, _result, search, total=len(within)), _today(reply)


def _hits(reply: Any, offset: int) -> list[Any]:
    hits = reply["vulnerabilities"]
    if not isinstance(hits, list) or (not hits and offset < int(reply["totalResults"])):
        raise ValueError("the page is empty by mistake")
    return hits


def _result(hit: Any) -> Result:
    from workbench.providers.services import nvd_records  # It loads the file readers.

    return nvd_records.result(hit["cve"])
