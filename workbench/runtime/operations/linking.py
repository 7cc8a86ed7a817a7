"""links(): the host lists the links, the child picks among them, and the host fetches those.

The child does the picking because a pattern is the pipeline's code, and can take for ever.
"""

from collections.abc import Iterator
from concurrent.futures import CancelledError

from sandbox_runner import messages
from workbench.evidence.ledger import Batch, Loss
from workbench.evidence.run import Source, counted
from workbench.library.intake import LINKS
from workbench.providers.link_targets import links_in_text, targets
from workbench.runtime.context import Context
from workbench.runtime.operations.fetching import note_shortfalls, retrieve_unread, with_full_text
from workbench.runtime.sandbox import BadMessage
from workbench.runtime.stopping import Stopped
from workbench.runtime.stored_calls import key_of
from workbench.store.database import in_chunks

_FOLLOWED = Loss("followed for its links")
_NO_MATCH = Loss("has no link that matches")
_NO_LINKS = Loss("has no links")
_READ_AT_ONCE = 32


def links(context: Context, request: messages.Links) -> object:
    taken, step = context.batch(request.batch, "sources"), context.step(request.site)
    cached_calls = context.calls.usage.cached_calls
    handles, losses = with_full_text(context, taken.handles)
    pages = context.sources(handles)
    listed = _links_of(context, pages)
    found_at = {url: page.retrieved_at or 1.0 for page, urls in zip(pages, listed, strict=True) for url in urls}
    if request.chosen is None:
        return list(found_at)
    if not (chosen := set(request.chosen)) <= found_at.keys():
        raise BadMessage("a link that no page has")

    context.calls.usage.cached_calls = cached_calls  # The request for the list has counted these pages.
    linked = retrieve_unread(context, {url: moment for url, moment in found_at.items() if url in chosen})
    passed, failed = with_full_text(context, linked)
    note_shortfalls(context, request.site, passed, len(losses) + len(failed))
    if found_at and not chosen:
        step.note(f"The pattern matches none of {counted(len(found_at), 'link')}, such as {next(iter(found_at))[:200]}")
    elif pages and not found_at:
        older = any("final_url" not in page.meta for page in pages)
        step.note("No page has a link." + " A collection that an older version read needs a refresh." * older)
    for handle, urls in zip([handle for handle in taken.handles if handle not in losses], listed, strict=True):
        losses[handle] = _NO_LINKS if not urls else _NO_MATCH if chosen.isdisjoint(urls) else _FOLLOWED
    # The linked pages count as taken in too, so that one that fails is dropped by this step.
    all_taken = Batch("sources", taken.handles + linked, taken.origins)
    return context.answer(request.site, all_taken, request.out, "sources", passed, losses | failed)


def _links_of(context: Context, pages: list[Source]) -> list[list[str]]:
    """Each page's links are worked out once a session."""

    def work_out(positions: list[int]) -> Iterator[list[str]]:
        for some in in_chunks([pages[position] for position in positions], _READ_AT_ONCE):
            for page, text, links in zip(some, context.pages(some), _as_written(context, list(some)), strict=True):
                may_be_markdown = not links or "](" in text.text
                yield targets(page, links + links_in_text(text.text) if may_be_markdown else links)

    origins = ("final_url", "canonical_url", "sha256", LINKS)
    keys = [key_of("links", page.url, page.text, *map(page.meta.get, origins)) for page in pages]
    return context.calls.computed_together(keys, list[str], work_out)


def _as_written(context: Context, pages: list[Source]) -> Iterator[list[str]]:
    """A collection has kept its pages' links. A fetched page has its original bytes, which are read again."""
    from workbench.library import page_readers

    names = [str(page.meta.get("sha256" if "final_url" in page.meta else LINKS)) for page in pages]
    blobs = context.reach.store.blobs.get(names)
    readings = {
        name: page_readers.read(page_readers.Job(blobs[name], is_html=True, with_links=True))
        for page, name in zip(pages, names, strict=True)
        if name in blobs and "final_url" in page.meta
    }
    try:
        with context.stop.doing(lambda: [reading.cancel() for reading in readings.values()]):
            read = {name: reading.result().reading for name, reading in readings.items()}
    except CancelledError:
        raise Stopped from None
    for name in names:
        if name in read:
            yield reading.links if (reading := read[name]) else []
        else:
            yield blobs[name].decode().split("\n") if name in blobs else []
