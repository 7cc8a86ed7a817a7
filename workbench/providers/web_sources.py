"""Makes a stored source of a page: its text, its original bytes, and where and when it came from."""

import asyncio
import time

from workbench.evidence.run import Source
from workbench.library.readers import Reading
from workbench.providers.fetching import Fetcher
from workbench.providers.open_copies import LookUp, best_copy
from workbench.store.blobs import Blobs
from workbench.store.collections import opening_of

_GATHERING_SECONDS = 0.03


class WebSources:
    def __init__(self, blobs: Blobs, look_up: LookUp | None) -> None:
        self.fetcher = Fetcher()
        self._blobs, self._look_up = blobs, look_up
        self._unstored: list[bytes] = []
        self._storing: asyncio.Task[list[str]] | None = None
        self._writing = asyncio.Lock()

    async def page_behind(self, source: Source) -> Source:
        page = await best_copy(self.fetcher, source, self._look_up)
        # Pages that arrive together share a transaction, since each costs a wait for the disk.
        place = len(self._unstored)
        self._unstored += (page.reading.text.encode("utf-8", "replace"), page.data)
        self._storing = self._storing or asyncio.create_task(self._store())
        text, original = (await asyncio.shield(self._storing))[place : place + 2]
        return as_source(source.url, page.final_url, page.reading, text, original)

    async def _store(self) -> list[str]:
        await asyncio.sleep(_GATHERING_SECONDS)
        async with self._writing:
            contents, self._unstored, self._storing = self._unstored, [], None
            return await asyncio.to_thread(self._blobs.put, contents)


def as_source(url: str, final_url: str, reading: Reading, text: str, original: str) -> Source:
    """`text` and `original` are the hashes of stored blobs."""
    meta, snippet = reading.meta | {"final_url": final_url, "sha256": original}, opening_of(reading.text)
    return Source(url, reading.title, text, snippet, date=reading.date, meta=meta, retrieved_at=time.time())
