"""The folders and files that a collection was read from, so that only what changed is read again."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import delete, func, select
from sqlalchemy.dialects.sqlite import insert

from workbench.store.collections import Collection
from workbench.store.database import Database, in_chunks
from workbench.store.tables import collections, files, roots


@dataclass(frozen=True, slots=True)
class Skipped:
    name: str
    reason: str


@dataclass(slots=True)
class File:
    path: Path
    url: str
    stamp: str = ""  # Its size, time and reader. Empty until it has been read to its end.
    documents: int = 0
    skipped: list[Skipped] = field(default_factory=list)


def _path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))


class Files:
    def __init__(self, database: Database) -> None:
        self._database = database

    def roots(self, collection: Collection) -> dict[Path, bool]:
        """Each path that the user added, and whether reading it came to an end."""
        query = select(roots).where(roots.c.collection == collection.id).order_by(roots.c.path)
        with self._database.reading() as connection:
            return {_path(row.path): row.finished for row in connection.execute(query)}

    def unfinished(self) -> list[str]:
        """The names of the collections whose reading was cancelled or cut off."""
        with self._database.reading() as connection:
            return list(connection.scalars(select(collections.c.name).join(roots).where(~roots.c.finished).distinct()))

    def skipped_counts(self) -> dict[str, int]:
        query = select(collections.c.name, func.sum(func.json_array_length(files.c.skipped))).join(files)
        with self._database.reading() as connection:
            rows = connection.execute(query.where(files.c.skipped.is_not(None)).group_by(collections.c.name))
            return {name: count for name, count in rows}  # noqa: C416

    def put_roots(self, collection: Collection, paths: Sequence[Path], *, finished: bool) -> None:
        rows = [{"collection": collection.id, "path": os.fsencode(path), "finished": finished} for path in paths]
        if rows:
            with self._database.writing() as connection:
                connection.execute(insert(roots).prefix_with("OR REPLACE"), rows)

    def all(self, collection: Collection, *, only_with_skipped: bool = False) -> dict[Path, File]:
        query = select(files).where(files.c.collection == collection.id).order_by(files.c.path)
        with self._database.reading() as connection:
            rows = connection.execute(query.where(files.c.skipped.is_not(None)) if only_with_skipped else query)
            found = [
                File(_path(row.path), row.url, row.stamp, row.documents, [Skipped(*s) for s in row.skipped or ()])
                for row in rows
            ]
        return {file.path: file for file in found}

    def put(self, collection: Collection, read: Sequence[File]) -> None:
        rows = [
            {"collection": collection.id, "path": os.fsencode(file.path), "url": file.url, "stamp": file.stamp}
            | {"documents": file.documents, "skipped": [[s.name, s.reason] for s in file.skipped] or None}
            for file in read
        ]
        if rows:
            with self._database.writing() as connection:
                connection.execute(insert(files).prefix_with("OR REPLACE"), rows)

    def forget(self, collection: Collection, paths: Sequence[Path]) -> None:
        """A file that was added by itself is forgotten as a root too."""
        with self._database.writing() as connection:
            for some in in_chunks([os.fsencode(path) for path in paths]):
                for table in (files, roots):
                    connection.execute(delete(table).where(table.c.collection == collection.id, table.c.path.in_(some)))

    def forget_root(self, collection: Collection, path: Path) -> None:
        with self._database.writing() as connection:
            connection.execute(
                delete(roots).where(roots.c.collection == collection.id, roots.c.path == os.fsencode(path))
            )
