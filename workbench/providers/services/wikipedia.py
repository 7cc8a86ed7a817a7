"""Wikipedia's search of its articles. The account's URL chooses the language."""

import json
from typing import Any
from urllib.parse import quote

from workbench.errors import ServiceError
from workbench.providers.pacing import retry_after
from workbench.providers.service import (
    Abilities,
    Account,
    Http,
    Page,
    Passing,
    Reply,
    Result,
    Search,
    Service,
    Throttled,
)
from workbench.providers.services import dates, refusals, wording
from workbench.providers.services.hits import at, known, line, next_offset, page_of
from workbench.providers.services.markup import plain_line

_DEEPEST = 10_000
_SIGNS = ":*?~\\|&(){}[]^#"
_BUSY = ("ratelimited", "maxlag", "cirrussearch-too-busy-error", "cirrussearch-regex-too-busy-error")


class Wikipedia(Service):
    name = "wikipedia"
    title = "Wikipedia"
    kind = "reference"
    terms = "Free. 10 searches a minute, or 200 with a contact address. Its text is under CC BY-SA."
    url = "https://en.wikipedia.org"
    asks_for_contact = True

    def abilities(self, account: Account, *, people: bool = False) -> Abilities:
        a_minute = 200 if account.contact else 10
        return Abilities(page_size=500, deepest=_DEEPEST, per_second=a_minute / 60, at_once=3, syntax=True)

    async def page(self, search: Search, http: Http) -> Page:
        offset = search.cursor or 0
        words = search.text if search.raw else wording.only_words(search.text, _SIGNS)
        params = {
            "action": "query",
            "list": "search",
            "format": "json",
            "formatversion": 2,
            "srsearch": wording.joined([words, *wording.quoted(search, "*?")]),
            "srlimit": min(search.size, _DEEPEST - offset),
            "sroffset": offset,
        }

        def result(hit: Any) -> Result:
            if not (title := line(hit["title"])):
                raise ValueError("the hit has no title")
            path = quote(title.replace(" ", "_"), safe=";@$!*(),/:")
            # The timestamp is of the last edit, which is no date of publication.
            meta = known(updated=dates.day(hit.get("timestamp")))
            return Result(f"{http.account.url}/wiki/{path}", title, plain_line(hit.get("snippet")), meta=meta)

        def read(data: bytes) -> Page:
            reply = json.loads(data)
            hits, total = reply["query"]["search"], int(reply["query"]["searchinfo"]["totalhits"])
            following = next_offset(offset, len(hits), total, _DEEPEST) if "continue" in reply else None
            warning = line(at(reply, "warnings", "search", "warnings"))[:200].rstrip(".")
            notes = [f"It warns: {warning}."] if warning else []
            return page_of(hits, result, search, total=total, next=following, notes=notes)

        return await http.request("GET", "/w/api.php", read, params=params)

    def problem(self, reply: Reply, account: Account) -> ServiceError | None:
        error = at(reply.json(), "error")
        code = line(at(error, "code"))
        if reply.status != 200 or not code:
            return None
        if code in _BUSY:
            return Throttled("its search is too busy", retry_after(reply.headers))
        if code.startswith(("internal_api_error", "cirrussearch-backend", "readonly")):
            return Passing("its search failed for the moment")
        return refusals.bad_query(at(error, "info") or code)
