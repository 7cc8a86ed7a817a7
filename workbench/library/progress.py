"""How far a long job has come."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

_WORDS = {
    "waiting": ("Waiting for another workbench that is adding to it", ""),
    "finding": ("Finding files", ""),
    "reading": ("Reading", "files"),
    "words": ("Indexing words", "documents"),
    "vectors": ("Making vectors", "documents"),
    "download": ("Downloading", "MB"),
}


@dataclass(frozen=True, slots=True)
class Progress:
    phase: Literal["waiting", "finding", "reading", "words", "vectors", "download"]
    done: int = 0
    total: int = 0
    documents: int = 0  # Read so far: one file may hold a million.

    @classmethod
    def of_bytes(cls, done: int, total: int) -> "Progress":
        return cls("download", done // 10**6, total // 10**6)

    def __str__(self) -> str:
        doing, unit = _WORDS[self.phase]
        counts = f": {self.done:,} of {self.total:,} {unit}" if self.total else ""
        return doing + counts + (f", {self.documents:,} documents" if self.documents > self.done + 1 else "")


# Called several times a second. It cancels the job by raising; what was done by then is kept.
OnProgress = Callable[[Progress], None]


def unwatched(_: Progress) -> None:
    pass
