"""Collections and their documents. The search index is made from these, and can always be made again."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Struct, json
from sqlalchemy import ColumnElement, Connection, Text, delete, func, select, type_coerce, union, update
from sqlalchemy.dialects.sqlite import insert

from workbench.errors import WorkbenchError
from workbench.evidence.run import Source
from workbench.store.blobs import hash_of, put_blobs
from workbench.store.database import Database, in_chunks
from workbench.store.sessions import new_id
from workbench.store.tables import collections, document_blobs, documents, released, removals, sessions

_SNIPPET_CHARACTERS = 240


class Cluster(Struct, frozen=True):
    """Where in OpenSearch a collection lives."""

    nodes: tuple[str, ...]
    index: str
    fields: dict[str, str] = {}  # Role: field. Empty for an index that we made, and so may write to.
    documents: int = 0  # When it was last looked at.


class Collection(Struct, frozen=True):
    id: str
    name: str
    revision: int  # Goes up whenever a document changes. Stored searches are keyed on it.
    public: bool
    cluster: Cluster | None = None
    local_models_only: bool = False


class Document(Struct, frozen=True):
    url: str
    title: str
    text: str
    date: str | None = None
    meta: dict[str, Any] = {}
    origin: str = ""  # The file that it was read from. Never shown to a pipeline, a model or a report.


@dataclass(frozen=True, slots=True)
class Change:
    revision: int
    removed: list[str]
    added: list[Source]


def opening_of(text: str) -> str:
    return " ".join(text[:_SNIPPET_CHARACTERS].split())


def _collection(row: Any) -> Collection:
    return Collection(
        row.id, row.name, row.revision, row.public, msgspec.convert(row.cluster, Cluster | None), row.local_models_only
    )


class Collections:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Collection]:
        with self._database.reading() as connection:
            return [_collection(row) for row in connection.execute(select(collections).order_by(collections.c.name))]

    def current(self, collection: Collection) -> Collection:
        with self._database.reading() as connection:
            return _current(connection, collection)

    def sizes(self) -> dict[str, int]:
        query = select(documents.c.collection, func.count()).group_by(documents.c.collection)
        elsewhere = {c.id: c.cluster.documents for c in self.all() if c.cluster}
        with self._database.reading() as connection:
            return {collection: size for collection, size in connection.execute(query)} | elsewhere  # noqa: C416

    def open(self, name: str, *, public: bool = False) -> Collection:
        """Makes the collection if need be. One that is public stays so."""
        with self._database.writing() as connection:
            fresh = {"id": new_id(), "name": name, "revision": 0, "public": public}
            connection.execute(insert(collections).on_conflict_do_nothing(), fresh)
            found = _collection(connection.execute(select(collections).where(collections.c.name == name)).one())
            if public and not found.public:
                _revise(connection, found, public=True)
            return _current(connection, found)

    def place(self, collection: Collection, cluster: Cluster) -> None:
        with self._database.writing() as connection:
            _revise(connection, collection, cluster=msgspec.to_builtins(cluster))

    def set_public(self, collection: Collection, public: bool) -> None:
        with self._database.writing() as connection:
            _revise(connection, collection, public=public)

    def keep_to_local_models(self, collection: Collection, only: bool) -> None:
        """Which sessions have read it already is not known, so all that could have are marked."""
        with self._database.writing() as connection:
            connection.execute(
                update(collections).where(collections.c.id == collection.id), {"local_models_only": only}
            )
            candidates = select(sessions.c.id, sessions.c.collections, sessions.c.holds_private_text)
            for session, given, private in connection.execute(
                candidates.where(sessions.c.current_run.is_not(None))
            ).all():
                if only and (private or collection.public) and (not given or collection.name in given):
                    connection.execute(update(sessions).where(sessions.c.id == session), {"local_models_only": True})

    def delete(self, collection: Collection) -> None:
        with self._database.writing() as connection:
            _release(connection, documents.c.collection == collection.id)
            connection.execute(delete(collections).where(collections.c.id == collection.id))

    def put(self, collection: Collection, batch: Sequence[Document], gone: Sequence[str] = ()) -> int:
        """Returns how many documents were new or changed."""
        encoded = {document.url: (document, document.text.encode("utf-8", "replace")) for document in batch}
        outdated = [url for url in gone if url not in encoded]
        with self._database.writing() as connection:
            for urls in in_chunks(list(encoded)):
                for row in connection.execute(select(documents).where(_among(collection, urls))).all():
                    new, data = encoded[row.url]
                    if (row.title, row.date, row.meta, row.text) != (new.title, new.date, new.meta, hash_of(data)):
                        outdated.append(row.url)
                        continue
                    del encoded[row.url]
                    if row.origin != new.origin:
                        connection.execute(
                            update(documents).where(_among(collection, [row.url])), {"origin": new.origin}
                        )
            if not encoded and not outdated:
                return 0
            stamp = {"collection": collection.id, "revision": _revise(connection, collection)}
            for urls in in_chunks(list(dict.fromkeys(outdated))):
                _release(connection, _among(collection, urls))
                connection.execute(delete(documents).where(_among(collection, urls)))
                connection.execute(insert(removals), [stamp | {"url": url} for url in urls])
            hashes = put_blobs(connection, (data for _, data in encoded.values()))
            rows = [
                {"url": d.url, "title": d.title, "date": d.date, "meta": d.meta, "origin": d.origin, **stamp}
                | {"added": time.time(), "text": text, "snippet": opening_of(d.text)}
                for (d, _), text in zip(encoded.values(), hashes, strict=True)
            ]
            if rows:
                connection.execute(insert(documents), rows)
        return len(rows)

    def urls_from(self, collection: Collection, origin: str) -> set[str]:
        query = select(documents.c.url).where(documents.c.collection == collection.id, documents.c.origin == origin)
        with self._database.reading() as connection:
            return set(connection.scalars(query))

    def origins_of(self, sha256: str, url: str) -> list[str]:
        """The files that a document with this URL and these original bytes was read from."""
        same = documents.c.url == url, documents.c.meta["sha256"].as_string() == sha256
        with self._database.reading() as connection:
            return list(connection.scalars(select(documents.c.origin).join(collections).where(*same)))

    def sources(self, collection: Collection, *, urls: Sequence[str] | None = None) -> list[Source]:
        """Those with these URLs, or all, in the order of their URLs."""
        whole = [documents.c.collection == collection.id]
        conditions = whole if urls is None else [_among(collection, some) for some in in_chunks(urls)]
        with self._database.reading() as connection:
            found = [source for condition in conditions for source in _sources(connection, collection, condition)]
        return sorted(found, key=lambda source: source.url)

    def changes(self, collection: Collection, since: int) -> Iterator[Change]:
        """One revision at a time, up to the collection's own, so that any size fits in memory."""
        later = (
            select(table.c.revision).where(
                table.c.collection == collection.id, table.c.revision.between(since + 1, collection.revision)
            )
            for table in (documents, removals)
        )
        with self._database.reading() as connection:
            revisions = sorted(connection.scalars(union(*later)))
        for revision in revisions:
            then = removals.c.collection == collection.id, removals.c.revision == revision
            with self._database.reading() as connection:
                removed = list(connection.scalars(select(removals.c.url).where(*then)))
                condition = (documents.c.collection == collection.id) & (documents.c.revision == revision)
                added = _sources(connection, collection, condition)
            yield Change(revision, removed, added)

    def count_since(self, collection: Collection, since: int) -> int:
        query = select(func.count()).where(documents.c.collection == collection.id, documents.c.revision > since)
        with self._database.reading() as connection:
            return connection.execute(query).scalar_one()


