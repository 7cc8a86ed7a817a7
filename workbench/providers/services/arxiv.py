"""arXiv's search of preprints, and its look-up of many by id."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element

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
from workbench.providers.services import batches, dates, refusals, wording, works
from workbench.providers.services.hits import next_offset, page_of
from workbench.providers.services.xml_replies import parse, words

_DEEPEST = 10_000
_FIRST_DAY = "1986-01-01"  # Some papers are dated before arXiv began.
_ID = re.compile(
    r"(?:arxiv: ?|https?://arxiv\.org/(?:abs|pdf)/)?(\d\d(?:0[1-9]|1[0-2])\.\d{4,5}|[a-z-]+/\d{7})(?:v\d+)?",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w+(?:[-.'’]\w+)*")
# Every word must match, and these are no part of what is asked.
_SMALL_WORDS = re.compile(
    "an?|and|andnot|are|as|at|be|but|by|do|does|for|how|if|in|into|is|it|no|not|of|on|or|such|that|the|their|then"
    "|there|these|they|this|to|was|what|which|why|will|with",
    re.IGNORECASE,
)


class Arxiv(Service):
    name = "arxiv"
    title = "arXiv"
    kind = "scholarly"
    terms = "Free. One request in three seconds. Each paper has its own licence."
    url = "https://export.arxiv.org"

    def abilities(self, account: Account, *, people: bool = False) -> Abilities:
        # It allows pages of 2,000, but is slow to make them. It promises no exactness for a phrase.
        return Abilities(
            page_size=500, deepest=_DEEPEST, per_second=1 / 3, at_once=1, after=True, before=True, syntax=True, batch=50
        )

    async def page(self, search: Search, http: Http) -> Page:
        return batches.only(await self.pages([search], http))

    def can_share(self, search: Search) -> bool:
        return not search.raw and bool(_id_in(search.text))

    async def pages(self, searches: Sequence[Search], http: Http) -> Sequence[Page | ServiceError]:
        return await batches.by_id(
            searches,
            lambda search: "" if search.raw else _id_in(search.text),
            lambda ids: _look_up(ids, http),
            lambda search: _search(search, http),
        )

    def problem(self, reply: Reply, account: Account) -> ServiceError | None:
        if reply.body.lstrip().lower().startswith(b"rate exceeded"):
            return Throttled(seconds=retry_after(reply.headers))
        if reply.status < 500 and b"/api/errors" in reply.body:
            try:
                entry = parse(reply.body).find("{*}entry")
            except (ValueError, SyntaxError):
                return None
            if "/api/errors" in words(entry, "{*}id"):
                return refusals.bad_query(words(entry, "{*}summary"))
        return None


async def _look_up(ids: list[str], http: Http) -> list[batches.Outcome]:
    def read(data: bytes) -> list[batches.Outcome]:
        entries, _ = _entries(data, 0)
        # An id that it does not know may get an empty entry.
        records = {_id_in(words(entry, "{*}id")): entry for entry in entries if words(entry, "{*}title")}
        return batches.apart(ids, records, _result)

    return await http.request("GET", "/api/query", read, params={"id_list": ",".join(ids), "max_results": len(ids)})


async def _search(search: Search, http: Http) -> Page:
    offset = search.cursor or 0
    size = min(search.size, _DEEPEST - offset)
    params = {"search_query": _query(search), "start": offset, "max_results": size, "sortBy": "relevance"}

    def read(data: bytes) -> Page:
        entries, total = _entries(data, offset)
        return page_of(entries, _result, search, total=total, next=next_offset(offset, len(entries), total, _DEEPEST))

    return await http.request("GET", "/api/query", read, params=params)


def _query(search: Search) -> str:
    limits = [f"all:{phrase}" for phrase in wording.quoted(search, "()[]:*?")]
    if search.raw:
        terms = [
            f"({search.text})" if search.text.strip() and (limits or search.after or search.before) else search.text
        ]
    else:
        found = _WORD.findall(search.text.lower())
        kept = [word for word in found if not _SMALL_WORDS.fullmatch(word)]
        terms = [f"all:{word}" if word.isalnum() else f'all:"{word}"' for word in kept]
        if found and not kept:
            terms = [f'all:"{" ".join(found)}"']
    query = wording.joined(terms + limits, " AND ")
    if ends := dates.both_ends(search, _FIRST_DAY):
        first, last = (day.replace("-", "") for day in ends)
        query += f" AND submittedDate:[{first}0000 TO {last}2359]"
    return query


def _entries(data: bytes, offset: int) -> tuple[list[Element], int]:
    feed = parse(data)
    entries, total = feed.findall("{*}entry"), int(words(feed, "{*}totalResults"))
    # A later page is asked for only when there is one, whatever total the empty reply gives.
    if not entries and (total or offset):
        raise Passing("it sent an empty page by mistake")
    return entries, total


def _id_in(written: str) -> str:
    found = _ID.fullmatch(written.strip())
    return found[1].lower() if found else ""


def _result(entry: Element) -> Result:
    if not (name := _id_in(words(entry, "{*}id"))):
        raise ValueError("the entry has no id")
    day = dates.day(words(entry, "{*}published"))
    meta = works.facts(
        (words(author, "{*}name") for author in entry.iterfind("{*}author")),
        day,
        doi=works.doi_of(words(entry, "{*}doi").partition(" ")[0]),
        journal=words(entry, "{*}journal_ref"),
        arxiv=name,
        open_url=f"https://arxiv.org/pdf/{name}",
    )
    return Result(works.arxiv_url(name), words(entry, "{*}title"), words(entry, "{*}summary"), day, meta)
