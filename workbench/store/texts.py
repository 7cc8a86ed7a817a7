"""Stored texts as pages, in a bounded cache, so that a rerun does not read and analyse them again."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence

from workbench.evidence.page import Page
from workbench.store.blobs import Blobs
from workbench.store.database import in_chunks

_CACHE_CHARACTERS = 48 * 2**20
_READ_AT_ONCE = 256


class Texts:
    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs
        self._cache: OrderedDict[str, Page] = OrderedDict()
        self._characters = 0
        self._lock = threading.Lock()

    def put(self, texts: Sequence[str]) -> list[str]:
        return self._blobs.put(text.encode("utf-8", "replace") for text in texts)

    def page(self, name: str) -> Page:
        return next(self.pages([name]))

    def pages(self, hashes: Sequence[str]) -> Iterator[Page]:
        for chunk in in_chunks(hashes, _READ_AT_ONCE):
            with self._lock:
                found = {name: self._cache[name] for name in chunk if name in self._cache}
                for name in found:
                    self._cache.move_to_end(name)
            for name, data in self._blobs.get(name for name in chunk if name not in found).items():
                found[name] = self._remember(name, Page(data.decode()))
            yield from (found[name] for name in chunk)

    def _remember(self, name: str, page: Page) -> Page:
        with self._lock:
            if name not in self._cache:
                self._cache[name] = page
                self._characters += len(page.text)
            while self._characters > _CACHE_CHARACTERS:
                self._characters -= len(self._cache.popitem(last=False)[1].text)
        return page
