"""Crossref's search of the works that have one of its DOIs."""

import datetime
import html
import json
import re
from typing import Any

from workbench.errors import ServiceError
from workbench.providers.service import Abilities, Account, Http, OutOfOrder, Page, Reply, Result, Search, Service
from workbench.providers.services import dates, refusals, wording, works
from workbench.providers.services.hits import MALFORMED, at, each, known, line, link, next_offset, page_of, text
from workbench.providers.services.markup import plain, plain_line

# Its cursors go further, but expire within minutes, so a stopped run could not go on from one.
_DEEPEST = 10_000
_FIELDS = "DOI,title,subtitle,author,container-title,issued,abstract,link,license,updated-by,is-referenced-by-count"


class Crossref(Service):
    name = "crossref"
    title = "Crossref"
    kind = "scholarly"
    terms = "Free. One search a second, or three with a contact address. Abstracts may be under copyright."
    url = "https://api.crossref.org"
    asks_for_contact = True

    def abilities(self, account: Account, *, people: bool = False) -> Abilities:
        rate = 3 if account.contact else 1
        return Abilities(page_size=1000, deepest=_DEEPEST, per_second=rate, at_once=rate, after=True, before=True)

    async def page(self, search: Search, http: Http) -> Page:
        offset, doi = search.cursor or 0, works.doi_asked(search.text)
        limits = {"doi": doi, "from-pub-date": search.after, "until-pub-date": dates.last_day(search)}
        params = known(
            query=not doi and wording.with_phrases(search),
            filter=",".join(f"{name}:{value}" for name, value in limits.items() if value),
            rows=min(search.size, _DEEPEST - offset),
            offset=offset,
            select=_FIELDS,
            mailto=http.account.contact,
        )

        def read(data: bytes) -> Page:
            found = json.loads(data)["message"]
            hits, total = found["items"], int(found["total-results"])
            return page_of(hits, _result, search, total=total, next=next_offset(offset, len(hits), total, _DEEPEST))

        return await http.request("GET", "/works", read, params=params)

    def problem(self, reply: Reply, account: Account) -> ServiceError | None:
        if reply.status == 403:
            return OutOfOrder(f"it has blocked this computer; wait, and give a contact address in {refusals.SETTINGS}")
        if reply.status == 400:
            return refusals.bad_query(at(reply.json(), "message", 0, "message"))
        return None


def _result(hit: Any) -> Result:
    if not (doi := works.doi_of(hit["DOI"])):
        raise ValueError("the hit has no DOI")
    day = _day(at(hit, "issued", "date-parts", 0))
    meta = works.facts(
        (f"{line(at(one, 'given'))} {line(at(one, 'family') or at(one, 'name'))}" for one in each(hit, "author")),
        day,
        doi=doi,
        journal=plain_line(at(hit, "container-title", 0)),
        open_url=_open_copy(hit),
        retracted=any(at(update, "type") == "retraction" for update in each(hit, "updated-by")),
        citations=hit.get("is-referenced-by-count"),
    )
    title = ": ".join(filter(None, (plain_line(at(hit, part, 0)) for part in ("title", "subtitle"))))
    markup = html.unescape(text(hit.get("abstract")))  # Some publishers put escaped HTML inside the JATS.
    abstract = re.sub(r"(?i)\A(?:abstract|summary)\n\n", "", plain(markup))
    return Result(works.doi_url(doi), title, abstract, day, meta)


def _day(parts: Any) -> str | None:
    """A missing month or day is the first, as in Crossref's own date filter."""
    try:
        return datetime.date(*[*parts, 1, 1][:3]).isoformat()
    except MALFORMED:
        return None


def _open_copy(hit: Any) -> str:
    """Its links lead to paywalls too, so only an open licence with no embargo counts."""
    licences = [line(at(one, "URL")) for one in each(hit, "license") if not at(one, "delay-in-days")]
    pdfs = [at(one, "URL") for one in each(hit, "link") if at(one, "content-type") == "application/pdf"]
    return link(at(pdfs, 0)) if any("creativecommons.org/" in licence for licence in licences) else ""
