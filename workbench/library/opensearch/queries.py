"""A query's terms in OpenSearch's query language. The text is only ever a value, never syntax."""

import re
from typing import TYPE_CHECKING, Any

from workbench.evidence.twins import on_site
from workbench.library import words
from workbench.library.word_search import TITLE_WEIGHT, is_listing
from workbench.store.collections import Document

if TYPE_CHECKING:
    from sandbox_runner.messages import QueryTerms

Clause = dict[str, Any]

_MAX_WORDS = 400  # A cluster takes 1,024 clauses, and each word is looked for in two fields.


def _any(clauses: list[Clause]) -> Clause:
    return {"bool": {"should": clauses, "minimum_should_match": 1}} if clauses else {"match_none": {}}


def _phrase(text: str, fields: dict[str, str]) -> Clause:
    names = [fields[role] for role in ("text", "title") if role in fields] or ["exact"]
    return _any([{"match_phrase": {name: text}} for name in names])


def _site(site: str, fields: dict[str, str]) -> Clause:
    if not fields:
        return {"prefix" if "/" in site else "term": {"place": site}}
    # Whether the field is a keyword or is cut into words, this lets through at least the site's own pages.
    host = re.sub(r"[*?\\]", "?", site.partition("/")[0])
    return {"wildcard": {fields["url"]: {"value": f"*{_longest_word(host)}*", "case_insensitive": True}}}


def _longest_word(host: str) -> str:
    return max(re.split(r"[.-]", host), key=len)


def query_for(terms: "QueryTerms", fields: dict[str, str]) -> Clause:
    wanted = words.wanted(terms.text)
    must = [_phrase(phrase, fields) for phrase in terms.phrases]
    if not is_listing(terms):
        options = [_phrase(run, fields) for run in wanted.runs[:_MAX_WORDS]]
        if plain := " ".join(wanted.words[:_MAX_WORDS]):
            options.append({"match": {fields.get("text", "stems"): plain}})
            if title := fields.get("title") if fields else "title":
                options.append({"match": {title: {"query": plain, "boost": TITLE_WEIGHT}}})
        must.append(_any(options))
    filters = []
    if terms.sites and (not fields or "url" in fields):
        filters.append(_any([_site(site, fields) for site in terms.sites]))
    if terms.after or terms.before:
        bounds = {name: day for name, day in (("gte", terms.after), ("lt", terms.before)) if day}
        dated = fields.get("date") if fields else "date"
        filters.append({"range": {dated: bounds | {"format": "strict_date"}}} if dated else _any([]))
    return {"bool": {"must": must, "filter": filters}}


def needs_checking(terms: "QueryTerms", fields: dict[str, str]) -> bool:
    """Another's index may stem its words or cut up its URLs, so that its filters let too much through."""
    return bool(fields and (terms.sites or terms.phrases))


def passes(terms: "QueryTerms", document: Document) -> bool:
    if terms.sites and not any(on_site(document.url, site) for site in terms.sites):
        return False
    return all(words.has_phrase(f"{document.title}\n{document.text}", phrase) for phrase in terms.phrases)
