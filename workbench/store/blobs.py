"""Content by its SHA-256: texts, files, replies and the parts of runs. Equal content is stored once."""

import hashlib
import zlib
from collections.abc import Iterable

from sqlalchemy import Connection, select
from sqlalchemy.dialects.sqlite import insert

from workbench.store.database import Database, in_chunks
from workbench.store.tables import blobs

_COMPRESS_ABOVE = 512


def hash_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def put_blobs(connection: Connection, contents: Iterable[bytes]) -> list[str]:
    named = [(hash_of(data), data) for data in contents]
    new = dict(named)
    for chunk in in_chunks(list(new)):
        for known in connection.scalars(select(blobs.c.hash).where(blobs.c.hash.in_(chunk))):
            del new[known]
    rows = []
    for name, data in new.items():
        packed = zlib.compress(data, 1) if len(data) > _COMPRESS_ABOVE else data
        smaller = len(packed) < len(data)
        rows.append({"hash": name, "size": len(data), "compressed": smaller, "data": packed if smaller else data})
    if rows:
        connection.execute(insert(blobs), rows)
    return [name for name, _ in named]


def get_blobs(connection: Connection, hashes: Iterable[str]) -> dict[str, bytes]:
    found = {}
    for chunk in in_chunks(list(set(hashes))):
        query = select(blobs.c.hash, blobs.c.compressed, blobs.c.data).where(blobs.c.hash.in_(chunk))
        for name, compressed, data in connection.execute(query).all():
            found[name] = zlib.decompress(data) if compressed else data
    return found


class Blobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, contents: Iterable[bytes]) -> list[str]:
        if not (wanted := list(contents)):
            return []
        with self._database.writing() as connection:
            return put_blobs(connection, wanted)

    def get(self, hashes: Iterable[str]) -> dict[str, bytes]:
        if not (wanted := list(hashes)):
            return {}
        with self._database.reading() as connection:
            return get_blobs(connection, wanted)

    def sizes(self, hashes: Iterable[str]) -> dict[str, int]:
        found: dict[str, int] = {}
        with self._database.reading() as connection:
            for chunk in in_chunks(list(hashes)):
                rows = connection.execute(select(blobs.c.hash, blobs.c.size).where(blobs.c.hash.in_(chunk)))
                found.update((name, size) for name, size in rows)
        return found
