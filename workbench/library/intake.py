"""Brings a collection in step with files: reads those that changed, and stores their documents as they come."""

import contextlib
import os
import stat
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from workbench.evidence.run import counted
from workbench.library.files import Addresses, Seen, escaped, printable, walk
from workbench.library.progress import OnProgress, Progress
from workbench.library.readers import Entry, Problem, reader_version
from workbench.library.shelf import Shelf
from workbench.store.blobs import hash_of
from workbench.store.collections import Collection, Document
from workbench.store.files import File, Skipped
from workbench.store.store import Store

LINKS = "links_sha256"  # In a document's meta: the blob that has its links, one a line.

_BATCH_DOCUMENTS = 4000
_BATCH_CHARACTERS = 8 * 2**20
_BATCH_SECONDS = 5  # The most work that a crash can lose.
_PROBLEMS_A_FILE = 200
_ROOT_GONE = "it is missing or empty, as when a drive is not connected; its documents stay until you remove it"


@dataclass(slots=True)
class Added:
    collection: str
    read: int = 0
    changed: int = 0
    removed: int = 0
    skipped: list[Skipped] = field(default_factory=list)

    def __str__(self) -> str:
        others = {"unchanged": self.read - self.changed, "removed": self.removed, "skipped": len(self.skipped)}
        rest = "".join(f", {number:,} {what}" for what, number in others.items() if number > 0)
        return f"{counted(self.changed, 'document')} added to '{self.collection}'{rest}."


