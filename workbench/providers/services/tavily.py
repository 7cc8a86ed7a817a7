"""Tavily's web search, with a key or in its keyless mode."""

import json
from typing import Any

from workbench.errors import ServiceError
from workbench.providers.pacing import LONGEST_WAIT
from workbench.providers.service import Abilities, Account, Http, Page, Reply, Result, Search, Service, Throttled
from workbench.providers.services import dates, refusals, wording
from workbench.providers.services.hits import address, at, known, line, number, page_of, text


class Tavily(Service):
    name = "tavily"
    title = "Tavily"
    kind = "web"
    terms = "Works without a key, at a low rate. With one, 100 searches a minute at a credit each. 20 hits a query."
    url = "https://api.tavily.com"
    key = "optional"
    key_variables = ("TAVILY_API_KEY",)
    key_page = "https://app.tavily.com"

    def abilities(self, account: Account, *, people: bool = False) -> Abilities:
        if not account.key:
            per_second, at_once = 1.0, 2  # The keyless rate is not published.
        elif account.key.startswith("tvly-prod-"):
            per_second, at_once = 1000 / 60, 32
        else:
            per_second, at_once = 100 / 60, 8
        return Abilities(
            page_size=20, deepest=20, per_second=per_second, at_once=at_once, sites=300,
            phrase=True, after=True, before=True, dollars=0.008 if account.key else 0.0, quotable=False,
        )  # fmt: skip

    def headers(self, account: Account) -> dict[str, str]:
        return {"Authorization": f"Bearer {account.key}"} if account.key else {"X-Tavily-Access-Mode": "keyless"}

    async def page(self, search: Search, http: Http) -> Page:
        phrases, last = wording.quoted(search), dates.last_day(search)
        # With exact_match, quotes in the text would become phrases too.
        words = wording.without(wording.QUOTES, search.text) if phrases and not search.raw else search.text
        body = known(
            query=wording.joined([words, *phrases]),
            max_results=search.size,
            search_depth="basic",
            include_published_date=True,
            exact_match=bool(phrases),
            include_domains=list(search.sites),
            include_domains_mode=search.sites and "restrict",
            filter_by_published_date=bool(search.after or search.before),  # Or undated pages pass as in range.
            start_date=search.after,
            end_date=search.before if last == search.after else last,  # It refuses two equal dates.
        )
        return await http.request(
            "POST", "/search", lambda data: page_of(json.loads(data)["results"], _result, search), json=body
        )

    def problem(self, reply: Reply, account: Account) -> ServiceError | None:
        if reply.status == 432:
            return refusals.spent("the credit of the key or the plan")
        if reply.status == 433:
            return refusals.spent("the pay-as-you-go limit")
        if reply.status == 400 and "query" in self.message(reply).lower():
            return refusals.bad_query(self.message(reply))
        if account.key or reply.status < 400:
            return None
        error = at(reply.json(), "error")
        seconds = number(at(error, "retry_after_seconds"))
        if seconds is not None and seconds <= LONGEST_WAIT:
            return Throttled("too many requests without a key", seconds)
        if at(error, "code") and (seconds or reply.status in (401, 402, 403, 429)):
            return refusals.spent_without_key(self, "the allowance for searches without a key")
        return None


def _result(hit: Any) -> Result:
    day = dates.day(hit.get("published_date"))
    return Result(address(hit["url"]), line(hit.get("title")), text(hit.get("content")), day)
