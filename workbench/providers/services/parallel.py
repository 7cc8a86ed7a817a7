"""Parallel's web search, and its entity search for people. It merges a list of queries, so each goes by itself."""

import json
from typing import Any

from workbench.providers.service import Abilities, Account, Http, Page, Result, Search, Service
from workbench.providers.services import dates, wording
from workbench.providers.services.hits import address, at, each, known, line, page_of, text

_DOLLARS, _HITS_IN_THE_PRICE, _DOLLARS_A_FURTHER_HIT = 0.005, 10, 0.001
_FEWEST_PEOPLE = 5


class Parallel(Service):
    name = "parallel"
    title = "Parallel"
    kind = "web"
    terms = (
        "$5 for 1,000 searches of 10 hits, and more for longer lists. 600 a minute; 20 hits a query, or 1,000 people."
    )
    url = "https://api.parallel.ai"
    key = "needed"
    key_variables = ("PARALLEL_API_KEY",)
    key_page = "https://platform.parallel.ai"
    has_people = True

    def abilities(self, account: Account, *, people: bool = False) -> Abilities:
        if people:  # Its price is unconfirmed, and taken to be that of a web search.
            return Abilities(page_size=1000, deepest=1000, per_second=10, at_once=32, dollars=_DOLLARS, quotable=False)
        return Abilities(page_size=20, deepest=20, per_second=10, at_once=32, sites=200, after=True, dollars=_DOLLARS)

    def headers(self, account: Account) -> dict[str, str]:
        return {"x-api-key": account.key}

    async def page(self, search: Search, http: Http) -> Page:
        query = wording.with_phrases(search)
        if search.people:
            return await http.request(
                "POST",
                "/v1beta/findall/entity-search",
                lambda data: page_of(json.loads(data)["entities"][: search.size], _person, search),
                json={"entity_type": "people", "objective": query, "match_limit": max(search.size, _FEWEST_PEOPLE)},
                extra_headers={"parallel-beta": "findall-2025-09-15"},
            )
        policy = known(include_domains=list(search.sites), after_date=search.after)
        settings = known(max_results=search.size, source_policy=policy)
        body = {"search_queries": [query], "objective": query, "mode": "advanced", "advanced_settings": settings}

        def read(data: bytes) -> Page:
            reply = json.loads(data)
            dollars = _DOLLARS + _DOLLARS_A_FURTHER_HIT * max(0, len(reply["results"]) - _HITS_IN_THE_PRICE)
            warnings = (line(at(warning, "message"))[:200].rstrip(".") for warning in each(reply, "warnings"))
            notes = [f"It warns: {warning}." for warning in warnings if warning]
            return page_of(reply["results"], _result, search, dollars=dollars, notes=notes)

        return await http.request("POST", "/v1/search", read, json=body)


def _result(hit: Any) -> Result:
    snippet = "\n\n".join(filter(None, map(text, each(hit, "excerpts"))))
    return Result(address(hit["url"]), line(hit.get("title")), snippet, dates.day(hit.get("publish_date")))


def _person(hit: Any) -> Result:
    name = line(hit.get("name"))
    return Result(address(hit["url"]), name, text(hit.get("description")), meta=known(name=name))