class Intake:
    def __init__(self, store: Store, shelf: Shelf, collection: Collection, on_progress: OnProgress) -> None:
        self.added = Added(collection.name)
        self._store, self._shelf, self._collection, self._on_progress = store, shelf, collection, on_progress
        self._documents: list[Document] = []
        self._links: list[bytes] = []
        self._gone: list[str] = []
        self._files: list[File] = []
        self._lost_web_pages = False
        self._characters, self._stored_at = 0, time.monotonic()

    def take(self, documents: Iterable[Document]) -> None:
        for document in documents:
            self._take(document)
        self._flush()

    def read(self, roots: Sequence[Path]) -> None:
        from workbench.library.reader_processes import ReaderProcesses

        files, collection, version = self._store.files, self._collection, reader_version()
        files.put_roots(collection, roots, finished=False)
        known, seen = files.all(collection), self._find(roots)
        addresses = Addresses(collection.name, known.values())
        changed = []
        for one in seen:
            before = known.get(one.path)
            if before and (before.stamp == f"{one.stamp} {version}" or (one.refusal and before.documents)):
                self.added.read += before.documents
                self.added.skipped += before.skipped
            elif one.refusal:
                self._files.append(File(one.path, "", skipped=[Skipped(one.name, one.refusal)]))
                self.added.skipped += self._files[-1].skipped
            else:
                changed.append(one)
        with contextlib.closing(ReaderProcesses([one.path for one in changed])) as readers:
            try:
                for done, one in enumerate(changed, len(seen) - len(changed)):
                    before = known.get(one.path)
                    file = File(one.path, (before and before.url) or addresses.give(one))

                    def report(done: int = done) -> None:
                        self._on_progress(Progress("reading", done, len(seen), self.added.read))

                    self._files.append(file)
                    if self._read_file(file, one.name, readers.next_file(report), was_known=before is not None):
                        file.stamp = f"{one.stamp} {version}"
                    if not self._files or self._files[-1] is not file:
                        self._files.append(file)
                    self._flush_if_due()
            finally:
                self._flush()
        self._remove(addresses.moved_from)
        files.put_roots(collection, roots, finished=True)

    def refresh(self) -> None:
        """Reads all that was added again, and takes out the documents of files that have gone."""
        files, collection = self._store.files, self._collection
        known = files.all(collection)
        present, absent = [], []
        for root in files.roots(collection):
            if root.is_file() or (root.is_dir() and next(walk(root), None)):
                present.append(root)
            elif root not in known or not root.parent.is_dir():
                absent.append(root)
        self.read(present)
        files.put_roots(collection, absent, finished=True)
        self.added.skipped += [Skipped(printable(root), _ROOT_GONE) for root in absent]
        self._remove([path for path in known if _is_gone(path) and not _under(path, absent)])

    def remove(self, root: Path) -> None:
        """A file that is also under another path that was added stays."""
        files, collection = self._store.files, self._collection
        others = [other for other in files.roots(collection) if other != root]
        self._remove([path for path in files.all(collection) if _under(path, [root]) and not _under(path, others)])
        files.forget_root(collection, root)

    def restore_shared_pages(self) -> None:
        """Two archives may hold one URL. When the one whose copy was kept lets go of it, the other is read again."""
        if not self._lost_web_pages:
            return
        files, collection = self._store.files, self._collection
        short = [
            File(file.path, file.url, "", file.documents)
            for file in files.all(collection).values()
            if file.path.is_file() and len(self._shelf.urls_from(collection, printable(file.path))) < file.documents
        ]
        if short:
            files.put(collection, short)
            holding = [root for root in files.roots(collection) if any(_under(file.path, [root]) for file in short)]
            Intake(self._store, self._shelf, collection, self._on_progress).read(holding)

    def _find(self, roots: Sequence[Path]) -> list[Seen]:
        found: dict[Path, Seen] = {}
        for seen in (seen for root in roots for seen in walk(root)):
            if seen.path not in found or found[seen.path].refusal:
                found[seen.path] = seen
            if len(found) % 500 == 1:
                self._on_progress(Progress("finding"))
        return list(found.values())

    def _read_file(self, file: File, name: str, outcomes: Iterable[Entry | Problem], *, was_known: bool) -> bool:
        """Returns whether it was read to its end."""
        from workbench.library.reader_processes import Interrupted

        origin, problems, whole = printable(file.path), 0, True
        earlier = self._shelf.urls_from(self._collection, origin) if was_known else set()
        for outcome in outcomes:
            if isinstance(outcome, Entry):
                self._take(document := self._document(outcome, file.url, name, origin))
                earlier.discard(document.url)
                file.documents += 1
                continue
            whole &= not isinstance(outcome, Interrupted)
            if (problems := problems + 1) <= _PROBLEMS_A_FILE:
                where = outcome.place if "://" in outcome.place else ", ".join(filter(None, (name, outcome.place)))
                file.skipped.append(Skipped(where, outcome.reason))
        if problems > _PROBLEMS_A_FILE:
            file.skipped.append(Skipped(name, f"{problems - _PROBLEMS_A_FILE:,} more of its entries could not be read"))
        if whole and (file.documents or _is_empty(file.path)):
            self._gone += earlier
        elif earlier:  # It may be half written just now.
            file.documents += len(earlier)
            file.skipped.append(Skipped(name, "it cannot be read now, so what was read from it earlier stays"))
        self.added.skipped += file.skipped
        return whole

    def _document(self, entry: Entry, file_url: str, name: str, origin: str) -> Document:
        reading = entry.reading
        url = entry.url or (f"{file_url}#{escaped(entry.place).replace('%23', '#')}" if entry.place else file_url)
        meta = reading.meta
        if reading.original is not None:
            meta = meta | {"sha256": hash_of(reading.original)}
            if entry.place or entry.url:  # A file of its own is shown from where it is, and not copied.
                self._store.blobs.put([reading.original])
        if reading.links:
            self._links.append(listed := "\n".join(reading.links).encode("utf-8", "replace"))
            self._characters += len(listed)
            meta = meta | {LINKS: hash_of(listed)}
        named = ", ".join(filter(None, (PurePosixPath(name).stem, entry.place)))
        return Document(url, reading.title or entry.url or named, reading.text, reading.date, meta, origin)

    def _remove(self, paths: Sequence[Path]) -> None:
        for path in paths:
            self._gone += self._shelf.urls_from(self._collection, printable(path))
        self._flush()
        self._store.files.forget(self._collection, paths)

    def _take(self, document: Document) -> None:
        self._documents.append(document)
        self._characters += len(document.text)
        self.added.read += 1
        self._flush_if_due()

    def _flush_if_due(self) -> None:
        full = len(self._documents) >= _BATCH_DOCUMENTS or self._characters > _BATCH_CHARACTERS
        if full or time.monotonic() > self._stored_at + _BATCH_SECONDS:
            self._flush()

    def _flush(self) -> None:
        """A file is stamped only after its documents are stored, so a crash in between reads it again."""
        documents, gone, files = self._documents, self._gone, self._files
        self._documents, self._gone, self._files, self._characters = [], [], [], 0
        self._store.blobs.put(self._links)
        self._links = []
        if documents or gone:
            self.added.changed += self._shelf.put(self._collection, documents, gone)
            self.added.removed += len(gone)
            self._lost_web_pages |= not all(url.startswith("file:") for url in gone)
        self._store.files.put(self._collection, files)
        self._stored_at = time.monotonic()


def _under(path: Path, roots: Sequence[Path]) -> bool:
    return any(path.is_relative_to(root) for root in roots)


def _is_gone(path: Path) -> bool:
    """One in a folder that cannot be opened may well be there."""
    try:
        return stat.S_ISDIR(os.lstat(path).st_mode) and os.access(path, os.R_OK)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)


def _is_empty(path: Path) -> bool:
    with contextlib.suppress(OSError):
        return not path.stat().st_size
    return False
