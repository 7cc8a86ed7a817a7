"""fetch(): the user's saved copy or a collection's where there is one, else the web."""

import functools
import re
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sandbox_runner import messages
from workbench.evidence.ledger import Batch, Loss
from workbench.evidence.run import Source
from workbench.runtime.context import Context
from workbench.runtime.saved_copies import saved_copies
from workbench.runtime.stopping import in_background
from workbench.runtime.stored_calls import Call, Failed, StoredCalls, key_of

if TYPE_CHECKING:
    from workbench.providers.web_sources import WebSources

_UNDER_WAY_A_HOST = 64  # More than are sent at once, since some wait for another try, or on the host they led to.
_WEB_ADDRESS = re.compile(r"https?://([^/?#]*)", re.IGNORECASE)
_NOT_ON_THE_WEB = "not in this session's collections, and only http and https addresses can be fetched"
_MADE_UP = (
    "not fetched: this session holds private text, and the pipeline made up this URL. "
    "To allow it, write the whole URL in your question or in the code yourself"
)

# One for each run, so that a loop of single fetches keeps each host's pace, and asks for its robots.txt once.
_webs: "weakref.WeakKeyDictionary[StoredCalls, WebSources]" = weakref.WeakKeyDictionary()


def fetch_sources(context: Context, request: messages.Fetch) -> object:
    return _fetch(context, request.site, context.batch(request.batch, "sources"), request.out)


def fetch_urls(context: Context, request: messages.FetchUrls) -> object:
    handles = retrieve_unread(context, dict.fromkeys((url.strip() for url in request.urls), 0.0))
    return _fetch(context, request.site, context.ledger.loose("sources", handles), request.out)


def _fetch(context: Context, site: messages.Site, taken: Batch, out: int) -> object:
    handles, losses = with_full_text(context, taken.handles)
    note_shortfalls(context, site, handles, len(losses))
    return context.answer(site, taken, out, "sources", handles, losses)


def note_shortfalls(context: Context, site: messages.Site, fetched: list[int], failures: int) -> None:
    step, cut = context.step(site), "may be cut short by a paywall; supply a saved copy."
    step.tally(failures, "1 page could not be fetched.", "pages could not be fetched.")
    step.tally(sum("paywalled" in source.meta for source in context.sources(fetched)), f"1 page {cut}", f"pages {cut}")


def retrieve_unread(context: Context, found_at: dict[str, float]) -> list[int]:
    """A source for each URL. With it goes the time when the host found it, or 0 if the pipeline gave it."""
    inventory = context.ledger.inventory
    nothing = context.reach.store.texts.put([""])[0]
    handles = []
    for url, moment in found_at.items():
        known = inventory.source_by_url.get(url)
        source = Source(url, url, nothing, snippet_only=True) if known is None else inventory.sources.reported[known]
        handles.append(context.retrieve(replace(source, passages=None, retrieved_at=source.retrieved_at or moment)))
    return handles


def with_full_text(context: Context, taken: Sequence[int]) -> tuple[list[int], dict[int, Loss]]:
    """The handles of those that have it now, and why the others have not."""
    sources = context.sources(taken)
    pages = pages_of(context, [source for source in sources if source.snippet_only])
    handles, losses = [], {}
    for handle, source in zip(taken, sources, strict=True):
        page = pages[source.url] if source.snippet_only else None
        if isinstance(page, Failed):
            losses[handle] = Loss(page.problem)
        elif page is None:
            handles.append(handle)
        else:
            whole = replace(
                page,
                title=page.title or source.title,
                date=page.date or source.date,
                snippet=source.snippet or page.snippet,
                score=source.score,
                meta=source.meta | page.meta,
            )
            handles.append(context.retrieve(whole))
    return handles, losses


def pages_of(context: Context, sources: Sequence[Source]) -> dict[str, Source | Failed]:
    """The whole page behind each source, by URL."""
    if not (wanted := {source.url: source for source in sources}):
        return {}
    reach = context.reach
    pages: dict[str, Source | Failed] = dict(saved_copies(context, list(wanted)))
    for collection in reach.collections:
        missing = [url for url in wanted if url not in pages]
        if missing and (copies := reach.library.sources(collection, missing)):
            reach.note_reading(collection)
            pages |= {copy.url: copy for copy in copies}
    pages |= {url: Failed(_NOT_ON_THE_WEB) for url in wanted if url not in pages and not _WEB_ADDRESS.match(url)}
    made_up = [url for url, source in wanted.items() if url not in pages and not source.retrieved_at]
    pages |= dict.fromkeys(_refused(context, made_up), Failed(_MADE_UP))
    return pages | _from_the_web(context, [source for url, source in wanted.items() if url not in pages])


def _refused(context: Context, made_up: list[str]) -> list[str]:
    if not made_up or not context.reach.holds_private_text:
        return []
    # A stored reply tells the outside nothing new, so a rerun can still use it.
    keys = [key_of("fetch", url) for url in made_up]
    stored, written = context.calls.find(keys, Source), _urls_in(context.reach.user_wrote())
    doubtful = [url for url, key in zip(made_up, keys, strict=True) if key not in stored and url not in written]
    return [] if not doubtful or context.reach.may_fetch(doubtful) else doubtful


def _urls_in(text: str) -> set[str]:
    urls = re.findall(r"https?://[^\s\"'<>]+", text, re.IGNORECASE)
    return {*urls, *(url.rstrip(".,;:!?)") for url in urls)}


def _from_the_web(context: Context, sources: list[Source]) -> dict[str, Source | Failed]:
    new = 0

    async def download(source: Source) -> Source:
        """Only now is anything loaded or started: a rerun needs none of it."""
        from workbench.library import page_readers

        nonlocal new
        page_readers.expect(new := new + 1)
        return await _web_of(context).page_behind(source)

    calls = [Call(key_of("fetch", s.url), functools.partial(download, s), lane=_lane(s.url)) for s in sources]
    try:
        pages = context.calls.made(calls, Source, "fetches", _UNDER_WAY_A_HOST)
    finally:
        if new and (web := _webs.get(context.calls)):
            in_background(web.fetcher.hang_up())
    return {source.url: page for source, page in zip(sources, pages, strict=True)}


def _lane(url: str) -> tuple[str, int]:
    return "".join(_WEB_ADDRESS.findall(url)[:1]).lower(), _UNDER_WAY_A_HOST


def _web_of(context: Context) -> "WebSources":
    from workbench.providers.web_sources import WebSources

    if context.calls not in _webs:
        _webs[context.calls] = WebSources(context.reach.store.blobs, context.reach.open_copy)
    return _webs[context.calls]
