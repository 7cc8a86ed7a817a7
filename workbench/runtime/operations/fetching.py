"""fetch(): a collection's copy where there is one, else the web."""

import asyncio
import functools
import re
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sandbox_runner import messages
from workbench.errors import ServiceError
from workbench.evidence.ledger import Batch, Loss
from workbench.evidence.run import Source, counted
from workbench.library.readers import read_document
from workbench.library.readers.reading import Unreadable
from workbench.runtime.context import Context
from workbench.runtime.stopping import in_background
from workbench.runtime.stored_calls import Call, Failed, key_of
from workbench.store.store import Store

if TYPE_CHECKING:
    from workbench.providers.fetching import Fetcher

_FETCHES_AT_ONCE = 32
_MADE_UP = (
    "not fetched: this session holds private text, and the pipeline made up this URL. "
    "To allow it, write the whole URL in your question or in the code yourself"
)


def fetch_sources(context: Context, request: messages.Fetch) -> object:
    return _fetch(context, request.site, context.batch(request.batch, "sources"), request.out)


def fetch_urls(context: Context, request: messages.FetchUrls) -> object:
    inventory = context.ledger.inventory
    nothing = context.reach.store.texts.put([""])[0]
    handles = []
    for url in dict.fromkeys(url.strip() for url in request.urls):
        known = inventory.source_by_url.get(url)
        unread = Source(url, url, nothing, snippet_only=True)
        handles.append(
            context.retrieve(unread if known is None else replace(inventory.sources.reported[known], passages=None))
        )
    return _fetch(context, request.site, context.ledger.loose("sources", handles), request.out)


def _fetch(context: Context, site: messages.Site, taken: Batch, out: int) -> object:
    sources = context.sources(taken.handles)
    pages = pages_of(context, [source for source in sources if source.snippet_only])
    handles, losses = [], {}
    for handle, source in zip(taken.handles, sources, strict=True):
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
    if losses:
        context.step(site).note(f"{counted(len(losses), 'page')} could not be fetched.")
    return context.answer(site, taken, out, "sources", handles, losses)


def pages_of(context: Context, sources: Sequence[Source]) -> dict[str, Source | Failed]:
    """The whole page behind each source, by URL."""
    reach, wanted = context.reach, {source.url: source for source in sources}
    pages: dict[str, Source | Failed] = {}
    for collection in reach.collections if wanted else ():
        missing = [url for url in wanted if url not in pages]
        pages |= {copy.url: copy for copy in reach.library.sources(collection, missing)}

    remote = []
    for url in (url for url in wanted if url not in pages):
        if re.match(r"https?://", url, re.IGNORECASE):
            remote.append(url)
        else:
            pages[url] = Failed("not in this session's collections, and only http and https addresses can be fetched")
    if made_up := [url for url in remote if reach.holds_private_text and not wanted[url].retrieved_at]:
        # A stored reply tells the outside nothing new, so a rerun can still use it.
        keys = [key_of("fetch", url) for url in made_up]
        stored, written = context.calls.find(keys, Source), _urls_in(reach.user_wrote())
        refused = [url for url, key in zip(made_up, keys, strict=True) if key not in stored and url not in written]
        pages |= dict.fromkeys(refused, Failed(_MADE_UP))
        remote = [url for url in remote if url not in pages]
    if not remote:
        return pages

    from workbench.providers.fetching import Fetcher

    fetcher = Fetcher()
    calls = [Call(key_of("fetch", url), functools.partial(_download, fetcher, reach.store, url)) for url in remote]
    try:
        return pages | dict(zip(remote, context.calls.made(calls, Source, "fetches", _FETCHES_AT_ONCE), strict=True))
    finally:
        in_background(fetcher.close())


def _urls_in(text: str) -> set[str]:
    urls = re.findall(r"https?://[^\s\"'<>]+", text, re.IGNORECASE)
    return {*urls, *(url.rstrip(".,;:!?)") for url in urls)}


async def _download(fetcher: "Fetcher", store: Store, url: str) -> Source:
    fetched = await fetcher.fetch(url)

    def read() -> Source:
        try:
            html = "html" in fetched.content_type.lower()
            reading = read_document(fetched.data, declared_html=html, charset=fetched.charset)
        except Unreadable as problem:
            raise ServiceError(f"not read, because {problem}", lasting=True) from None
        text, original = store.blobs.put([reading.text.encode("utf-8", "replace"), fetched.data])
        meta = reading.meta | {"final_url": fetched.final_url, "sha256": original}
        snippet = " ".join(reading.text[:240].split())
        return Source(url, reading.title, text, snippet, date=reading.date, meta=meta, retrieved_at=time.time())

    return await asyncio.to_thread(read)
