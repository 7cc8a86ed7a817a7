"""The schema as it is now. Every change to it needs a migration in `migrations/versions`."""

from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Index, Integer, LargeBinary, MetaData, Table, Text

REVISION = "0002"

metadata = MetaData()

blobs = Table(
    "blobs",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("size", Integer, nullable=False),
    Column("compressed", Boolean, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

settings = Table(
    "settings",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("created", Float, nullable=False),
    Column("updated", Float, nullable=False),
    Column("draft_prompt", Text, nullable=False),
    Column("draft_code", Text, nullable=False),
    Column("collections", JSON, nullable=False),
    Column("files", JSON, nullable=False),
    Column("holds_private_text", Boolean, nullable=False),
    Column("current_run", Text),
    Column("local_models_only", Boolean, nullable=False, server_default="0"),
)

turns = Table(
    "turns",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("session", ForeignKey("sessions.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("prompt", Text),
    Column("created", Float, nullable=False),
    Column("starting_files", JSON, nullable=False),
)

versions = Table(
    "versions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("session", ForeignKey("sessions.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("code", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("model", Text),
    Column("created", Float, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("turn", ForeignKey("turns.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("version", ForeignKey("versions.id"), nullable=False),
    Column("started", Float, nullable=False),
    Column("seconds", Float, nullable=False),
    Column("status", Text, nullable=False),
    Column("error", JSON),
    Column("usage", JSON, nullable=False),
    Column("tally", JSON, nullable=False),
    # Each of these is the hash of a blob, which an unchanged rerun shares.
    *(
        Column(part, ForeignKey("blobs.hash"), nullable=False)
        for part in ("sources", "records", "queries", "fates", "answer", "stdout", "files", "calls")
    ),
)

steps = Table(
    "steps",
    metadata,
    Column("run", ForeignKey("runs.number", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("operation", Text, nullable=False),
    Column("line", Integer, nullable=False),
    Column("detail", ForeignKey("blobs.hash"), nullable=False),
    sqlite_with_rowid=False,
)

calls = Table(
    "calls",
    metadata,
    Column("session", ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
    Column("key", Text, primary_key=True),
    Column("reply", ForeignKey("blobs.hash"), nullable=False),
    sqlite_with_rowid=False,
)

collections = Table(
    "collections",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("revision", Integer, nullable=False),
    Column("public", Boolean, nullable=False),
    Column("cluster", JSON(none_as_null=True)),
    Column("local_models_only", Boolean, nullable=False, server_default="0"),
)

documents = Table(
    "documents",
    metadata,
    Column("collection", ForeignKey("collections.id", ondelete="CASCADE"), primary_key=True),
    Column("url", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("date", Text),
    Column("meta", JSON, nullable=False),
    Column("text", ForeignKey("blobs.hash"), nullable=False),
    Column("snippet", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("added", Float, nullable=False),
    Index("ix_documents_revision", "collection", "revision"),
    Index("ix_documents_origin", "collection", "origin"),
)

# The blobs that a document names: its text, and where it has them its original bytes and its links.
document_blobs = (documents.c.text, *(documents.c.meta[key].as_string() for key in ("sha256", "links_sha256")))

# Documents that were removed or replaced, for the word index to follow.
removals = Table(
    "removals",
    metadata,
    Column("collection", ForeignKey("collections.id", ondelete="CASCADE"), primary_key=True),
    Column("revision", Integer, primary_key=True),
    Column("url", Text, primary_key=True),
    sqlite_with_rowid=False,
)

# Blobs that a collection has let go of, until a sweep finds out whether anything else holds them.
released = Table("released", metadata, Column("hash", Text, primary_key=True), sqlite_with_rowid=False)

# Paths are bytes, because a file's name need not be valid Unicode.
roots = Table(
    "roots",
    metadata,
    Column("collection", ForeignKey("collections.id", ondelete="CASCADE"), primary_key=True),
    Column("path", LargeBinary, primary_key=True),
    Column("finished", Boolean, nullable=False),
)

files = Table(
    "files",
    metadata,
    Column("collection", ForeignKey("collections.id", ondelete="CASCADE"), primary_key=True),
    Column("path", LargeBinary, primary_key=True),
    Column("url", Text, nullable=False),
    Column("stamp", Text, nullable=False),
    Column("documents", Integer, nullable=False),
    Column("skipped", JSON(none_as_null=True)),
)
