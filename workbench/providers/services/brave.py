"""Brave's web search."""

import json
from typing import Any

from workbench.errors import ServiceError
from workbench.providers.service import (
    Abilities,
    Account,
    Http,
    OutOfOrder,
    Page,
    Reply,
    Result,
    Search,
    Service,
    Throttled,
)
from workbench.providers.services import dates, refusals, wording
from workbench.providers.services.hits import address, at, page_of
from workbench.providers.services.markup import plain, plain_line

_PAGES = 10


class Brave(Service):
    name = "brave"
    title = "Brave Search"
    kind = "web"
    terms = (
        "$5 for 1,000 requests; 200 hits a query. Storing results needs a plan with storage rights, "
        "and sessions and exports store them."
    )
    url = "https://api.search.brave.com"
    key = "needed"
    key_variables = ("BRAVE_SEARCH_API_KEY", "BRAVE_API_KEY")
    key_page = "https://api-dashboard.search.brave.com"

    def abilities(self, account: Account, *, people: bool = False) -> Abilities:
        # Brave calls its operators experimental, so a phrase is sent but not trusted.
        return Abilities(
            page_size=20, deepest=20 * _PAGES, per_second=50, at_once=32, sites=1,
            after=True, before=True, syntax=True, dollars=0.005,
        )  # fmt: skip

    def headers(self, account: Account) -> dict[str, str]:
        return {"X-Subscription-Token": account.key, "Accept": "application/json"}

    async def page(self, search: Search, http: Http) -> Page:
        number = search.cursor or 0
        words = search.text if search.raw else wording.only_words(search.text, ":")
        params = {
            "q": wording.joined([words, *wording.quoted(search), *(f"site:{site}" for site in search.sites)]),
            "count": search.size,
            "offset": number,
            "result_filter": "web",
            "text_decorations": "false",
            "spellcheck": "false",
        }
        if ends := dates.both_ends(search):
            params["freshness"] = "to".join(ends)

        def read(data: bytes) -> Page:
            reply = json.loads(data)
            # With no hits there is no `web`, but there is always a `query`.
            more = reply["query"].get("more_results_available")
            hits = reply["web"]["results"] if reply.get("web") else []
            is_cut = more and number + 1 == _PAGES
            notes = [f"There are more hits, but it gives only {_PAGES} pages."] if is_cut else []
            return page_of(hits, _result, search, next=number + 1 if more and not is_cut else None, notes=notes)

        return await http.request("GET", "/res/v1/web/search", read, params=params)

    def problem(self, reply: Reply, account: Account) -> ServiceError | None:
        if reply.status < 400:
            return None
        error = at(reply.json(), "error")
        code, invalid = at(error, "code"), at(error, "meta", "errors", 0)
        if code == "SUBSCRIPTION_TOKEN_INVALID" or at(invalid, "loc", 0) == "header":
            return refusals.wrong_key(self)
        if code == "OPTION_NOT_IN_PLAN":
            return OutOfOrder(f"the key's plan has no web search; enter a Search plan's key in {refusals.SETTINGS}")
        if code in ("QUOTA_LIMITED", "USAGE_LIMIT_EXCEEDED") or (reply.status == 429 and _month_is_spent(reply)):
            return refusals.spent("the month's quota")
        if reply.status == 429 and "retry-after" not in reply.headers:
            return Throttled(seconds=next(iter(_windows(reply, "reset")), None))
        if at(invalid, "loc", 1) == "q":
            return refusals.bad_query(at(invalid, "msg"))
        return None


def _windows(reply: Reply, name: str) -> list[int]:
    """A rate header's values: for the second, then for the month."""
    values = [value.strip() for value in reply.headers.get(f"x-ratelimit-{name}", "").split(",")]
    return [int(value) for value in values] if all(value.isdecimal() for value in values) else []


def _month_is_spent(reply: Reply) -> bool:
    # A plan with no monthly cap has a limit of 0, and so 0 remaining.
    return any(_windows(reply, "limit")[1:]) and _windows(reply, "remaining")[1:] == [0]


def _result(hit: Any) -> Result:
    day = dates.day(hit.get("page_age"))
    return Result(address(hit["url"]), plain_line(hit.get("title")), plain(hit.get("description")), day)
