"""Where a search model's files are: in a folder of the user's, or downloaded from a model hub on their word."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.errors import ServiceError, WrongCall
from workbench.models.endpoint import is_loopback, offline

if TYPE_CHECKING:
    import httpx

ONNX_NAMES = ("onnx/model.onnx", "model.onnx")
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")

_SETTINGS = ("1_Pooling/config.json", "config_sentence_transformers.json")
_ABSENT = (401, 403, 404)  # A hub answers alike for what is private and what is not there.
_SAMPLES, _SAMPLE_BYTES = 16, 2**16


def hub() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def weights_in(folder: Path) -> Path:
    weights = next((folder / name for name in ONNX_NAMES if (folder / name).is_file()), None)
    if weights is None or not (folder / "tokenizer.json").is_file():
        raise WrongCall(
            f"The folder {folder} holds no model. Choose one with tokenizer.json, and model.onnx or onnx/model.onnx."
        )
    return weights


def fingerprint(folder: Path) -> str:
    """Tells models apart wherever they are kept, without reading them whole."""
    weights = weights_in(folder)
    size = weights.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with weights.open("rb") as file:
        for sample in range(_SAMPLES):
            file.seek(size * sample // _SAMPLES)
            digest.update(file.read(_SAMPLE_BYTES))
    for name in _SETTINGS:
        digest.update((folder / name).read_bytes() if (folder / name).is_file() else b"")
    return digest.hexdigest()[:16]


def download(name: str, folder: Path, on_bytes: Callable[[int, int], None]) -> None:
    """The folder appears whole or not at all."""
    import httpx

    def check(request: httpx.Request) -> None:
        if offline() and not is_loopback(request.url.host):
            raise ServiceError(
                f"'{name}' cannot be downloaded while WORKBENCH_OFFLINE is set. Choose a folder instead."
            )

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryDirectory(dir=folder.parent) as scratch,
            httpx.Client(follow_redirects=True, timeout=60, event_hooks={"request": [check]}) as client,
        ):
            part = Path(scratch, "model")

            def got(file: str) -> bool:
                return _save(client, f"{hub()}/{name}/resolve/main/{file}", part / file, on_bytes)

            if not got("tokenizer.json"):
                raise WrongCall(f"{hub()} has no public model '{name}' with a tokenizer.json. Check the name.")
            if not any(map(got, ONNX_NAMES)):
                raise WrongCall(f"{hub()} has no ONNX weights for '{name}'. Choose a model or a folder that has them.")
            for file in _SETTINGS:
                got(file)
            shutil.rmtree(folder, ignore_errors=True)
            part.rename(folder)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = f"HTTP {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else error
        raise ServiceError(f"'{name}' could not be downloaded from {hub()} ({cause}). Try again later.") from None
    except OSError as error:
        raise ServiceError(f"'{name}' could not be saved ({error.strerror}). Free some disk space.") from None


def _save(client: "httpx.Client", url: str, path: Path, on_bytes: Callable[[int, int], None]) -> bool:
    with client.stream("GET", url) as response:
        if response.status_code in _ABSENT:
            return False
        response.raise_for_status()
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)
                on_bytes(response.num_bytes_downloaded, int(response.headers.get("content-length", 0)))
    return True
