"""OpenAlex's search of scholarly works."""

import json
from typing import Any

from workbench.errors import ServiceError
from workbench.providers.service import Abilities, Account, Http, Page, Reply, Result, Search, Service
from workbench.providers.services import dates, refusals, wording, works
from workbench.providers.services.hits import address, at, each, known, line, link, page_of
from workbench.providers.services.markup import plain, plain_line

_DEEPEST_BY_NUMBER = 10_000
_SIGNS = "*?~\\|!(){}[]^:/&<>="
_FIELDS = (
    "id,doi,ids,title,publication_date,authorships,primary_location,best_oa_location,"
    "is_retracted,cited_by_count,abstract_inverted_index"
)


class OpenAlex(Service):
    name = "openalex"
    title = "OpenAlex"
    kind = "scholarly"
    terms = "About 100 searches a day without a key, and 1,000 with a free one. Its data is under CC0."
    url = "https://api.openalex.org"
    key = "optional"
    key_variables = ("OPENALEX_API_KEY",)
    key_page = "https://openalex.org/settings/api"

    def abilities(self, account: Account, *, people: bool = False) -> Abilities:
        deepest, per_second = (None, 30) if account.key else (_DEEPEST_BY_NUMBER, 10)
        return Abilities(
            page_size=100, deepest=deepest, per_second=per_second, at_once=10,
            phrase=True, after=True, before=True, syntax=True,
        )  # fmt: skip

    def headers(self, account: Account) -> dict[str, str]:
        return {"Authorization": f"Bearer {account.key}"} if account.key else {}

    async def page(self, search: Search, http: Http) -> Page:
        # Cursors need a key, so without one pages go by number.
        place = search.cursor or ("*" if http.account.key else 1)
        params = _terms(search) | {"per_page": search.size, "select": _FIELDS}
        params["page" if isinstance(place, int) else "cursor"] = place

        def read(data: bytes) -> Page:
            reply = json.loads(data)
            hits, total = reply["results"], int(reply["meta"]["count"])
            following: int | str | None
            if isinstance(place, int):
                has_more = place * search.size < total and (place + 1) * search.size <= _DEEPEST_BY_NUMBER
                following = place + 1 if has_more else None
            else:
                # The last page has a cursor too, and following it would cost a search.
                has_more = len(hits) >= search.size and len(hits) < total
                following = reply["meta"].get("next_cursor") if has_more else None
            return page_of(hits, _result, search, total=total, next=following if hits else None)

        return await http.request("GET", "/works", read, params=params)

    def problem(self, reply: Reply, account: Account) -> ServiceError | None:
        if reply.status < 400:
            return None
        said = self.message(reply)
        if reply.status == 429 and (at(reply.json(), "reason") == "daily_budget" or "budget" in said.lower()):
            what = "the day's budget, which returns at midnight UTC,"
            return refusals.spent(what) if account.key else refusals.spent_without_key(self, what)
        # Some faults in a query come as a 403, which says nothing against the key.
        if reply.status == 400 or "invalid query" in line(at(reply.json(), "error")).lower():
            return refusals.bad_query(said)
        return None

    def message(self, reply: Reply) -> str:
        return line(at(reply.json(), "message")) or super().message(reply)


def _terms(search: Search) -> dict[str, Any]:
    phrases = wording.quoted(search, "*?")
    doi = "" if search.raw or phrases else works.doi_asked(search.text)
    limits = known(doi=doi, from_publication_date=search.after, to_publication_date=dates.last_day(search))
    terms = known(filter=",".join(f"{name}:{value}" for name, value in limits.items()))
    if doi:
        return terms
    words = search.text if search.raw else wording.only_words(search.text, _SIGNS)
    if search.raw and phrases and words.strip():
        words = f"({words})"
    # `search` stems the words of a phrase too, and refuses wildcards.
    is_exact = phrases or "*" in words or "?" in words
    return terms | {"search.exact" if is_exact else "search": wording.joined([words, *phrases], " AND ")}


def _result(hit: Any) -> Result:
    doi, day, place = works.doi_of(hit.get("doi")), dates.day(hit.get("publication_date")), hit.get("primary_location")
    url = works.doi_url(doi) if doi else link(at(place, "landing_page_url")) or address(hit["id"])
    open_copy = hit.get("best_oa_location")
    meta = works.facts(
        (at(one, "author", "display_name") or at(one, "raw_author_name") for one in each(hit, "authorships")),
        day,
        doi=doi,
        journal=plain_line(at(place, "source", "display_name")),
        pmid=line(at(hit, "ids", "pmid")).rstrip("/").rpartition("/")[2],
        open_url=link(at(open_copy, "pdf_url")) or link(at(open_copy, "landing_page_url")),
        retracted=hit.get("is_retracted") is True,
        citations=hit.get("cited_by_count"),
    )
    return Result(url, plain_line(hit.get("title")), _abstract(hit.get("abstract_inverted_index") or {}), day, meta)


def _abstract(positions: dict[str, list[int]]) -> str:
    words = sorted((position, word) for word, places in positions.items() for position in places)
    return plain(" ".join(word for _, word in words))
