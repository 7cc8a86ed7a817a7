"""Queries with options of their own."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from types import EllipsisType
from typing import Any

from sandbox_runner.messages import QueriesFiltered, QueryTerms, Site
from sandbox_runner.sdk.arguments import (
    as_count,
    as_day,
    as_function,
    as_plain,
    as_semantic,
    as_text,
    as_texts,
    sdk_call,
    wrong,
)
from sandbox_runner.sdk.link import link

Names = str | Iterable[str] | None


class Query:
    @sdk_call
    def __init__(
        self,
        text: str,
        *,
        site: Names = None,
        phrase: Names = None,
        after: object = None,
        before: object = None,
        within: Names = None,
        k: int | EllipsisType | None = ...,
        semantic: float | None = None,
        raw: bool | None = None,
        tags: Mapping[str, Any] | None = None,
    ) -> None:
        """A query with options of its own, which override those of `search`. Its sources get its `tags`."""
        if not isinstance(tags, Mapping | None):
            raise wrong("tags", "a dict", tags)
        self.text = as_text("A query", text)
        self.site = _one_or_list("site", site)
        self.phrase = _one_or_list("phrase", phrase)
        self.within = _one_or_list("within", within)
        self.after = as_day("after", after)
        self.before = as_day("before", before)
        self.k = k if k is None or isinstance(k, EllipsisType) else as_count("k", k)
        self.semantic = as_semantic(semantic)
        self.raw = raw if raw is None else bool(raw)
        self.tags = dict(tags or {})

    def _options(self) -> dict[str, Any]:
        options = {name: value for name, value in vars(self).items() if value not in (None, ..., {}) and name != "text"}
        return options | {"k": None} if self.k is None else options

    def _over(self, defaults: "Query") -> "Query":
        return Query(self.text, **defaults._options() | self._options())

    def _terms(self) -> QueryTerms:
        sites, phrases, within = (as_texts("An option", option) for option in (self.site, self.phrase, self.within))
        k = 10 if isinstance(self.k, EllipsisType) else self.k
        return QueryTerms(
            self.text,
            sites,
            phrases,
            self.after,
            self.before,
            within,
            k,
            self.semantic,
            as_plain(self.tags),
            bool(self.raw),
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Query) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.text)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Query({', '.join([repr(self.text), *(f'{k}={v!r}' for k, v in self._options().items())])})"


def _one_or_list(name: str, value: Names) -> str | list[str] | None:
    return value if value is None or isinstance(value, str) else as_texts(name, value)


class Queries:
    @sdk_call
    def __init__(self, queries: str | Query | Iterable[str | Query] = ()) -> None:
        """A list of queries; `.filter(fn, reason)` records the ones it rejects."""
        if isinstance(queries, str | Query):
            queries = [queries]
        if not isinstance(queries, Iterable):
            raise wrong("queries", "a string, a Query or a list of them", queries)
        self._items = [query if isinstance(query, Query) else Query(query) for query in queries]
        self._filtered_at: Site | None = getattr(queries, "_filtered_at", None)

    @sdk_call
    def filter(self, fn: Callable[[Query], object], reason: str = "did not pass the filter") -> "Queries":
        """Keeps the queries for which `fn` is true."""
        test = as_function("The filter", fn, "lambda q: q.site in SITES")
        passed: list[Query] = []
        dropped: list[Query] = []
        for query in self._items:
            (passed if test(query) else dropped).append(query)
        result = Queries(passed)
        result._filtered_at = site = link.site("filter")
        link.tell(QueriesFiltered(site, len(passed), [query._terms() for query in dropped], as_text("reason", reason)))
        return result

    def __iter__(self) -> Iterator[Query]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: int | slice) -> "Query | Queries":
        return Queries(self._items[index]) if isinstance(index, slice) else self._items[index]

    def __add__(self, other: Iterable[str | Query]) -> "Queries":
        return Queries([*self, *Queries(other)])

    def __repr__(self) -> str:
        return f"Queries({self._items!r})"
