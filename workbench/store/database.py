"""Opens the database, brings it up to date, and words its failures."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DatabaseError, IntegrityError

from workbench.errors import WorkbenchError
from workbench.store.tables import REVISION

T = TypeVar("T")

_WAYS_OUT = {
    "SQLITE_FULL": "Free some disk space and try again.",
    "SQLITE_BUSY": "Another workbench process is writing to it. Try again when that has finished.",
    "SQLITE_READONLY": "Make its folder writable, or set WORKBENCH_HOME to another.",
    "SQLITE_CANTOPEN": "Make its folder writable, or set WORKBENCH_HOME to another.",
}
_DAMAGED = "Restore it from a backup, or set WORKBENCH_HOME to another folder to start afresh."


def in_chunks(items: Sequence[T], size: int = 900) -> Iterator[Sequence[T]]:
    """SQLite limits the number of parameters in one statement."""
    return (items[start : start + size] for start in range(0, len(items), size))


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise WorkbenchError(
                f"The data folder {path.parent} cannot be made ({error.strerror}). Set WORKBENCH_HOME to another."
            ) from error
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)), connect_args={"timeout": 30}, max_overflow=-1
        )
        event.listen(self._engine, "connect", _configure)
        with self.reading() as connection:
            up_to_date = _revision(connection) == REVISION
        if not up_to_date:
            self._migrate()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except IntegrityError:
            raise
        except DatabaseError as error:
            name = "_".join(getattr(error.orig, "sqlite_errorname", "").split("_")[:2])
            way_out = _WAYS_OUT.get(name, _DAMAGED)
            raise WorkbenchError(f"The database {self.path} cannot be used: {error.orig}. {way_out}") from error

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.reading() as connection:
            # Taking the lock first makes a second writer wait, where a read that turns into a write would fail.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        with self.writing() as connection:
            if _revision(connection) > REVISION:
                raise WorkbenchError(
                    f"The database {self.path} was made by a newer Search Workbench. Update the app to open it."
                )
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _revision(connection: Connection) -> str:
    if not connection.exec_driver_sql("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").first():
        return ""
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() or ""
