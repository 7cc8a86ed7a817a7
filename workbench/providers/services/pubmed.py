"""PubMed's search. It gives only ids, so each page takes a second request for their records."""

import json
import re
from typing import Any

from workbench.errors import ServiceError
from workbench.providers.service import (
    Abilities,
    Account,
    Http,
    Page,
    Passing,
    Reply,
    Search,
    Service,
    Throttled,
)
from workbench.providers.services import dates, refusals, wording
from workbench.providers.services.hits import at, each, known, line, next_offset, page_of

_DEEPEST = 9_999
_SIGNS = "[](){}*#:|&~?"
_BOOLEAN = re.compile(r"(?<!\S)(?:and|or|not)(?!\S)", re.IGNORECASE)
_WARNINGS = {
    ("errorlist", "phrasesnotfound"): "It knows no such terms, and left them out",
    ("errorlist", "fieldsnotfound"): "It knows no such fields",
    ("warninglist", "quotedphrasesnotfound"): "It does not index these as phrases",
}


class PubMed(Service):
    name = "pubmed"
    title = "PubMed"
    kind = "scholarly"
    terms = (
        "Free. 3 requests a second, or 10 with a free key; 9,999 hits a query. "
        "NCBI's disclaimer and copyright notice apply: https://www.ncbi.nlm.nih.gov/About/disclaimer.html"
    )
    url = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
    key = "optional"
    key_variables = ("NCBI_API_KEY",)
    key_page = "https://account.ncbi.nlm.nih.gov/settings/"
    asks_for_contact = True
    example = "vitamin D deficiency"

    def abilities(self, account: Account, *, people: bool = False) -> Abilities:
        rate = 10 if account.key else 3
        # A phrase that is not in its index of phrases is searched as loose words.
        return Abilities(
            page_size=200, deepest=_DEEPEST, per_second=rate, at_once=rate, after=True, before=True, syntax=True
        )

    async def page(self, search: Search, http: Http) -> Page:
        from workbench.providers.services import pubmed_records  # It loads the file readers.

        offset = search.cursor or 0
        # Forms are posted, which keeps the key out of the URL and has room for a long query.
        common = known(db="pubmed", tool="search-workbench", email=http.account.contact, api_key=http.account.key)
        form = common | {"term": _term(search), "sort": "relevance", "retmode": "json"}
        form |= {"retstart": str(offset), "retmax": str(min(search.size, _DEEPEST - offset))}
        if ends := dates.both_ends(search, "1700-01-01"):
            form |= {"datetype": "pdat", "mindate": ends[0].replace("-", "/"), "maxdate": ends[1].replace("-", "/")}
        ids, total, notes = await http.request("POST", "/esearch.fcgi", lambda data: _found(data, offset), form=form)
        if not ids:
            return Page([], total, notes=notes)
        following = next_offset(offset, len(ids), total, _DEEPEST)

        def read(data: bytes) -> Page:
            records = pubmed_records.by_id(data)
            ranked = [records.get(name) for name in ids]
            return page_of(ranked, pubmed_records.result, search, total=total, next=following, notes=notes)

        return await http.request("POST", "/efetch.fcgi", read, form=common | {"id": ",".join(ids), "retmode": "xml"})

    def problem(self, reply: Reply, account: Account) -> ServiceError | None:
        said = line(at(reply.json(), "error")).lower()
        if "key invalid" in said:
            return refusals.wrong_key(self)
        if "rate limit" in said and reply.status != 429:
            return Throttled()
        return None


def _term(search: Search) -> str:
    phrases = wording.quoted(search, "[]*")
    if search.raw:
        words = f"({search.text})" if phrases and search.text.strip() else search.text
    else:
        words = " ".join(_BOOLEAN.sub("", wording.only_words(search.text, _SIGNS)).split())
    return wording.joined([words, *phrases], " AND ")


def _found(data: bytes, offset: int) -> tuple[list[str], int, list[str]]:
    found: Any = json.loads(data, strict=False)["esearchresult"]  # Its errors hold bare line breaks.
    if error := line(found.get("ERROR")):
        if re.search("invalid query|empty term|syntax", error, re.IGNORECASE):
            raise refusals.bad_query(error)
        raise Passing(f"its search failed ({error[:200].rstrip('.')})")
    ids, total = [str(int(name)) for name in found["idlist"]], int(found["count"])
    if not ids and offset < total:
        raise Passing("it sent an empty page by mistake")
    named = {warning: ", ".join(map(line, each(found, *path)))[:200] for path, warning in _WARNINGS.items()}
    return ids, total, [f"{warning}: {terms}." for warning, terms in named.items() if terms]
