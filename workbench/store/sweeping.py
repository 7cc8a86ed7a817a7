"""Deletes the texts that collections have let go of, unless a run, a stored call or a session still holds them."""

import contextlib
import fcntl
import re
from collections.abc import Iterator

from sqlalchemy import Connection, delete, select, union

from workbench.store.blobs import get_blobs
from workbench.store.database import Database, in_chunks
from workbench.store.tables import blobs, calls, document_blobs, released, runs, sessions, steps, turns

_HASH = re.compile(rb'"([0-9a-f]{64})"')
_READ_AT_ONCE = 50


class Sweeper:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = database.path.with_suffix(".lock")

    @contextlib.contextmanager
    def held_off(self) -> Iterator[None]:
        """A run under way, in any process, holds texts that the database does not know of yet."""
        with self._lock.open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            yield

    def sweep(self) -> list[str]:
        """Returns the hashes that were deleted. While it is held off, they wait for the next sweep."""
        with self._database.reading() as connection, self._lock.open("a") as lock:
            if not (candidates := set(connection.scalars(select(released.c.hash)))):
                return []
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return []
            unused = candidates.difference(_held_by_sessions(connection))
            # With the check on, SQLite would search every table that names blobs for each one deleted.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            try:
                connection.exec_driver_sql("PRAGMA secure_delete = ON")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                for column in document_blobs:
                    unused.difference_update(connection.scalars(select(column)))
                for some in in_chunks(list(unused)):
                    connection.execute(delete(blobs).where(blobs.c.hash.in_(some)))
                for some in in_chunks(list(candidates)):
                    connection.execute(delete(released).where(released.c.hash.in_(some)))
                connection.commit()
            finally:
                connection.invalidate()  # So that no other work gets a connection without the check.
        return list(unused)


def _held_by_sessions(connection: Connection) -> Iterator[str]:
    for column in (sessions.c.files, turns.c.starting_files):
        for files in connection.scalars(select(column)):
            yield from files.values()
    naming_texts = (runs.c.sources, runs.c.records, runs.c.answer, runs.c.files, runs.c.calls, calls.c.reply)
    others = (runs.c.queries, runs.c.fates, runs.c.stdout, steps.c.detail)
    yield from connection.scalars(union(*map(select, naming_texts + others)))
    for some in in_chunks(list(connection.scalars(union(*map(select, naming_texts)))), _READ_AT_ONCE):
        for content in get_blobs(connection, some).values():
            yield from (name.decode() for name in _HASH.findall(content))