def _among(collection: Collection, urls: Sequence[str]) -> ColumnElement[bool]:
    return (documents.c.collection == collection.id) & documents.c.url.in_(urls)


def _current(connection: Connection, collection: Collection) -> Collection:
    row = connection.execute(select(collections).where(collections.c.id == collection.id)).first()
    if row is None:
        raise WorkbenchError(f"The collection '{collection.name}' was removed meanwhile. Add its documents again.")
    return _collection(row)


def _revise(connection: Connection, collection: Collection, **values: object) -> int:
    revision = _current(connection, collection).revision + 1
    connection.execute(update(collections).where(collections.c.id == collection.id), values | {"revision": revision})
    return revision


def _release(connection: Connection, condition: ColumnElement[bool]) -> None:
    for column in document_blobs:
        hashes = select(column).where(condition, column.is_not(None))
        connection.execute(insert(released).prefix_with("OR IGNORE").from_select(["hash"], hashes))


def _sources(connection: Connection, collection: Collection, condition: ColumnElement[bool]) -> list[Source]:
    d, private = documents.c, not collection.public
    query = select(d.url, d.title, d.text, d.snippet, d.date, type_coerce(d.meta, Text), d.added).where(condition)
    return [
        Source(url, title, text, snippet, date=date, meta=json.decode(meta), private=private, retrieved_at=added)
        for url, title, text, snippet, date, meta, added in connection.execute(query)
    ]
