"""Moves a session's files into the scratch folder before a run, and back into the store after it."""

import os
from collections.abc import Mapping
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.runtime.limits import LimitReached, Limits
from workbench.store.blobs import Blobs, hash_of

_MAX_DEPTH = 16


def lay_out(folder: Path, files: Mapping[str, str], blobs: Blobs) -> None:
    contents = blobs.get(files.values())
    for name, content in files.items():
        path = folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents[content])
        except OSError as error:
            raise WorkbenchError(
                f"'{name}' could not be copied into the sandbox ({error.strerror}). Free space in {folder.parent}."
            ) from error


def survey(folder: Path, limits: Limits) -> list[Path]:
    """The regular files. Links and special files are never followed, whatever the sandbox let through."""
    found, size, entries = [], 0, 0
    pending = [(folder, 0)]
    while pending:
        current, depth = pending.pop()
        try:
            with os.scandir(current) as listing:
                for entry in listing:
                    entries += 1
                    if entry.is_dir(follow_symlinks=False):
                        pending.append((Path(entry.path), depth + 1))
                    elif entry.is_file(follow_symlinks=False):
                        found.append(Path(entry.path))
                        size += entry.stat(follow_symlinks=False).st_size
                    if entries > limits.files or size > limits.all_files_bytes or depth > _MAX_DEPTH:
                        raise LimitReached(
                            f"The session's files went past the limit of {limits.files:,} files, "
                            f"{limits.all_files_bytes >> 20} MB in all or {_MAX_DEPTH} folders deep. Write less."
                        )
        except OSError:
            continue  # A running pipeline has just removed it.
    return sorted(found)


def collect(folder: Path, limits: Limits, starting: Mapping[str, str], blobs: Blobs) -> dict[str, str]:
    files, new = {}, []
    for path in survey(folder, limits):
        name = os.fsencode(path.relative_to(folder).as_posix()).decode("utf-8", "replace")
        path.chmod(0o600)  # The pipeline may have made it unreadable.
        data = path.read_bytes()
        files[name] = hash_of(data)
        if files[name] != starting.get(name):
            new.append(data)
    blobs.put(new)
    return files
