"""The embedding model and the reranker that the user chose. Neither is loaded before it is needed."""

import functools
import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from workbench.errors import WorkbenchError, WrongCall
from workbench.models import model_files
from workbench.store.store import Store

if TYPE_CHECKING:
    from workbench.models.encoders import Embedder, Reranker

Role = Literal["embedding", "reranker"]

RECOMMENDED: dict[Role, str] = {
    "embedding": "Xenova/all-MiniLM-L6-v2",
    "reranker": "cross-encoder/ms-marco-MiniLM-L6-v2",
}

_loading = threading.Lock()


@functools.lru_cache(2)
def _load(role: Role, folder: Path, _fingerprint: str) -> Any:
    from workbench.models import encoders

    return (encoders.Embedder if role == "embedding" else encoders.Reranker)(folder)


@dataclass(frozen=True, slots=True)
class Model:
    folder: Path
    id: str  # Part of the key of all that it computes.

    def embedder(self) -> "Embedder":
        with _loading:
            return _load("embedding", self.folder, self.id)

    def reranker(self) -> "Reranker":
        with _loading:
            return _load("reranker", self.folder, self.id)


class SearchModels:
    def __init__(self, store: Store, downloads: Path) -> None:
        self._store = store
        self._downloads = downloads

    def name(self, role: Role) -> str:
        """A model hub's name for it, an absolute path, or nothing."""
        return self._store.settings().get(f"{role}_model") or ""

    def get(self, role: Role) -> Model | None:
        """Raises if the one that was chosen is no longer there."""
        if not (name := self.name(role)):
            return None
        try:
            return Model(self._folder(name), model_files.fingerprint(self._folder(name)))
        except (OSError, WrongCall):
            raise WorkbenchError(
                f"The {role} model's files are gone. Choose it again in Library > Search Models, "
                "or with `workbench models`."
            ) from None

    def choose(self, role: Role, choice: str, on_bytes: Callable[[int, int], None] = lambda *_: None) -> None:
        """Takes a folder, a hub's name, "default" or "none". Calling this is the user's word for a download."""
        name = self.resolve(role, choice)
        if name:
            folder, downloaded = self._folder(name), self.needs_download(name)
            if downloaded:
                model_files.download(name, folder, on_bytes)
            try:
                with _loading:
                    _load(role, folder, model_files.fingerprint(folder))
            except (OSError, WorkbenchError) as error:
                if downloaded:
                    shutil.rmtree(folder)
                raise WrongCall(str(error)) from error
        self._store.save_settings({f"{role}_model": name})

    def resolve(self, role: Role, choice: str) -> str:
        choice = choice.strip()
        if choice in ("", "none", "default"):
            return RECOMMENDED[role] if choice == "default" else ""
        if (folder := Path(choice).expanduser()).is_dir():
            return str(folder.absolute())
        if not model_files.HUB_NAME.fullmatch(choice):
            raise WrongCall(
                f"'{choice}' is neither a folder nor a model's name. Give a folder, a name such as "
                f"{RECOMMENDED[role]}, 'default' or 'none'."
            )
        return choice

    def needs_download(self, name: str) -> bool:
        on_hub = model_files.HUB_NAME.fullmatch(name)
        return bool(on_hub) and not any((self._folder(name) / file).is_file() for file in model_files.ONNX_NAMES)

    def _folder(self, name: str) -> Path:
        return Path(name) if Path(name).is_absolute() else self._downloads / name.replace("/", "--")
