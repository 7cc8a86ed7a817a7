"""The library's part of what the window can ask for. One job runs at a time, and making vectors gives way to all."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from workbench.app import views
from workbench.app.collection_views import collection_view
from workbench.app.workbench import Workbench
from workbench.errors import WorkbenchError
from workbench.library.intake import Added
from workbench.library.progress import OnProgress, Progress
from workbench.models import model_files
from workbench.models.search_models import RECOMMENDED, Role
from workbench.runtime.stopping import Stop, Stopped

_TELL_SECONDS = 0.1


class LibraryDesk:
    def __init__(self, workbench: Workbench, tell: Callable[[views.Event], None]) -> None:
        self._workbench, self._library, self._tell = workbench, workbench.library, tell
        self._turn = threading.Lock()
        self._stop = Stop()  # Of the job under way and of those that wait for it.
        self._making_vectors = Stop()

    def collection(self, name: str) -> views.CollectionView:
        return collection_view(self._workbench, self._library.named(name))

    def add(self, name: str, paths: list[str]) -> tuple[str, bool]:
        return self._change(name, lambda on: self._library.add_paths(name, list(map(Path, paths)), on_progress=on))

    def refresh(self, name: str) -> tuple[str, bool]:
        return self._change(name, lambda on_progress: self._library.refresh(name, on_progress))

    def remove_path(self, name: str, path: str) -> tuple[str, bool]:
        return self._change(name, lambda on_progress: self._library.remove_path(name, Path(path), on_progress))

    def remove(self, name: str) -> None:
        with contextlib.suppress(Stopped), self._job(name):
            self._library.remove(name)

    def keep_to_local_models(self, name: str, only: bool) -> None:
        self._workbench.store.collections.keep_to_local_models(self._library.named(name), only)

    def models(self) -> views.ModelsView:
        chosen: dict[str, str] = {role: self._library.models.name(role) for role in RECOMMENDED}
        return views.ModelsView(chosen, {str(role): name for role, name in RECOMMENDED.items()}, model_files.hub())

    def choose_model(self, role: Role, choice: str) -> bool:
        """Returns False if it was cancelled."""
        with contextlib.suppress(Stopped), self._job(f"The {role} model") as on_progress:
            self._library.models.choose(role, choice, lambda *sizes: on_progress(Progress.of_bytes(*sizes)))
            return True
        return False

    def cancel(self) -> None:
        stop, self._stop = self._stop, Stop()
        stop.press()
        self._making_vectors.press()

    def resume(self) -> None:
        """Makes the vectors that are missing, in the background."""
        if self._library.models.name("embedding"):
            self._making_vectors.press()
            self._making_vectors = Stop()
            threading.Thread(target=self._make_vectors, args=(self._making_vectors,), daemon=True).start()

    def _make_vectors(self, stop: Stop) -> None:
        with self._turn:
            problem = ""
            try:
                for collection in self._workbench.store.collections.all():
                    stop.check()
                    self._library.make_vectors(collection.name, self._telling(collection.name, stop))
            except Stopped:
                pass
            except WorkbenchError as error:
                problem = str(error)
            finally:
                self._tell(views.LibraryWorking(problem=problem))

    def _change(self, name: str, work: Callable[[OnProgress], Added]) -> tuple[str, bool]:
        """What was done, and whether anything was skipped."""
        with contextlib.suppress(Stopped), self._job(name) as on_progress:
            added = work(on_progress)
            return str(added), bool(added.skipped)
        return f"Cancelled. What was read is in '{name}'; refresh it to go on from there.", False

    @contextlib.contextmanager
    def _job(self, subject: str) -> Iterator[OnProgress]:
        stop = self._stop
        while True:
            self._making_vectors.press()
            if self._turn.acquire(timeout=_TELL_SECONDS):
                break
        try:
            stop.check()
            self._tell(views.LibraryWorking(subject, "Starting"))
            yield self._telling(subject, stop)
        finally:
            self._tell(views.LibraryWorking())
            self._turn.release()
            if not stop.pressed:
                self.resume()

    def _telling(self, subject: str, stop: Stop) -> OnProgress:
        told = 0.0

        def on_progress(progress: Progress) -> None:
            nonlocal told
            stop.check()
            if time.monotonic() > told + _TELL_SECONDS:
                told = time.monotonic()
                self._tell(views.LibraryWorking(subject, str(progress), progress.done, progress.total))

        return on_progress
