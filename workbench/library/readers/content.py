"""What a reader is handed: bytes, what is said about them, and a way to read the files inside them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import IO

from workbench.library.readers.limits import MAX_NESTING, Allowance
from workbench.library.readers.reading import Entry, Outcomes, Problem


@dataclass(frozen=True, slots=True)
class Content:
    stream: IO[bytes]
    size: int | None  # Unknown inside gzip.
    name: str
    allowance: Allowance
    reader: "Callable[[Content], Outcomes]"
    alive: Callable[[], None]
    ocr_pages: int  # How many pages of each PDF may be read by OCR.
    declared_html: bool = False
    charset: str | None = None
    depth: int = 0

    @property
    def suffix(self) -> str:
        """Only ever settles what the content leaves open."""
        return PurePosixPath(self.name).suffix.lower()

    def read_inner(
        self, stream: IO[bytes], size: int | None, name: str, *, declared_html: bool = False, charset: str | None = None
    ) -> Outcomes:
        if self.depth >= MAX_NESTING:
            return iter([Problem("", f"it is packed more than {MAX_NESTING} levels deep; unpack it and add the files")])
        inner = replace(self, stream=stream, size=size, name=name, declared_html=declared_html, charset=charset)
        return self.reader(replace(inner, depth=self.depth + 1))


def placed_in(place: str, outcomes: Outcomes) -> Outcomes:
    """Names what a member gave by the member."""
    for outcome in outcomes:
        if isinstance(outcome, Problem):
            yield Problem(f"{place}, {outcome.place}" if outcome.place else place, outcome.reason)
        else:
            yield Entry(f"{place}#{outcome.place}" if outcome.place else place, outcome.reading, outcome.url)
