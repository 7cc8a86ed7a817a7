"""The SDK's functions."""

from collections.abc import Iterable
from typing import Any

from sandbox_runner import messages
from sandbox_runner.sdk.arguments import as_plain, as_text, as_texts, sdk_call, wrong
from sandbox_runner.sdk.batches import Batch, Sources
from sandbox_runner.sdk.items import Record, Source, finders
from sandbox_runner.sdk.link import link
from sandbox_runner.sdk.queries import Names, Queries, Query
from sandbox_runner.sdk.schemas import json_schema, revive


@sdk_call
def search(
    queries: str | Query | Iterable[str | Query],
    *,
    site: Names = None,
    phrase: Names = None,
    after: object = None,
    before: object = None,
    within: Names = None,
    k: int | None = 10,
    semantic: float | None = None,
    raw: bool = False,
) -> Sources:
    """Sources for one query or a list. k is per query (None: all). `within` names collections or services."""
    defaults = Query(
        "", site=site, phrase=phrase, after=after, before=before, within=within, k=k, semantic=semantic, raw=raw or None
    )
    given = Queries(queries)
    asked = [query._over(defaults) for query in given]
    request = messages.Search(link.site("search"), [q._terms() for q in asked], given._filtered_at, link.new_batch())
    reply = link.ask(request)
    found = Sources._from_rows(reply["sources"], request.out)
    for query, positions, ranks in zip(asked, reply["positions"], reply["ranks"], strict=True):
        for position in positions:
            finders.setdefault(found._items[position].url, {}).setdefault(query, {})
        for provider, sent in ranks:
            for rank, position in enumerate(sent, 1):
                if position is not None and query in (known := finders[found._items[position].url]):
                    known[query].setdefault(provider, rank)
    return found


@sdk_call
def documents(collection: str | None = None) -> Sources:
    """All of a collection, unranked."""
    name = None if collection is None else as_text("collection", collection)
    return Sources._from_host(messages.Documents(link.site("documents"), name, link.new_batch()))


@sdk_call
def fetch(urls: str | Source | Iterable[str | Source]) -> Sources:
    """Sources for these URLs, with full text."""
    if isinstance(urls, Sources):
        return urls.fetch()
    if isinstance(urls, str | Source):
        urls = [urls]
    if not isinstance(urls, Iterable):
        raise wrong("urls", "a URL or a list of URLs", urls)
    wanted = as_texts("urls", [url.url if isinstance(url, Source) else url for url in urls])
    return Sources._from_host(messages.FetchUrls(link.site("fetch"), wanted, link.new_batch()))


@sdk_call
def llm(prompt: str | Iterable[str], schema: Any = None) -> Any:
    """Asks the model. A list of prompts gives a list. schema: bool, list[str], list[Query], {"a": int}…"""
    wanted = None if schema in (None, str) else json_schema(schema)
    replies = link.ask(messages.Llm(link.site("llm"), as_texts("prompt", prompt), wanted))
    values = [revive(reply, schema) for reply in replies]
    return values[0] if isinstance(prompt, str) else values


@sdk_call
def show(value: Any, *more: Any) -> None:
    """Makes it part of the result."""
    notice = messages.Shown(link.site("show"), [], [])

    def note_evidence(part: Any) -> Any:
        if isinstance(part, Batch):
            notice.parts.append(("batch", part._id))
            return [_outline(item) for item in part._items]
        if isinstance(part, Source | Record):
            notice.parts.append(("sources" if isinstance(part, Source) else "records", part._handle))
            return _outline(part)
        return str(part) if isinstance(part, Query) else NotImplemented

    for shown in (value, *more):
        plain = as_plain(shown, note_evidence)
        if not isinstance(shown, Batch) and not _only_evidence(plain):
            notice.plain.append(plain)
    link.tell(notice)


class _SourceOutline(str):
    """Stands for a source among plain values."""


class _RecordOutline(dict[str, Any]):
    """Stands for a record among plain values."""


def _outline(item: Source | Record) -> Any:
    return _SourceOutline(item.url) if isinstance(item, Source) else _RecordOutline(item)


def _only_evidence(plain: Any) -> bool:
    if isinstance(plain, list):
        return all(map(_only_evidence, plain))
    return isinstance(plain, _SourceOutline | _RecordOutline)
