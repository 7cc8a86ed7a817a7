"""Sources and Records: lists that tell the host what became of their items."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

from sandbox_runner import messages
from sandbox_runner.explain import PipelineError, did_you_mean
from sandbox_runner.sdk.arguments import (
    as_count,
    as_function,
    as_plain,
    as_semantic,
    as_text,
    as_texts,
    sdk_call,
    wrong,
)
from sandbox_runner.sdk.items import Record, Source
from sandbox_runner.sdk.link import link
from sandbox_runner.sdk.schemas import as_fields
from sandbox_runner.sdk.texts import texts

Item = TypeVar("Item", Source, Record)


class Batch(Generic[Item]):
    _kind: ClassVar[messages.Kind]
    _item_type: type[Item]
    _items: list[Item]

    def __init__(self, items: Iterable[Item] = ()) -> None:
        name = self._item_type.__name__
        if not isinstance(items, Iterable):
            raise wrong(f"The argument of {name}s()", f"a list of {name}s", items)
        loose = list(items)
        for item in loose:
            if not isinstance(item, self._item_type):
                raise wrong(f"Each item of {name}s()", f"a {name} that an SDK call gave", item)
        self._hold(loose, link.new_batch())
        link.tell(messages.Wrapped(link.line(), self._kind, self._handles, self._id))

    def _hold(self, items: list[Item], batch: int) -> None:
        self._items = items
        self._handles = [item._handle for item in items]
        self._id = batch
        self._opened: set[tuple[int, bool]] = set()

    @classmethod
    def _of(cls, items: list[Item], batch: int) -> Self:
        made = object.__new__(cls)
        made._hold(items, batch)
        return made

    @classmethod
    def _from_rows(cls, rows: list[Any], batch: int) -> Self:
        item_type: Any = Source if cls._kind == "sources" else Record
        return cls._of([item_type._from(row) for row in rows], batch)

    @classmethod
    def _from_host(cls, request: Any) -> Self:
        return cls._from_rows(link.ask(request), request.out)

    def _request(self, operation: messages.Operation) -> tuple[messages.Site, int, int]:
        return link.site(operation), self._id, link.new_batch()

    def _select(self, operation: messages.Operation, positions: Iterable[int], reason: str) -> Self:
        chosen = list(positions)
        site, batch, out = self._request(operation)
        link.tell(messages.Selected(site, batch, chosen, reason, out))
        return self._of([self._items[position] for position in chosen], out)

    def _about_to_read(self) -> list[Item]:
        if self._kind == "sources":
            texts.expect(self._handles)
        return self._items

    def _open(self, *, iterated: bool) -> list[Item]:
        opening = (link.line(), iterated)
        if opening not in self._opened:
            self._opened.add(opening)
            link.tell(messages.Opened(self._id, *opening))
        return self._about_to_read()

    @sdk_call
    def filter(self, fn: Callable[[Item], object], reason: str = "did not pass the filter") -> Self:
        """Keeps items for which `fn` is true. `reason` says why the others are dropped."""
        test = as_function("The filter", fn, "lambda s: 'word' in s.text")
        passed = [position for position, item in enumerate(self._about_to_read()) if test(item)]
        return self._select("filter", passed, as_text("reason", reason))

    @sdk_call
    def top(self, n: int) -> Self:
        """Keeps the first n."""
        return self._select("top", range(len(self))[: as_count("n", n)], f"not in the top {n}")

    @sdk_call
    def dedupe(self, by: str | Iterable[str] | None = None) -> Self:
        """Merges sources by URL, DOI and title (by="text": near copies too), or records by a list of fields."""
        return self._from_host(messages.Dedupe(*self._request("dedupe"), as_texts("by", by)))

    def __iter__(self) -> Iterator[Item]:
        return iter(self._open(iterated=True))

    def __reversed__(self) -> Iterator[Item]:
        return reversed(self._open(iterated=True))

    def __len__(self) -> int:
        return len(self._items)

    def __contains__(self, item: object) -> bool:
        return item in self._items

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Item | Self:
        if isinstance(index, slice):
            parts = (index.start, index.stop, index.step)[: 2 if index.step is None else 3]
            written = ":".join("" if part is None else str(part) for part in parts)
            return self._select("slice", range(len(self))[index], f"outside the slice [{written}]")
        if not isinstance(index, int):
            raise PipelineError(f"{type(self).__name__} is a list. Loop over it to read {index!r} from each item.")
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no item {index}, because these are {len(self)} {self._kind}")
        return self._open(iterated=False)[index]

    def __add__(self, other: Iterable[Item]) -> Self:
        if isinstance(other, Batch) and other._kind != self._kind:
            raise PipelineError("Sources and Records cannot be added together. Pass both to show() instead.")
        right = other if isinstance(other, type(self)) else type(self)(other)
        out = link.new_batch()
        link.tell(messages.Added(link.line(), self._id, right._id, out))
        return self._of(self._items + right._items, out)

    def __radd__(self, other: Any) -> Any:
        if other == 0:  # What sum() starts from.
            return self
        if not all(isinstance(item, self._item_type) for item in other):
            return [*other, *self]
        return type(self)(other) + self

    def __eq__(self, other: object) -> bool:
        return self._items == (other._items if isinstance(other, Batch) else other)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        kind = type(self).__name__
        methods = [method for method in dir(type(self)) if not method.startswith("_")]
        if name in self._item_type.__annotations__ or name in ("text", "tags"):
            hint = f" It is a list: loop over it, and read .{name} from each item."
        elif name in ("append", "extend"):
            hint = " Add with + instead."
        elif name == "show":
            hint = " Write show(...) around it instead."
        elif name == "verify":
            hint = " Only records can be verified: call .parse() or .extract() first."
        else:
            hint = did_you_mean(name, methods) or f" Its methods are {', '.join(methods)}."
        raise _NoSuchMethod(f"{kind} has no '{name}'.{hint}")

    def __repr__(self) -> str:
        more = f", … {len(self) - 5} more" if len(self) > 5 else ""
        return f"{type(self).__name__}([{', '.join(map(repr, self._items[:5]))}{more}])"


class _NoSuchMethod(PipelineError, AttributeError):
    pass


class Records(Batch[Record]):
    _kind = "records"
    _item_type = Record

    @sdk_call
    def verify(self, claim: str | None = None) -> "Records":
        """Checks that the text binds the values in a claim like "{part} costs {price}". Drops nothing."""
        claim = None if claim is None else as_text("claim", claim)
        return self._from_host(messages.Verify(*self._request("verify"), claim))


class Sources(Batch[Source]):
    _kind = "sources"
    _item_type = Source

    @sdk_call
    def fetch(self) -> "Sources":
        """Gets each source's full text."""
        return self._from_host(messages.Fetch(*self._request("fetch")))

    @sdk_call
    def links(self, pattern: str | re.Pattern[str] | None = None) -> "Sources":
        """Fetches the linked pages whose URL matches a regex."""
        wanted, request = _as_pattern(pattern), self._request("links")
        chosen = [url for url in link.ask(messages.Links(*request, None)) if wanted.search(url)]
        return self._from_host(messages.Links(*request, chosen))

    @sdk_call
    def rerank(self, question: str, *, semantic: float | None = None) -> "Sources":
        """Puts the best answers first, and sets `score` from 0 to 1."""
        asked = as_text("question", question), as_semantic(semantic)
        return self._from_host(messages.Rerank(*self._request("rerank"), *asked))

    @sdk_call
    def prefer(self, sites: str | Iterable[str]) -> "Sources":
        """Puts these sites first."""
        suffixes = ["." + site.lower().rpartition("://")[2].strip("/") for site in as_texts("sites", sites)]

        def place(position: int) -> int:
            host = "." + self._items[position].host
            return next((rank for rank, suffix in enumerate(suffixes) if host.endswith(suffix)), len(suffixes))

        return self._select("prefer", sorted(range(len(self)), key=place), "")

    @sdk_call
    def passages(self, question: str, n: int = 3, *, semantic: float | None = None) -> "Sources":
        """Narrows each text to its n best passages."""
        asked = as_text("question", question), as_count("n", n), as_semantic(semantic)
        return self._from_host(messages.Passages(*self._request("passages"), *asked))

    @sdk_call
    def extract(self, fields: Mapping[str, Any]) -> Records:
        """A model reads each source into Records. fields: {name: description} or {name: (type, description)}."""
        return Records._from_host(messages.Extract(*self._request("extract"), as_fields(fields)))

    @sdk_call
    def parse(self, fn: Callable[[Source], Any]) -> Records:
        """Records for no tokens: `fn` takes a Source, and returns or yields dicts."""
        read = as_function("The argument of parse()", fn, "lambda s: {'title': s.title}")
        rows = []
        for source in self._about_to_read():
            try:
                rows.append(_rows(read(source)))
            except Exception as error:
                error.add_note(f"(While parsing {source.url})")
                raise
        return Records._from_host(messages.Parse(*self._request("parse"), rows))


def _as_pattern(pattern: object) -> re.Pattern[str]:
    if isinstance(pattern, re.Pattern) and isinstance(pattern.pattern, str):
        return pattern
    if not isinstance(pattern, str | None):
        raise wrong("The pattern of links()", "a regular expression, such as r'/reports/\\d+'", pattern)
    try:
        return re.compile(pattern or "")
    except (re.error, OverflowError, RecursionError) as error:
        way_out = "Write .* for any text, and re.escape(text) for text as it stands."
        raise PipelineError(f"The pattern of links() is not a regular expression: {error}. {way_out}") from None


def _rows(given: Any) -> list[dict[str, Any]]:
    several = isinstance(given, Iterable) and not isinstance(given, Mapping | str)
    rows = [row for row in (given if several else [given]) if row is not None]
    for row in rows:
        if not isinstance(row, Mapping):
            raise wrong("What the parse function gives", "a dict, a list of dicts or None", row)
    return [as_plain(row) for row in rows]
