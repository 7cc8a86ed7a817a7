"""The user's collections: adding to them, keeping them up to date, and searching them."""

import contextlib
import difflib
import fcntl
import os
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.errors import ServiceError, WorkbenchError, WrongCall
from workbench.evidence.run import Source
from workbench.library.files import printable
from workbench.library.intake import Added, Intake
from workbench.library.local_shelf import LocalShelf
from workbench.library.progress import OnProgress, Progress, unwatched
from workbench.library.shelf import Found, Shelf
from workbench.models.search_models import SearchModels
from workbench.store.blobs import hash_of
from workbench.store.collections import Cluster, Collection, Document
from workbench.store.store import Store

if TYPE_CHECKING:
    from sandbox_runner.messages import QueryTerms
    from workbench.library.vectors import Vectors

_NAME = re.compile(r"\w[\w .-]{0,63}(?<! )")


class Library:
    def __init__(self, store: Store, home: Path) -> None:
        self.models = SearchModels(store, home / "models")
        self._store = store
        self._folder, self._locks = home / "indexes", home / "locks"
        self._shelves: dict[str, Shelf] = {}
        self._lock = threading.Lock()

    # Changing collections

    def add_paths(
        self, name: str, paths: Sequence[Path], *, public: bool = False, on_progress: OnProgress = unwatched
    ) -> Added:
        """Word search is ready when this returns. `make_vectors` is the rest."""
        for path in paths:
            if not os.path.lexists(path):
                raise WrongCall(f"There is no file or folder '{printable(path)}'. Check the path.")
        roots = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))
        return self._change(self._open(name, public), lambda intake: intake.read(roots), on_progress)

    def add(self, name: str, documents: Iterable[Document], *, public: bool = False) -> Added:
        return self._change(self._open(name, public), lambda intake: intake.take(documents), unwatched)

    def refresh(self, name: str, on_progress: OnProgress = unwatched) -> Added:
        return self._change(self.named(name), Intake.refresh, on_progress)

    def remove_path(self, name: str, path: Path, on_progress: OnProgress = unwatched) -> Added:
        collection, root = self.named(name), Path(os.path.abspath(path))
        if root not in (roots := self._store.files.roots(collection)):
            listed = ", ".join(map(printable, list(roots)[:10])) or "nothing"
            raise WrongCall(f"'{printable(path)}' was not added to '{name}'. What was added: {listed}.")
        return self._change(collection, lambda intake: intake.remove(root), on_progress)

    def remove(self, name: str) -> None:
        """The user's files stay, and so do an index in OpenSearch and the texts that runs used."""
        collection = self.named(name)
        self._store.collections.delete(collection)
        self._shelves.pop(collection.id, None)
        for folder in self._folder.glob(f"{collection.id}-*"):
            shutil.rmtree(folder, ignore_errors=True)
        self._sweep()

    def connect(self, name: str, cluster: Cluster, *, public: bool = False) -> Collection:
        from workbench.library.opensearch.setting_up import set_up

        collections = self._store.collections
        existing = find(name, collections.all())
        if existing and not existing.cluster:
            raise WrongCall(f"The collection '{existing.name}' lives on this machine. Choose another name.")
        if existing and existing.cluster and existing.cluster.index != cluster.index:
            raise WrongCall(f"'{existing.name}' lives in the index '{existing.cluster.index}'. Choose another name.")
        _check_name(name)
        ready = set_up(cluster)
        collection = self._open(name, public)
        collections.place(collection, ready)
        return collections.current(collection)

    def make_vectors(self, name: str, on_progress: OnProgress = unwatched) -> None:
        """Does nothing until an embedding model is chosen."""
        collection = self.named(name)
        if vectors := self.vectors():
            self._shelf(collection).make_vectors(collection, vectors, on_progress)

    # Reading them

    def named(self, name: str) -> Collection:
        return named(name, self._store.collections.all())

    def vectors(self) -> "Vectors | None":
        if (model := self.models.get("embedding")) is None:
            return None
        from workbench.library.vectors import Vectors

        return Vectors(model, self._folder, self._store.texts)

    def caveats(self, collection: Collection) -> list[str]:
        if collection.name not in self._store.files.unfinished():
            return []
        return [
            f"'{collection.name}' has not been read to its end, so files are missing. Let it finish, or refresh it."
        ]

    def has_vectors(self, collection: Collection, vectors: "Vectors") -> bool:
        return self._shelf(collection).has_vectors(collection, vectors)

    def sources(self, collection: Collection, urls: Sequence[str] | None = None) -> list[Source]:
        return self._shelf(collection).sources(collection, urls)

    def search(
        self,
        collection: Collection,
        queries: Sequence["QueryTerms"],
        vectors: "Vectors | None",
        check: Callable[[], None],
    ) -> Sequence[Found | ServiceError]:
        return self._shelf(collection).search(collection, queries, vectors, check)

    def original(self, source: Source) -> bytes:
        """The very bytes that a source's text was read from."""
        wanted = str(source.meta.get("sha256", ""))
        if stored := self._store.blobs.get([wanted]):
            return stored[wanted]
        for origin in self._store.collections.origins_of(wanted, source.url):
            if Path(origin).is_file() and os.access(origin, os.R_OK):
                data = Path(origin).read_bytes()
                if hash_of(data) == wanted:
                    return data
        raise WorkbenchError("The file has changed or gone since it was read. Its text is still here, as it was then.")

    def _open(self, name: str, public: bool) -> Collection:
        if existing := find(name, self._store.collections.all()):
            name = existing.name
        _check_name(name)
        return self._store.collections.open(name, public=public)

    def _change(self, collection: Collection, work: Callable[[Intake], None], on_progress: OnProgress) -> Added:
        shelf = self._shelf(collection)
        with self._alone_with(collection, on_progress):
            work(intake := Intake(self._store, shelf, collection, on_progress))
            intake.restore_shared_pages()
        shelf.index_words(self._store.collections.current(collection), on_progress)
        self._sweep()
        return intake.added

    @contextlib.contextmanager
    def _alone_with(self, collection: Collection, on_progress: OnProgress) -> Iterator[None]:
        """Two processes that added at once could give two files one URL."""
        self._locks.mkdir(exist_ok=True)
        with (self._locks / collection.id).open("a") as lock:
            while True:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                on_progress(Progress("waiting"))
                time.sleep(0.1)
            yield

    def _sweep(self) -> None:
        if (deleted := self._store.sweeper.sweep()) and any(self._folder.glob("*.vectors")):
            from workbench.library import vectors

            vectors.forget(self._folder, deleted)

    def _shelf(self, collection: Collection) -> Shelf:
        with self._lock:
            if collection.id not in self._shelves:
                self._shelves[collection.id] = self._new_shelf(collection)
            return self._shelves[collection.id]

    def _new_shelf(self, collection: Collection) -> Shelf:
        if collection.cluster is None:
            return LocalShelf(self._store, self._folder, collection)
        from workbench.library.opensearch.shelf import OpenSearchShelf

        return OpenSearchShelf(self._store)


def _check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise WrongCall(f"'{name}' cannot name a collection. Use up to 64 letters, digits, spaces, - _ and dots.")


def find(name: str, among: Sequence[Collection]) -> Collection | None:
    """A name is a host in its documents' URLs, where case does not count."""
    return next((collection for collection in among if collection.name.lower() == name.lower()), None)


def named(name: str, among: Sequence[Collection]) -> Collection:
    if collection := find(name, among):
        return collection
    names = [collection.name for collection in among]
    if close := difflib.get_close_matches(name, names, 1):
        way_out = f"Did you mean '{close[0]}'?"
    else:
        way_out = f"Use one of: {', '.join(names)}. Or make" if names else "Make"
        way_out += " it with `workbench add PATH --collection NAME`, or File > Add Documents."
    raise WrongCall(f"There is no collection '{name}'. {way_out}")
