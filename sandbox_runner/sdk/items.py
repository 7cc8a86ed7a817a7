"""One source and one record, as the pipeline sees them: read-only pictures of what the host holds."""

import functools
from typing import Any, NamedTuple, NoReturn, Self

from sandbox_runner.explain import PipelineError, did_you_mean
from sandbox_runner.messages import ReadEvidence, RecordRow, SourceRow
from sandbox_runner.sdk.link import link
from sandbox_runner.sdk.queries import Query
from sandbox_runner.sdk.texts import texts

finders: dict[str, dict[Query, dict[str, int]]] = {}  # URL, query and provider: the rank.
_by_handle: dict[int, "Source"] = {}


class Finder(NamedTuple):
    provider: str
    query: Query
    rank: int


class Source:
    _handle: int
    url: str
    host: str
    title: str
    date: str | None
    snippet: str
    score: float | None
    meta: dict[str, Any]

    def __init__(self, *_: object, **__: object) -> None:
        raise PipelineError("A Source cannot be made up. Get one from search(), documents() or fetch().")

    @classmethod
    def _from(cls, row: SourceRow) -> "Source":
        if row["handle"] not in _by_handle:
            _by_handle[row["handle"]] = source = object.__new__(cls)
            vars(source).update(row)
            vars(source)["_handle"] = vars(source).pop("handle")
        return _by_handle[row["handle"]]

    @property
    def text(self) -> str:
        return texts.get(self._handle)

    @property
    def queries(self) -> list[Query]:
        return list(finders.get(self.url, ()))

    @property
    def finders(self) -> list[Finder]:
        found = finders.get(self.url, {})
        return [Finder(provider, query, rank) for query in found for provider, rank in found[query].items()]

    @property
    def tags(self) -> dict[str, Any]:
        return next((dict(query.tags) for query in finders.get(self.url, ())), {})

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise PipelineError(f"A Source is read-only, so '{name}' cannot be set. Keep your own values in a dict.")

    def __getitem__(self, name: object) -> NoReturn:
        raise PipelineError("A Source has attributes, not keys: write s.url, s.title or s.text.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and self.url == other.url

    def __hash__(self) -> int:
        return hash(self.url)

    def __repr__(self) -> str:
        return f"Source({self.url!r}, title={self.title!r})"


class Evidence(dict[str, Any]):
    """One value's evidence, with the keys that it has in the JSON result. They read as attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"Evidence has {', '.join(self)}, but no '{name}'")
        return self[name]


class Record(dict[str, Any]):
    """A dict, so that `json` and `csv` take it as it is."""

    _handle: int
    verified: bool
    sources: list[Source]

    def __init__(self, *_: object, **__: object) -> None:
        raise PipelineError("A Record cannot be made up. Get one from .parse() or .extract().")

    @classmethod
    def _from(cls, row: RecordRow) -> "Record":
        record = dict.__new__(cls)
        dict.update(record, row["values"])
        vars(record).update(
            _handle=row["handle"],
            verified=row["verified"],
            sources=[_by_handle[handle] for handle in row["sources"]],
        )
        return record

    @functools.cached_property
    def evidence(self) -> list[Evidence]:
        return [Evidence(evidence) for evidence in link.ask(ReadEvidence(self._handle))]

    @property
    def tags(self) -> dict[str, Any]:
        return self.sources[0].tags

    def __missing__(self, name: str) -> NoReturn:
        hint = did_you_mean(str(name), self) or f" Its fields are {', '.join(self)}."
        raise _NoSuchField(f"This record has no field {name!r}.{hint}")

    def _read_only(self, *_: object, **__: object) -> NoReturn:
        raise PipelineError("A Record is read-only, because its values were checked. Change them in .parse() instead.")

    __setitem__ = __delitem__ = __setattr__ = __ior__ = _read_only
    clear = pop = popitem = setdefault = update = _read_only

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset((name, value) for name, value in self.items() if isinstance(value, str)))

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


class _NoSuchField(PipelineError, KeyError):
    __str__ = Exception.__str__
