"""Finds the files under the paths that the user gave, and names each without its home folder."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import WrongCall
from workbench.library.readers.decoding import decode
from workbench.library.readers.reading import Unreadable
from workbench.store.files import File

# What a saved page or a project brings along: text, but no documents.
_SUPPORT_FILES = (".css", ".js", ".map", ".svg", ".pyc")


@dataclass(frozen=True, slots=True)
class Seen:
    path: Path
    name: str  # From the folder that was added down.
    stamp: str = ""
    refusal: str = ""  # Why it is not even opened.


def printable(path: Path | str) -> str:
    """A file's name need not be valid Unicode."""
    return os.fsencode(path).decode("utf-8", "replace")


def walk(root: Path) -> Iterator[Seen]:
    if not root.is_dir():
        yield _look_at(root, printable(root.name))
        return
    label = "home" if root == Path.home() else root.name

    def name_of(path: Path) -> str:
        return printable(Path(label, path.relative_to(root)).as_posix())

    closed: list[OSError] = []
    for folder, subfolders, names in os.walk(root, onerror=closed.append):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        links = [name for name in subfolders if Path(folder, name).is_symlink()]
        for name in sorted(name for name in names + links if not name.startswith(".")):
            path = Path(folder, name)
            if name in links:  # It may lead in a loop, or to what the user did not mean to add.
                yield Seen(path, name_of(path), refusal="it is a link to a folder; add that folder by itself")
            elif name.lower().endswith(_SUPPORT_FILES):
                refusal = "it is a script, style sheet or drawing; name it by itself to add it"
                yield Seen(path, name_of(path), refusal=refusal)
            else:
                yield _look_at(path, name_of(path))
    for error in closed:
        path = Path(error.filename)
        yield Seen(path, name_of(path), refusal=f"it cannot be opened ({error.strerror})")


def _look_at(path: Path, name: str) -> Seen:
    try:
        facts = path.stat()
    except OSError as error:
        causes = {errno.ELOOP: "it is a link that leads in a loop", errno.ENOENT: "it is a link to nothing"}
        return Seen(path, name, refusal=causes.get(error.errno or 0, f"it cannot be opened ({error.strerror})"))
    if not stat.S_ISREG(facts.st_mode):
        return Seen(path, name, refusal="it is not a regular file")
    # The change time moves even when a copy keeps the modification time, and when permissions are mended.
    return Seen(path, name, f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}")


def escaped(name: str) -> str:
    return name.replace("%", "%25").replace("#", "%23").replace("?", "%3F")


class Addresses:
    """Two files of one name stay two documents. One that has moved takes its old place."""

    def __init__(self, collection: str, known: Iterable[File]) -> None:
        self.moved_from: list[Path] = []
        self._collection = collection
        self._holders = {file.url: file for file in known}

    def give(self, seen: Seen) -> str:
        first, slash, rest = escaped(seen.name).partition("/")
        copy = 1
        while True:
            url = f"file://{self._collection}/{first}{f'~{copy}' if copy > 1 else ''}{slash}{rest}"
            holder = self._holders.get(url)
            if holder is None or _has_moved(holder, seen):
                self.moved_from += [holder.path] if holder else []
                self._holders[url] = File(seen.path, url, seen.stamp)
                return url
            copy += 1


def _has_moved(known: File, seen: Seen) -> bool:
    """A move keeps the size and the time. Without those, a file on an unplugged drive would lose its place."""
    return not os.path.exists(known.path) and known.stamp.split()[:2] in ([], seen.stamp.split()[:2])


def read_code(path: Path) -> str:
    """A pipeline's file, in whichever encoding an editor saved it."""
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise WrongCall(f"'{printable(path)}' cannot be read ({error.strerror}). Check the path.") from error
    except Unreadable:
        raise WrongCall(f"'{printable(path)}' is not text. Name a Python file.") from None
