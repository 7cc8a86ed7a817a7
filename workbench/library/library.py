"""Adds to collections and searches them."""

import difflib
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from workbench.errors import WrongCall
from workbench.evidence.run import Source, counted
from workbench.library import index
from workbench.library.files import FileReader, Skipped, printable
from workbench.store.collections import Collection, Document
from workbench.store.store import Store

if TYPE_CHECKING:
    from sandbox_runner.messages import QueryTerms

_BATCH_DOCUMENTS = 500
_BATCH_CHARACTERS = 16 * 2**20
_NAME = re.compile(r"\w[\w .-]{0,63}(?<! )")


@dataclass(slots=True)
class Added:
    collection: str
    read: int = 0
    changed: int = 0
    skipped: list[Skipped] = field(default_factory=list)

    def __str__(self) -> str:
        unchanged = f", {self.read - self.changed:,} unchanged" if self.read > self.changed else ""
        skipped = f", {len(self.skipped):,} skipped" if self.skipped else ""
        return f"{counted(self.changed, 'document')} added to '{self.collection}'{unchanged}{skipped}."


class Library:
    def __init__(self, store: Store, folder: Path) -> None:
        self._store = store
        self._folder = folder
        self._indexes: dict[str, tuple[index.WordIndex, int]] = {}
        self._lock = threading.Lock()

    def add_paths(
        self,
        name: str,
        paths: Sequence[Path],
        *,
        public: bool = False,
        on_progress: Callable[[int], None] | None = None,
    ) -> Added:
        for path in paths:
            if not path.exists():
                raise WrongCall(f"There is no file or folder '{printable(path)}'. Check the path.")
        # A name is a host in its documents' URLs, where case does not count.
        name = next((c.name for c in self._store.collections.all() if c.name.lower() == name.lower()), name)
        reader = FileReader(name, self._store.collections.origins(name))
        found = (item for path in paths for item in reader.read(path))
        return self.add(name, found, public=public, on_progress=on_progress)

    def add(
        self,
        name: str,
        found: Iterable[Document | Skipped],
        *,
        public: bool = False,
        on_progress: Callable[[int], None] | None = None,
    ) -> Added:
        if not _NAME.fullmatch(name):
            raise WrongCall(f"'{name}' cannot name a collection. Use up to 64 letters, digits, spaces, - _ and dots.")
        added = Added(name)
        batch: list[Document] = []
        characters = 0
        for item in found:
            if isinstance(item, Skipped):
                added.skipped.append(item)
                continue
            if len(batch) >= _BATCH_DOCUMENTS or characters > _BATCH_CHARACTERS:
                added.changed += self._store.collections.put(name, batch, public=public)
                batch, characters = [], 0
            batch.append(item)
            characters += len(item.text)
            added.read += 1
            if on_progress:
                on_progress(added.read)
        if batch:
            added.changed += self._store.collections.put(name, batch, public=public)
            self._index(named(name, self._store.collections.all()))
        return added

    def search(self, collection: Collection, terms: "QueryTerms") -> tuple[list[Source], int]:
        hits, matches = self._index(collection).search(terms)
        return [replace(hit, private=not collection.public) for hit in hits], matches

    def _index(self, collection: Collection) -> index.WordIndex:
        """Brings the index up to the collection's revision, which also mends one that a crash left behind."""
        with self._lock:
            opened, loaded = self._indexes.get(collection.id) or (None, -1)
            opened = opened or index.WordIndex(self._folder / f"{collection.id}-{index.FORMAT}")
            if loaded < collection.revision:
                if opened.revision != collection.revision:
                    since = opened.revision if opened.revision < collection.revision else 0
                    sources = self._store.collections.sources(collection, since=since)
                    pages = self._store.texts.pages([source.text for source in sources])
                    opened.update(zip(sources, (page.text for page in pages), strict=True), collection.revision)
                opened.reload()
                self._indexes[collection.id] = opened, collection.revision
            return opened


def named(name: str, among: Sequence[Collection]) -> Collection:
    for collection in among:
        if collection.name.lower() == name.lower():
            return collection
    names = [collection.name for collection in among]
    if close := difflib.get_close_matches(name, names, 1):
        way_out = f"Did you mean '{close[0]}'?"
    else:
        way_out = f"Use one of: {', '.join(names)}. Or make" if names else "Make"
        way_out += " it with `workbench add PATH --collection NAME`, or File > Add Documents."
    raise WrongCall(f"There is no collection '{name}'. {way_out}")
