"""Finds the documents under the paths that the user gave, and names each without its home folder."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import WrongCall
from workbench.library.readers import MAX_DOCUMENT_BYTES, read_document
from workbench.library.readers.decoding import decode
from workbench.library.readers.reading import Reading, Unreadable
from workbench.library.readers.warc import is_archive, read_archive
from workbench.store.collections import Document

# What a saved page or a project brings along: text, but no documents.
_SUPPORT_FILES = (".css", ".js", ".map", ".svg", ".pyc")


@dataclass(frozen=True, slots=True)
class Skipped:
    name: str
    reason: str


def printable(path: Path | str) -> str:
    """A file's name need not be valid Unicode."""
    return os.fsencode(path).decode("utf-8", "replace")


class FileReader:
    def __init__(self, collection: str, origins: dict[str, str]) -> None:
        self._collection = collection
        self._origins = origins

    def read(self, given: Path) -> Iterator[Document | Skipped]:
        root = Path(os.path.abspath(given))
        if not root.is_dir():
            yield from self._read_file(root, root.name)
            return
        label = "home" if root == Path.home() else root.name
        closed: list[OSError] = []
        for folder, subfolders, names in os.walk(root, onerror=closed.append):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            for name in sorted(name for name in names if not name.startswith(".")):
                path = Path(folder, name)
                shown = printable(Path(label, path.relative_to(root)).as_posix())
                if name.lower().endswith(_SUPPORT_FILES):
                    yield Skipped(shown, "it is a script, style sheet or drawing; name it by itself to add it")
                else:
                    yield from self._read_file(path, shown)
        yield from (Skipped(printable(error.filename), f"it cannot be opened ({error.strerror})") for error in closed)

    def _read_file(self, path: Path, name: str) -> Iterator[Document | Skipped]:
        name, origin = printable(name), printable(path)
        try:
            if not path.is_file():
                raise Unreadable("it is not a regular file")
            with path.open("rb") as file:
                data = file.read(MAX_DOCUMENT_BYTES + 1)
            if not is_archive(data[:4096]):
                reading = read_document(data, declared_html=path.suffix.lower() in (".html", ".htm", ".xhtml"))
                yield _document(self._url(name, origin), reading, printable(path.stem), origin)
                return
            for url, outcome in read_archive(path):
                if isinstance(outcome, Unreadable):
                    yield Skipped(url, str(outcome))
                else:
                    yield _document(url, outcome, url, origin)
        except Unreadable as problem:
            yield Skipped(name, str(problem))
        except OSError as error:
            yield Skipped(name, f"it cannot be opened ({error.strerror})")

    def _url(self, name: str, origin: str) -> str:
        """Two files of one name stay two documents. One that has moved takes its old place."""
        first, slash, rest = name.replace("%", "%25").replace("#", "%23").replace("?", "%3F").partition("/")
        copy = 1
        while True:
            url = f"file://{self._collection}/{first}{f'~{copy}' if copy > 1 else ''}{slash}{rest}"
            holder = self._origins.get(url, origin)
            if holder == origin or not os.path.exists(holder):
                self._origins[url] = origin
                return url
            copy += 1


def _document(url: str, reading: Reading, fallback_title: str, origin: str) -> Document:
    return Document(url, reading.title or fallback_title, reading.text, reading.date, reading.meta, origin)


def read_code(path: Path) -> str:
    """A pipeline's file, in whichever encoding an editor saved it."""
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise WrongCall(f"'{printable(path)}' cannot be read ({error.strerror}). Check the path.") from error
    except Unreadable:
        raise WrongCall(f"'{printable(path)}' is not text. Name a Python file.") from None
