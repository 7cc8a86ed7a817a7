"""A SearXNG instance of the user's choosing, which asks other engines and merges their hits."""

import json
from typing import Any

from workbench.errors import ServiceError
from workbench.providers.service import (
    Abilities,
    Account,
    Http,
    OutOfOrder,
    Page,
    Passing,
    Reply,
    Result,
    Search,
    Service,
)
from workbench.providers.services import dates, refusals, wording
from workbench.providers.services.hits import address, at, each, known, line, page_of, text

_PAGES = 10  # It never says that a page is the last, and some engines repeat theirs for ever.


class SearXNG(Service):
    name = "searxng"
    title = "SearXNG"
    kind = "web"
    terms = "Your own instance, with JSON switched on. Limits and terms are those of the engines that it asks."
    url = ""

    def abilities(self, account: Account, *, people: bool = False) -> Abilities:
        # The instance decides how long a page is. The pace is one that the engines behind it should bear.
        return Abilities(page_size=50, deepest=None, per_second=1, at_once=4, sites=1, syntax=True)

    async def page(self, search: Search, http: Http) -> Page:
        if search.raw and any(word.startswith("!!") for word in search.text.split()):
            raise refusals.bad_query("'!!' leads to another site and not to hits")
        number = search.cursor or 1
        # A word that starts with '!', ':' or '<' would choose an engine, a language or a time limit.
        words = search.text if search.raw else wording.only_words(search.text, ":<")
        phrases = wording.quoted(search, "!:<")
        query = wording.joined([words, *phrases, *(f"site:{site}" for site in search.sites)])

        def read(data: bytes) -> Page:
            reply = json.loads(data)
            hits = reply["results"]
            failed = ", ".join(
                f"{line(at(engine, 0))}: {line(at(engine, 1))}" for engine in each(reply, "unresponsive_engines")
            )[:300]
            if failed and not hits and number == 1:
                raise Passing(f"its engines failed ({failed}); wait, or switch on others in the instance")
            notes = [f"Some of its engines failed ({failed})."] if failed else []
            if hits and number == _PAGES:
                notes.append(f"There may be more hits than on the {_PAGES} pages that were read.")
            return page_of(hits, _result, search, next=number + 1 if hits and number < _PAGES else None, notes=notes)

        return await http.request("GET", "/search", read, params={"q": query, "format": "json", "pageno": number})

    def problem(self, reply: Reply, account: Account) -> ServiceError | None:
        if reply.status == 403:
            return OutOfOrder("the instance has JSON switched off; add json to search.formats in its settings.yml")
        if reply.status == 404:
            return OutOfOrder(f"there is no instance at its address (HTTP 404); correct it in {refusals.SETTINGS}")
        return None


def _result(hit: Any) -> Result:
    meta = known(engines=sorted(filter(None, map(line, each(hit, "engines")))))
    day = dates.day(hit.get("publishedDate"))
    return Result(address(hit["url"]), line(hit.get("title")), text(hit.get("content")), day, meta)
