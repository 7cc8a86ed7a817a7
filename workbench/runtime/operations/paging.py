"""Pages through each provider's hits for a query until enough of them keep its terms. Every page is a stored call."""

import functools
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from sandbox_runner.messages import QueryTerms
from workbench.evidence.run import Source
from workbench.providers.provider import MUST_READ, Hits, Provider
from workbench.runtime.context import Context
from workbench.runtime.operations.fetching import pages_of
from workbench.runtime.stored_calls import Call, Failed, key_of

UNCHECKED = "could not be checked against the query's terms"

_PATIENCE = 100  # Hits in a row that break the terms, after which the rest will hardly do better.
_IDLE_PAGES = 25  # In a row with nothing new. A service may walk through empty spans of time, or in a circle.


@dataclass(slots=True, eq=False)
class Stream:
    """One provider's hits for one query."""

    provider: Provider
    terms: QueryTerms
    hits: dict[str, Source] = field(default_factory=dict)  # In the provider's order.
    passed: list[Source] = field(default_factory=list)
    breaches: dict[str, str] = field(default_factory=dict)
    matches: int | None = None
    failure: Failed | None = None
    notes: list[str] = field(default_factory=list)
    cursor: Any = None
    has_more: bool = True
    unjudged: deque[Source] = field(default_factory=deque)
    misses: int = 0
    idle_pages: int = 0

    @property
    def lacking(self) -> int:
        return 2**31 if self.terms.k is None else self.terms.k - len(self.passed)

    @property
    def is_open(self) -> bool:
        return self.lacking > 0 and bool(self.unjudged or self.has_more)

    def take(self, page: Hits | Failed) -> None:
        if isinstance(page, Failed):
            self.failure, self.has_more = page, False
            return
        new = {hit.url: hit for hit in page.sources if hit.url not in self.hits}
        self.hits |= new
        self.unjudged += new.values()
        self.notes += page.notes
        self.matches = self.matches if page.matches is None else page.matches
        self.idle_pages = 0 if new else self.idle_pages + 1
        self.has_more, self.cursor = page.next not in (None, self.cursor), page.next
        if self.has_more and self.idle_pages >= _IDLE_PAGES and page.sources:
            self._give_up(f"{_IDLE_PAGES} pages in a row had nothing new")

    def judge(self, hit: Source, breach: str | None) -> None:
        self.misses = self.misses + 1 if breach else 0
        if breach is None:
            self.passed.append(hit)
            return
        self.breaches[hit.url] = breach
        if self.misses >= _PATIENCE and self.has_more and self.terms.k is not None:
            self._give_up(f"{_PATIENCE} hits in a row broke the query's terms")

    def _give_up(self, why: str) -> None:
        self.has_more = False
        self.notes.append(f"Paging through {self.provider.name} ended early for a query: {why}.")


def read_streams(context: Context, streams: Sequence[Stream]) -> None:
    """In rounds, so that all the pages and checks of one round are made at once."""
    while active := [stream for stream in streams if stream.is_open]:
        paging = [stream for stream in active if not stream.unjudged]
        pages = context.calls.made([_call(context, stream) for stream in paging], Hits, "searches", 1)
        for stream, page in zip(paging, pages, strict=True):
            stream.take(page)
        _judge(context, [(s, s.unjudged.popleft()) for s in active for _ in range(min(s.lacking, len(s.unjudged)))])
        streams = active
        if context.calls.limit_reached:  # Further pages would be paid for, and could not be checked.
            for stream in (stream for stream in active if stream.is_open):
                stream.take(ran_out := context.calls.unmade)
                stream.breaches |= {hit.url: ran_out.problem for hit in stream.unjudged}
            return


def _call(context: Context, stream: Stream) -> Call[Hits]:
    provider, asked = stream.provider, (stream.terms, stream.cursor)
    make = functools.partial(provider.search, *asked)

    async def make_and_book() -> Hits:
        hits, usage = await make(), context.calls.usage
        usage.web_searches += 1
        usage.dollars += hits.dollars
        usage.tokens += hits.tokens
        return hits

    cost, lane = provider.cost(), (f"{provider.kind} {provider.name}", provider.at_once)
    return Call(key_of("search", *provider.key(*asked)), make_and_book if cost else make, cost, lane)


def _judge(context: Context, hits: Sequence[tuple[Stream, Source]]) -> None:
    def verdicts(some: Sequence[tuple[Stream, Source]], *, read: bool) -> list[str | None]:
        pages = iter(context.pages([hit for stream, hit in some if _needs_text(stream)]))
        return [
            s.provider.breach(
                s.terms, hit, next(pages).text if _needs_text(s) else "", whole=read or not hit.snippet_only
            )
            for s, hit in some
        ]

    breaches = verdicts(hits, read=False)
    if unsure := [number for number, breach in enumerate(breaches) if breach == MUST_READ]:
        fetched, read = pages_of(context, [hits[number][1] for number in unsure]), {}
        for number in unsure:
            stream, hit = hits[number]
            if isinstance(page := fetched[hit.url], Failed):
                breaches[number] = f"{UNCHECKED}: {page.problem}"
            else:
                read[number] = stream, replace(page, url=hit.url, date=hit.date or page.date)
        for number, breach in zip(read, verdicts(list(read.values()), read=True), strict=True):
            breaches[number] = breach
    for (stream, hit), breach in zip(hits, breaches, strict=True):
        stream.judge(hit, breach)


def _needs_text(stream: Stream) -> bool:
    return bool(stream.terms.phrases) and stream.provider.kind != "collection"
