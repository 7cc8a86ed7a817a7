"""Perplexity's Search API. It merges the hits of a list of queries, so each goes by itself."""

import json
from typing import Any

from workbench.errors import ServiceError
from workbench.providers.service import Abilities, Account, Http, Page, Reply, Result, Search, Service
from workbench.providers.services import dates, refusals, wording
from workbench.providers.services.hits import address, at, known, line, page_of, text


class Perplexity(Service):
    name = "perplexity"
    title = "Perplexity Search"
    kind = "web"
    terms = "$5 for 1,000 searches, 50 a second. 20 hits a query, or 50 people."
    url = "https://api.perplexity.ai"
    key = "needed"
    key_variables = ("PERPLEXITY_API_KEY",)
    key_page = "https://console.perplexity.ai"
    has_people = True

    def abilities(self, account: Account, *, people: bool = False) -> Abilities:
        if people:
            return Abilities(page_size=50, deepest=50, per_second=50, at_once=64, dollars=0.005)
        return Abilities(
            page_size=20, deepest=20, per_second=50, at_once=64, sites=20, after=True, before=True, dollars=0.005
        )

    def headers(self, account: Account) -> dict[str, str]:
        return {"Authorization": f"Bearer {account.key}"}

    async def page(self, search: Search, http: Http) -> Page:
        body = {"query": wording.with_phrases(search), "max_results": search.size}
        if search.people:
            body["search_type"] = "people"
        else:
            body |= known(
                search_domain_filter=list(search.sites),
                search_after_date_filter=_month_first(search.after),
                search_before_date_filter=_month_first(dates.last_day(search)),
            )
        return await http.request(
            "POST", "/search", lambda data: page_of(json.loads(data)["results"], _result, search), json=body
        )

    def problem(self, reply: Reply, account: Account) -> ServiceError | None:
        # It comes as a 401, though the key is good.
        if reply.status >= 400 and at(reply.json(), "error", "type") == "insufficient_quota":
            return refusals.spent("the account's credit")
        return None


def _month_first(day: str | None) -> str | None:
    return day and f"{day[5:7]}/{day[8:]}/{day[:4]}"


def _result(hit: Any) -> Result:
    meta = known(updated=dates.day(hit.get("last_updated")))
    return Result(
        address(hit["url"]), line(hit.get("title")), text(hit.get("snippet")), dates.day(hit.get("date")), meta
    )
