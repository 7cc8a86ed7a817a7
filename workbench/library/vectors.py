"""One embedding model's vectors for the passages of texts, kept on disk by content so that none is made twice."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workbench.errors import WorkbenchError
from workbench.evidence.page import Page
from workbench.evidence.run import Source, Span
from workbench.library import ranking
from workbench.models.search_models import Model
from workbench.store.collections import Collection
from workbench.store.database import in_chunks
from workbench.store.texts import Texts

FORMAT = 1  # Names the file. Raise it when passages, or what is embedded with them, change.

_PASSAGES_AT_ONCE = 32
_SOURCES_AT_ONCE = 48
_TABLES = """
    CREATE TABLE IF NOT EXISTS vectors (text TEXT, title TEXT, spans BLOB, data BLOB, PRIMARY KEY (text, title));
    CREATE TABLE IF NOT EXISTS covered (collection TEXT PRIMARY KEY, revision INTEGER);
"""


@dataclass(frozen=True, slots=True)
class Embedded:
    spans: NDArray[np.uint32]
    vectors: NDArray[np.float16]  # A row for each span.


def _with_context(source: Source, page: Page, span: Span) -> str:
    heading = ranking.heading_above(page, span[0])
    return "\n".join(filter(None, [*dict.fromkeys([source.title[:300], heading]), page.text[slice(*span)]]))


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(path, timeout=30)) as connection, connection:
            connection.executescript(f"PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; {_TABLES}")
            yield connection
    except sqlite3.DatabaseError as error:
        if damaged := error.sqlite_errorname in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
            path.unlink(missing_ok=True)
        way_out = "Refresh the collection to make them again." if damaged else "Check the disk, and try again."
        raise WorkbenchError(f"The stored vectors cannot be used ({error}). {way_out}") from error


def forget(folder: Path, texts: Sequence[str]) -> None:
    for path in folder.glob("*.vectors"):
        with _opened(path) as connection:
            connection.executemany("DELETE FROM vectors WHERE text = ?", [(text,) for text in texts])


class Vectors:
    def __init__(self, model: Model, folder: Path, texts: Texts) -> None:
        self.model = model
        self._path = folder / f"{model.id}-{FORMAT}.vectors"
        self._texts = texts

    def covered(self, collection: Collection) -> int:
        """The revision up to which all its documents have their vectors."""
        with _opened(self._path) as connection:
            row = connection.execute("SELECT revision FROM covered WHERE collection = ?", [collection.id]).fetchone()
        return row[0] if row else 0

    def cover(self, collection: Collection, revision: int) -> None:
        with _opened(self._path) as connection:
            connection.execute("INSERT OR REPLACE INTO covered VALUES (?, ?)", [collection.id, revision])

    def of(self, sources: Sequence[Source], on_done: Callable[[int], None] = lambda _: None) -> list[Embedded]:
        """Makes those that are missing. `on_done` gets each number of sources done, and 0 in between."""
        found = self._stored(sources)
        missing = list({(s.text, s.title): s for s in sources if (s.text, s.title) not in found}.values())
        on_done(len(sources) - len(missing))
        for some in in_chunks(missing, _SOURCES_AT_ONCE):
            made = dict(zip([(s.text, s.title) for s in some], self._make(some, on_done), strict=True))
            rows = [(*key, one.spans.tobytes(), one.vectors.tobytes()) for key, one in made.items()]
            with _opened(self._path) as connection:
                connection.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)", rows)
            found |= made
            on_done(len(some))
        return [found[source.text, source.title] for source in sources]

    def _stored(self, sources: Sequence[Source]) -> dict[tuple[str, str], Embedded]:
        found = {}
        with _opened(self._path) as connection:
            for some in in_chunks(list({source.text for source in sources})):
                query = f"SELECT * FROM vectors WHERE text IN ({','.join('?' * len(some))})"
                for text, title, spans, data in connection.execute(query, some):
                    places = np.frombuffer(spans, np.uint32).reshape(-1, 2)
                    found[text, title] = Embedded(places, np.frombuffer(data, np.float16).reshape(len(places), -1))
        return found

    def _make(self, sources: Sequence[Source], on_done: Callable[[int], None]) -> list[Embedded]:
        embedder = self.model.embedder()
        spans, texts = [], []
        for source, page in zip(sources, self._texts.pages([source.text for source in sources]), strict=True):
            spans.append(ranking.split(page) or [(0, 0)])
            texts += [_with_context(source, page, span) for span in spans[-1]]
        rows = np.empty((len(texts), embedder.size), np.float16)
        for batch in in_chunks(sorted(range(len(texts)), key=lambda row: len(texts[row])), _PASSAGES_AT_ONCE):
            on_done(0)
            rows[list(batch)] = embedder.passages([texts[row] for row in batch])
        each = np.split(rows, np.cumsum([len(some) for some in spans])[:-1])
        return [Embedded(np.array(some, np.uint32), vectors) for some, vectors in zip(spans, each, strict=True)]
