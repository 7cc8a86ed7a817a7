"""Pages that the user saved from a browser, for URLs that cannot be fetched. Each belongs to one session."""

import re
from collections.abc import Sequence

from msgspec import Struct, json
from msgspec.structs import replace

from workbench.errors import WrongCall
from workbench.evidence.run import Source
from workbench.runtime.context import Context
from workbench.runtime.stored_calls import key_of
from workbench.store.store import Store

_MAX_BYTES = 256 * 2**20


class _Saved(Struct):
    """In the shape of any other stored reply."""

    value: Source


def supply_copy(store: Store, session_id: str, url: str, data: bytes) -> None:
    """From now on the session's `fetch` of the URL gives this copy. It is private: it may be from behind a login."""
    from workbench.library import page_readers
    from workbench.providers.web_sources import as_source

    session, url = store.sessions.get(session_id), url.strip()
    if not re.match(r"https?://[^/\s]", url, re.IGNORECASE):
        raise WrongCall(f"'{url}' is not a web address. Give the source's whole URL, from http:// or https:// on.")
    if len(data) > _MAX_BYTES:
        raise WrongCall(f"The saved copy is larger than {_MAX_BYTES >> 20} MB. Save the page as HTML only, or as text.")
    page = page_readers.read(page_readers.Job(data)).result()
    if page.reading is None:
        why = page.wall.value if page.wall else page.problem
        raise WrongCall(f"The saved copy cannot be read, because {why}. Print the page to a PDF, and supply that.")
    page.reading.meta["saved_copy"] = True
    text, original = store.blobs.put([page.reading.text.encode("utf-8", "replace"), data])
    copy = replace(as_source(url, url, page.reading, text, original), private=True)
    store.sessions.store_replies(session.id, {_key(url): json.encode(_Saved(copy))})


def saved_copies(context: Context, urls: Sequence[str]) -> dict[str, Source]:
    """They are read past `StoredCalls`, since Refresh must not put them aside."""
    calls, copies = context.calls, {}
    stored = context.reach.store.sessions.stored_replies(calls.session, [_key(url) for url in urls])
    for url in urls if stored else ():
        if (key := _key(url)) in stored:
            calls.used[key], content = stored[key]
            copies[url] = replace(json.decode(content, type=_Saved).value, url=url)
    calls.usage.cached_calls += len(copies)
    return copies


def _key(url: str) -> str:
    return key_of("saved copy", url.partition("#")[0].rstrip("/"))
