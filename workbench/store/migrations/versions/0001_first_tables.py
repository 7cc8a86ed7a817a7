"""The first tables."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Integer, LargeBinary, Text

revision = "0001"
down_revision = None


def _required(**kinds: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name, kind in kinds.items()]


def _owner(name: str, target: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, ForeignKey(target, ondelete="CASCADE"), nullable=False, **options)


def _blobs(*names: str) -> list[Column[Any]]:
    return [Column(name, Text, ForeignKey("blobs.hash"), nullable=False) for name in names]


def upgrade() -> None:
    op.create_table(
        "blobs", Column("hash", Text, primary_key=True), *_required(size=Integer, compressed=Boolean, data=LargeBinary)
    )
    op.create_table("settings", Column("name", Text, primary_key=True), *_required(value=JSON))
    op.create_table(
        "sessions",
        Column("id", Text, primary_key=True),
        *_required(name=Text, created=Float, updated=Float, draft_prompt=Text, draft_code=Text),
        *_required(collections=JSON, files=JSON, holds_private_text=Boolean),
        Column("current_run", Text),
    )
    op.create_table(
        "turns",
        Column("id", Integer, primary_key=True),
        _owner("session", "sessions.id", Text, index=True),
        Column("prompt", Text),
        *_required(created=Float, starting_files=JSON),
    )
    op.create_table(
        "versions",
        Column("id", Integer, primary_key=True),
        _owner("session", "sessions.id", Text, index=True),
        *_required(code=Text, author=Text),
        Column("model", Text),
        *_required(created=Float),
    )
    op.create_table(
        "runs",
        Column("number", Integer, primary_key=True),
        Column("id", Text, nullable=False, unique=True),
        _owner("turn", "turns.id", Integer, index=True),
        Column("version", Integer, ForeignKey("versions.id"), nullable=False),
        *_required(started=Float, seconds=Float, status=Text),
        Column("error", JSON),
        *_required(usage=JSON, tally=JSON),
        *_blobs("sources", "records", "queries", "fates", "answer", "stdout", "files", "calls"),
    )
    op.create_table(
        "steps",
        _owner("run", "runs.number", Integer, primary_key=True),
        Column("number", Integer, primary_key=True),
        *_required(operation=Text, line=Integer),
        *_blobs("detail"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "calls",
        _owner("session", "sessions.id", Text, primary_key=True),
        Column("key", Text, primary_key=True),
        *_blobs("reply"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "collections",
        Column("id", Text, primary_key=True),
        Column("name", Text, nullable=False, unique=True),
        *_required(revision=Integer, public=Boolean),
    )
    op.create_table(
        "documents",
        _owner("collection", "collections.id", Text, primary_key=True),
        Column("url", Text, primary_key=True),
        *_required(title=Text),
        Column("date", Text),
        *_required(meta=JSON),
        *_blobs("text"),
        *_required(snippet=Text, origin=Text, revision=Integer, added=Float),
    )
