"""One collection's word index on disk: what its entries hold, and keeping them in step with the store.

A short document is one entry. A long one is an entry for each part, so that one paragraph in a book can score as high
as an abstract does. Its first entry also holds all its words, for phrases and for counting documents.
"""

import hashlib
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import tantivy
from msgspec import Struct, msgpack
from msgspec.structs import replace

from workbench.errors import WorkbenchError
from workbench.evidence.page import Page
from workbench.evidence.run import Source, Span
from workbench.evidence.twins import host_of
from workbench.library import ranking, words
from workbench.store.collections import Collection
from workbench.store.store import Store

FORMAT = 2  # Names the index's folder. Raise it when the schema or the analyzers change: the index is then remade.

_LONG_CHARACTERS = 3000
_PART_CHARACTERS = 1500
_WRITER_BYTES = 96 * 2**20
_WRITER_WAIT_SECONDS = 60
_COMMIT_CHARACTERS = 48 * 2**20


class Stored(Struct, array_like=True):
    source: Source
    part: str | None  # A short document's text is not stored twice.


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", indexed=True, fast=True)
    builder.add_integer_field("revision", fast=True)
    builder.add_integer_field("day", fast=True)
    builder.add_boolean_field("first", indexed=True)
    builder.add_text_field("place", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("title", tokenizer_name="stems", index_option="freq")
    builder.add_text_field("stems", tokenizer_name="stems", index_option="freq")
    builder.add_text_field("exact", tokenizer_name="exact")
    builder.add_text_field("all_stems", tokenizer_name="stems", index_option="basic")
    builder.add_text_field("all_exact", tokenizer_name="exact")
    builder.add_bytes_field("stored", stored=True)
    return builder.build()


SCHEMA = _schema()


def id_of(url: str) -> int:
    return int.from_bytes(hashlib.blake2b(url.encode(), digest_size=8).digest()) >> 1


def day_number(iso: str) -> int:
    return int(iso.replace("-", ""))


def places(url: str) -> list[str]:
    """The address under each name that `site` could give it: a.b.org/x, b.org/x and org/x."""
    labels, path = host_of(url).split("."), url.partition("://")[2].partition("/")[2]
    return [f"{'.'.join(labels[start:])}{rest}" for start in range(len(labels)) for rest in ("", f"/{path}"[:500])]


def _parts(page: Page) -> list[Span]:
    if len(page.text) <= _LONG_CHARACTERS:
        return [(0, len(page.text))]
    parts: list[Span] = []
    for start, end in ranking.split(page):
        parts.append((parts.pop()[0] if parts and end - parts[-1][0] <= _PART_CHARACTERS else start, end))
    return parts or [(0, 0)]


def _entries(source: Source, text: str, revision: int) -> Iterator[tantivy.Document]:
    page, number = Page(text), id_of(source.url)
    parts = _parts(page)
    where, bare = places(source.url), replace(source, snippet="")
    for start, end in parts:
        entry, part = tantivy.Document(), text[start:end]
        entry.add_integer("id", number)
        entry.add_integer("revision", revision)
        if source.date:
            entry.add_integer("day", day_number(source.date))
        for place in where:
            entry.add_text("place", place)
        entry.add_text("title", source.title)
        for field in ("stems", "exact"):
            entry.add_text(field, source.title)
            entry.add_text(field, part)
        if start != parts[0][0]:
            entry.add_text("stems", ranking.heading_above(page, start))
        else:
            entry.add_boolean("first", True)
            for field in ("all_stems", "all_exact") if len(parts) > 1 else ():
                entry.add_text(field, source.title)
                entry.add_text(field, text)
        entry.add_bytes("stored", msgpack.encode(Stored(bare, part if len(parts) > 1 else None)))
        yield entry


class WordIndex:
    def __init__(self, folder: Path) -> None:
        self._stamp = folder / "revision"
        try:
            self._open(folder)
        except ValueError:
            shutil.rmtree(folder)  # It is damaged, and holds nothing that the store lacks.
            self._open(folder)

    def _open(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        if not tantivy.Index.exists(str(folder)):
            self._stamp.unlink(missing_ok=True)
        self._index = tantivy.Index(SCHEMA, str(folder))
        self._index.register_tokenizer("stems", words.analyzer(stemmed=True))
        self._index.register_tokenizer("exact", words.analyzer(stemmed=False))
        self._index.config_reader("manual")

    @property
    def revision(self) -> int:
        try:
            return int(self._stamp.read_text())
        except (OSError, ValueError):
            return 0

    def searcher(self) -> tantivy.Searcher:
        self._index.reload()
        return self._index.searcher()

    def follow(self, store: Store, collection: Collection, on_indexed: Callable[[int], None]) -> None:
        """Commits now and then, so that work that is cut off goes on from near where it was."""
        writer = self._writer(on_indexed)
        try:
            # Only now, with the lock held, is it known what another process has done.
            collection = store.collections.current(collection)
            since = self.revision if self.revision <= collection.revision else 0
            unstamped = tantivy.Query.range_query(SCHEMA, "revision", tantivy.FieldType.Integer, since + 1)
            writer.delete_documents_by_query(unstamped)
            uncommitted = 0
            for change in store.collections.changes(collection, since):
                for url in change.removed if since else ():
                    writer.delete_documents_by_query(tantivy.Query.term_query(SCHEMA, "id", id_of(url)))
                texts = store.blobs.get(source.text for source in change.added)
                for source in change.added:
                    data = texts.get(source.text, b"")  # A later revision may have removed it just now.
                    for entry in _entries(source, data.decode(), change.revision):
                        writer.add_document(entry)
                    uncommitted += len(data)
                if uncommitted > _COMMIT_CHARACTERS:
                    uncommitted = 0
                    self._commit(writer, change.revision)
                on_indexed(len(change.added))
            self._commit(writer, collection.revision)
        except ValueError as error:
            raise WorkbenchError(f"The search index cannot be written ({error}). Free some disk space.") from error
        finally:
            writer.wait_merging_threads()

    def _commit(self, writer: tantivy.IndexWriter, revision: int) -> None:
        writer.commit()
        self._stamp.write_text(str(revision))

    def _writer(self, while_waiting: Callable[[int], None]) -> tantivy.IndexWriter:
        deadline = time.monotonic() + _WRITER_WAIT_SECONDS
        while True:
            try:
                # One thread keeps the documents in order, and so the order of hits with equal scores.
                return self._index.writer(_WRITER_BYTES, 1)
            except ValueError as error:
                if "lock" not in str(error).lower() or time.monotonic() > deadline:
                    raise WorkbenchError(
                        f"The search index cannot be written ({error}). If another workbench is indexing, wait for it."
                    ) from error
                while_waiting(0)
                time.sleep(0.1)
