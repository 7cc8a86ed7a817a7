"""Exa's search by meaning, of pages or of people."""

import json
from typing import Any

from workbench.errors import ServiceError
from workbench.providers.service import Abilities, Account, Http, Page, Reply, Result, Search, Service
from workbench.providers.services import dates, refusals, wording
from workbench.providers.services.hits import address, at, each, known, line, number, page_of, text

_WORDS_OF_A_PHRASE = 5


class Exa(Service):
    name = "exa"
    title = "Exa"
    kind = "web"
    terms = "About $7 for 1,000 searches of 10 hits, and more for longer lists. 10 a second; 100 hits a query."
    url = "https://api.exa.ai"
    key = "needed"
    key_variables = ("EXA_API_KEY",)
    key_page = "https://dashboard.exa.ai/api-keys"
    has_people = True

    def abilities(self, account: Account, *, people: bool = False) -> Abilities:
        # Its text filter takes one short phrase, which is too little to promise phrases.
        return Abilities(
            page_size=100, deepest=100, per_second=10, at_once=20,
            sites=0 if people else 100, after=not people, before=not people, dollars=0.007,
        )  # fmt: skip

    def headers(self, account: Account) -> dict[str, str]:
        return {"x-api-key": account.key}

    async def page(self, search: Search, http: Http) -> Page:
        body = {"query": wording.with_phrases(search), "numResults": search.size, "contents": {"highlights": True}}
        if search.people:
            body["category"] = "people"  # Which refuses the filters.
        else:
            last = dates.last_day(search)
            body |= known(
                includeDomains=list(search.sites),
                includeText=[phrase for phrase in search.phrases if 0 < len(phrase.split()) <= _WORDS_OF_A_PHRASE][:1],
                startPublishedDate=search.after and f"{search.after}T00:00:00.000Z",
                endPublishedDate=last and f"{last}T23:59:59.999Z",
            )

        def read(data: bytes) -> Page:
            reply = json.loads(data)
            return page_of(reply["results"], _result, search, dollars=number(at(reply, "costDollars", "total")))

        return await http.request("POST", "/search", read, json=body)

    def problem(self, reply: Reply, account: Account) -> ServiceError | None:
        tag = at(reply.json(), "tag") if reply.status >= 400 else None
        if tag in ("API_KEY_BUDGET_EXCEEDED", "TEAM_BUDGET_EXCEEDED"):
            return refusals.spent("the budget of the key or its team")
        # These are 403s, and say nothing against the key.
        if tag in ("PROHIBITED_CONTENT", "CONTENT_FILTER_ERROR"):
            return refusals.bad_query("its content filter stopped it")
        if tag == "FEATURE_DISABLED":
            return ServiceError("the key's plan does not have this kind of search; change the plan or the search")
        return None


def _result(hit: Any) -> Result:
    entities = [entity for entity in each(hit, "entities") if at(entity, "type") == "person"]
    person, author = at(entities, 0, "properties"), line(hit.get("author"))
    jobs = [(line(at(job, "title")), line(at(job, "company", "name"))) for job in each(person, "workHistory")]
    meta = known(
        authors=author and [author],
        name=line(at(person, "name")),
        location=line(at(person, "location")),
        positions=[", ".join(filter(None, job)) for job in jobs if any(job)],
    )
    snippet = "\n\n".join(filter(None, map(text, each(hit, "highlights")))) or text(hit.get("text"))
    return Result(address(hit["url"]), line(hit.get("title")), snippet, dates.day(hit.get("publishedDate")), meta)
