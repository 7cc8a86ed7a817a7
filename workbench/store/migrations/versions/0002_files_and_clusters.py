"""Which files and folders a collection was read from, what it has let go of, where it lives and who may read it."""

import os
from pathlib import PurePath
from typing import Any

from alembic import op
from sqlalchemy import JSON, Boolean, Column, ForeignKey, Integer, LargeBinary, Text

revision = "0002"
down_revision = "0001"


def _key(**kinds: Any) -> list[Column[Any]]:
    owner = Column("collection", Text, ForeignKey("collections.id", ondelete="CASCADE"), primary_key=True)
    return [owner, *(Column(name, kind, primary_key=True) for name, kind in kinds.items())]


def upgrade() -> None:
    op.add_column("collections", Column("cluster", JSON))
    for table in ("collections", "sessions"):
        op.add_column(table, Column("local_models_only", Boolean, nullable=False, server_default="0"))
    op.create_index("ix_documents_revision", "documents", ["collection", "revision"])
    op.create_index("ix_documents_origin", "documents", ["collection", "origin"])
    op.create_table("removals", *_key(revision=Integer, url=Text), sqlite_with_rowid=False)
    op.create_table("released", Column("hash", Text, primary_key=True), sqlite_with_rowid=False)
    roots = op.create_table("roots", *_key(path=LargeBinary), Column("finished", Boolean, nullable=False))
    files = op.create_table(
        "files",
        *_key(path=LargeBinary),
        Column("url", Text, nullable=False),
        Column("stamp", Text, nullable=False),
        Column("documents", Integer, nullable=False),
        Column("skipped", JSON),
    )

    # A document's URL holds its path below the folder that was added, and so tells which folder that was.
    query = "SELECT collection, origin, min(url), count(*) FROM documents WHERE origin != '' GROUP BY 1, 2"
    added, rows = set(), []
    for collection, origin, url, documents in op.get_bind().exec_driver_sql(query).all():
        own_url = url if url.startswith("file://") else ""
        chain = [PurePath(origin), *PurePath(origin).parents]
        added.add((collection, chain[min(max(own_url.count("/") - 3, 0), len(chain) - 1)]))
        rows.append(
            {"collection": collection, "path": os.fsencode(origin), "url": own_url, "stamp": "", "documents": documents}
        )
    op.bulk_insert(files, rows)
    op.bulk_insert(roots, [{"collection": c, "path": os.fsencode(path), "finished": True} for c, path in added])
