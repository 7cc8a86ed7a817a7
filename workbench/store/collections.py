"""Collections and their documents. The search index is made from these, and can always be made again."""

import time
from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from sqlalchemy import func, select, update
from sqlalchemy.dialects.sqlite import insert

from workbench.evidence.run import Source
from workbench.store.blobs import hash_of, put_blobs
from workbench.store.database import Database, in_chunks
from workbench.store.sessions import new_id
from workbench.store.tables import collections, documents

_SNIPPET_CHARACTERS = 240


class Collection(Struct, frozen=True):
    id: str
    name: str
    revision: int  # Goes up whenever a document changes. Stored searches are keyed on it.
    public: bool


class Document(Struct, frozen=True):
    url: str
    title: str
    text: str
    date: str | None = None
    meta: dict[str, Any] = {}
    origin: str = ""  # The file that it was read from. Never shown to a pipeline, a model or a report.


class Collections:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Collection]:
        with self._database.reading() as connection:
            return [Collection(*row) for row in connection.execute(select(collections).order_by(collections.c.name))]

    def sizes(self) -> dict[str, int]:
        query = select(documents.c.collection, func.count()).group_by(documents.c.collection)
        with self._database.reading() as connection:
            return {collection: size for collection, size in connection.execute(query)}  # noqa: C416

    def origins(self, name: str) -> dict[str, str]:
        query = select(documents.c.url, documents.c.origin).join(collections).where(collections.c.name == name)
        with self._database.reading() as connection:
            return {url: origin for url, origin in connection.execute(query)}  # noqa: C416

    def put(self, name: str, batch: Sequence[Document], *, public: bool) -> int:
        """Makes the collection if need be. Returns how many documents were new or changed."""
        encoded = {document.url: (document, document.text.encode("utf-8", "replace")) for document in batch}
        with self._database.writing() as connection:
            fresh = {"id": new_id(), "name": name, "revision": 0, "public": public}
            connection.execute(insert(collections).on_conflict_do_nothing(), fresh)
            collection = Collection(*connection.execute(select(collections).where(collections.c.name == name)).one())
            for urls in in_chunks(list(encoded)):
                known = select(documents).where(documents.c.collection == collection.id, documents.c.url.in_(urls))
                for row in connection.execute(known).all():
                    new, data = encoded[row.url]
                    if (row.title, row.date, row.meta, row.text) == (new.title, new.date, new.meta, hash_of(data)):
                        del encoded[row.url]
            if not encoded and public <= collection.public:
                return 0
            revision = collection.revision + 1
            change = {"revision": revision, "public": public or collection.public}
            connection.execute(update(collections).where(collections.c.id == collection.id), change)
            hashes = put_blobs(connection, (data for _, data in encoded.values()))
            rows = [
                {field: getattr(document, field) for field in ("url", "title", "date", "meta", "origin")}
                | {"collection": collection.id, "revision": revision, "added": time.time(), "text": text}
                | {"snippet": " ".join(document.text[:_SNIPPET_CHARACTERS].split())}
                for (document, _), text in zip(encoded.values(), hashes, strict=True)
            ]
            if rows:
                connection.execute(insert(documents).prefix_with("OR REPLACE"), rows)
        return len(rows)

    def sources(self, collection: Collection, *, urls: Sequence[str] | None = None, since: int = 0) -> list[Source]:
        """Those with these URLs, or those changed after a revision, in the order of their URLs."""
        query = select(documents).where(documents.c.collection == collection.id, documents.c.revision > since)
        query = query.order_by(documents.c.url)
        queries = [query] if urls is None else [query.where(documents.c.url.in_(some)) for some in in_chunks(urls)]
        with self._database.reading() as connection:
            return [
                Source(
                    row.url,
                    row.title,
                    row.text,
                    row.snippet,
                    date=row.date,
                    meta=row.meta,
                    private=not collection.public,
                    retrieved_at=row.added,
                )
                for one in queries
                for row in connection.execute(one)
            ]
