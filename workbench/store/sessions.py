"""Sessions, with their turns, code versions and stored calls."""

import secrets
import time
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import select, update
from sqlalchemy.dialects.sqlite import insert

from workbench.errors import WrongCall
from workbench.store.blobs import get_blobs, put_blobs
from workbench.store.database import Database, in_chunks
from workbench.store.tables import calls, sessions, turns, versions

Author = Literal["user", "model", "template"]


class Session(Struct, frozen=True):
    id: str
    name: str
    created: float
    updated: float
    draft_prompt: str
    draft_code: str
    collections: list[str]
    files: dict[str, str]
    holds_private_text: bool
    current_run: str | None
    local_models_only: bool = False  # It has read a collection that is marked so. This never ends.


class Turn(Struct, frozen=True):
    """A question, or (with no prompt) a pipeline that the user brought."""

    id: int
    session: str
    prompt: str | None
    created: float
    starting_files: dict[str, str]


class Version(Struct, frozen=True):
    id: int
    session: str
    code: str
    author: Author
    model: str | None
    created: float

    @property
    def credit(self) -> str:
        if self.author == "template":
            return "From a template"
        return f"Written by {self.model or 'a model'}" if self.author == "model" else "Written or edited by the user"


def new_id() -> str:
    return secrets.token_hex(6)


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str = "") -> Session:
        now = time.time()
        session = Session(new_id(), name, now, now, "", "", [], {}, False, None)
        with self._database.writing() as connection:
            connection.execute(insert(sessions), {field: getattr(session, field) for field in sessions.c.keys()})  # noqa: SIM118
        return session

    def get(self, session: str) -> Session:
        with self._database.reading() as connection:
            row = connection.execute(select(sessions).where(sessions.c.id == session)).first()
        if row is None:
            raise WrongCall(f"There is no session '{session}'.")
        return Session(*row)

    def find(self, name_or_id: str) -> Session | None:
        named = (sessions.c.id == name_or_id) | (sessions.c.name == name_or_id)
        with self._database.reading() as connection:
            row = connection.execute(select(sessions).where(named).order_by(sessions.c.updated.desc())).first()
        return Session(*row) if row else None

    def names(self) -> list[tuple[str, str, float]]:
        """Id, name and time of change, the latest first."""
        query = select(sessions.c.id, sessions.c.name, sessions.c.updated).order_by(sessions.c.updated.desc())
        with self._database.reading() as connection:
            return [(row.id, row.name, row.updated) for row in connection.execute(query)]

    def change(self, session: str, **columns: Any) -> None:
        with self._database.writing() as connection:
            connection.execute(update(sessions).where(sessions.c.id == session), {"updated": time.time(), **columns})

    def begin_turn(self, session: Session, prompt: str | None) -> Turn:
        values: dict[str, Any] = {
            "session": session.id,
            "prompt": prompt,
            "created": time.time(),
            "starting_files": session.files,
        }
        with self._database.writing() as connection:
            return Turn(id=connection.execute(insert(turns), values).lastrowid, **values)

    def turns(self, session: str) -> list[Turn]:
        with self._database.reading() as connection:
            rows = connection.execute(select(turns).where(turns.c.session == session).order_by(turns.c.id))
            return [Turn(*row) for row in rows]

    def turn(self, turn: int) -> Turn:
        with self._database.reading() as connection:
            return Turn(*connection.execute(select(turns).where(turns.c.id == turn)).one())

    def set_starting_files(self, turn: int, files: dict[str, str]) -> None:
        with self._database.writing() as connection:
            connection.execute(update(turns).where(turns.c.id == turn), {"starting_files": files})

    def add_version(self, session: str, code: str, author: Author, model: str | None = None) -> Version:
        """Code that the session already has keeps its version, and so its author."""
        same = select(versions).where(versions.c.session == session, versions.c.code == code)
        values: dict[str, Any] = {"session": session, "code": code, "author": author, "model": model}
        with self._database.writing() as connection:
            for known in connection.execute(same.order_by(versions.c.id.desc())).all():
                if author == "user" or (known.author, known.model) == (author, model):
                    return Version(*known)
            values["created"] = time.time()
            return Version(id=connection.execute(insert(versions), values).lastrowid, **values)

    def versions(self, session: str) -> list[Version]:
        with self._database.reading() as connection:
            rows = connection.execute(select(versions).where(versions.c.session == session).order_by(versions.c.id))
            return [Version(*row) for row in rows]

    def version(self, version: int) -> Version:
        with self._database.reading() as connection:
            return Version(*connection.execute(select(versions).where(versions.c.id == version)).one())

    def stored_replies(self, session: str, keys: Sequence[str]) -> dict[str, tuple[str, bytes]]:
        """For each key that is stored, the reply's hash and content."""
        hashes: dict[str, str] = {}
        with self._database.reading() as connection:
            for chunk in in_chunks(keys):
                query = select(calls.c.key, calls.c.reply).where(calls.c.session == session, calls.c.key.in_(chunk))
                hashes.update((key, reply) for key, reply in connection.execute(query).all())
            contents = get_blobs(connection, hashes.values())
        return {key: (name, contents[name]) for key, name in hashes.items()}

    def store_replies(self, session: str, replies: Mapping[str, bytes]) -> dict[str, str]:
        statement = insert(calls)
        statement = statement.on_conflict_do_update(["session", "key"], set_={"reply": statement.excluded.reply})
        with self._database.writing() as connection:
            hashes = dict(zip(replies, put_blobs(connection, replies.values()), strict=True))
            connection.execute(statement, [{"session": session, "key": k, "reply": h} for k, h in hashes.items()])
        return hashes
