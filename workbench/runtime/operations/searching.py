"""search() and documents()."""

import asyncio
import dataclasses
import functools
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from sandbox_runner import messages
from workbench.errors import WorkbenchError
from workbench.evidence.ledger import Loss
from workbench.evidence.run import QueryOutcome, Source, pack
from workbench.evidence.steps import OpenStep
from workbench.runtime.context import Context
from workbench.runtime.operations.paging import UNCHECKED, Stream, read_streams
from workbench.runtime.operations.targets import NOTHING_TO_SEARCH, collection_named, providers_for
from workbench.runtime.stored_calls import Call, Failed, key_of
from workbench.store.collections import Collection

_RANK_DAMPING = 60  # Of reciprocal rank fusion.


def search(context: Context, request: messages.Search) -> dict[str, Any]:
    step = context.step(request.site)
    if request.filtered_at:
        step.receive(context.step(request.filtered_at).number, ())
    streams = _open_streams(context, request.queries, step)
    read_streams(context, [stream for some in streams for stream in some])
    failures = _fall_back(context, streams, step)

    fused = [_fuse(some)[: query.k] for query, some in zip(request.queries, streams, strict=True)]
    given: dict[str, Source] = {}
    for hit in (hit for hits in fused for hit in hits):
        given.setdefault(hit.url, hit)
    handles = [context.retrieve(hit) for hit in given.values()]
    losses = _dropped(context, request.queries, streams, given)
    _record_queries(context, step, request.queries, streams, fused, failures)
    taken = context.ledger.loose("sources", [*handles, *losses]) if losses else None
    if taken:
        taken.origins.clear()  # They come from the providers, even those that an earlier step has held.
    rows = context.answer(request.site, taken, request.out, "sources", handles, losses)

    everything = [stream.failure for some in streams for stream in some]
    if everything and all(failure and failure.total for failure in everything):
        raise WorkbenchError(f"{_problem(failures[0])}.")
    position = {url: number for number, url in enumerate(given)}
    return {
        "sources": rows,
        "positions": [[position[hit.url] for hit in hits] for hits in fused],
        "ranks": [[(s.provider.name, list(map(position.get, s.hits))) for s in some] for some in streams],
    }


def documents(context: Context, request: messages.Documents) -> object:
    reach = context.reach
    collections = reach.collections if request.collection is None else [collection_named(reach, request.collection)]
    if not collections:
        raise WorkbenchError(NOTHING_TO_SEARCH)

    async def listing(collection: Collection) -> list[Source]:
        return await asyncio.to_thread(reach.library.sources, collection)

    for collection in collections:
        reach.note_reading(collection)
        for caveat in reach.library.caveats(collection):
            context.step(request.site).note(caveat)
    calls = [Call(key_of("documents", c.id, c.revision), functools.partial(listing, c)) for c in collections]
    listings = context.calls.made(calls, list[Source], "searches", 1)
    if failed := next((listing for listing in listings if isinstance(listing, Failed)), None):
        raise WorkbenchError(failed.problem)
    by_url = {source.url: source for sources in listings if not isinstance(sources, Failed) for source in sources}
    handles = [context.retrieve(source) for source in by_url.values()]
    return context.answer(request.site, None, request.out, "sources", handles, Loss(""))


def options_of(query: messages.QueryTerms) -> dict[str, Any]:
    options = {name: value for name, value in vars(query).items() if value and name != "text"}
    return options | {"k": query.k}


def _open_streams(context: Context, queries: Sequence[messages.QueryTerms], step: OpenStep) -> list[list[Stream]]:
    targets = {
        within: providers_for(context.reach, within) for within in dict.fromkeys(tuple(q.within) for q in queries)
    }
    streams = []
    for query in queries:
        sites = sorted({_site(site) for site in query.sites} - {""})
        phrases = [phrase for phrase in query.phrases if phrase.strip()]
        terms = dataclasses.replace(query, sites=sites, phrases=phrases, within=[], tags={})
        providers = targets[tuple(query.within)]
        if query.after and query.before and query.after >= query.before:
            step.note(f"No day is from {query.after} up to {query.before}. Swap `after` and `before`.", urgent=True)
            providers = []
        streams.append([Stream(provider, part) for provider in providers for part in provider.parts(terms)])
        for shortfall in (shortfall for provider in providers for shortfall in provider.shortfalls(terms)):
            step.note(shortfall)
    return streams


def _site(written: str) -> str:
    host, slash, path = written.strip().rpartition("://")[2].removeprefix("*.").rstrip("/").partition("/")
    return re.sub(r":\d+$", "", host.lower()) + slash + path


def _fall_back(context: Context, streams: list[list[Stream]], step: OpenStep) -> list[list[Failed]]:
    """Adds a fallback's streams for those that failed. Returns each query's failures that none made up for."""
    failures: list[list[Failed]] = [[] for _ in streams]
    failed = [(n, stream, stream) for n, some in enumerate(streams) for stream in some if stream.failure]
    rescued: Counter[tuple[str, str]] = Counter()
    while failed:
        tries = []
        for number, stream, first in failed:
            asked = {other.provider.name for other in streams[number] if other.terms.sites == stream.terms.sites}
            spare = [] if context.calls.limit_reached else context.reach.services.fallbacks(stream.provider.kind)
            if provider := next((one for one in spare if one.name not in asked), None):
                tries += [(number, Stream(provider, part), first) for part in provider.parts(stream.terms)]
                for shortfall in provider.shortfalls(stream.terms):
                    step.note(shortfall)
            else:
                failures[number] += filter(None, (first.failure, stream.failure))
        read_streams(context, [stream for _, stream, _ in tries])
        for number, stream, _ in tries:
            streams[number].append(stream)
        answered = {(first, s.provider.name) for _, s, first in tries if not s.failure}
        rescued.update((first.failure.problem, name) for first, name in answered if first.failure)
        failed = [one for one in tries if one[1].failure]
    for (problem, name), count in sorted(rescued.items()):
        went = f"went to {name} instead. {problem.rstrip('.')}."
        step.tally(count, f"1 query {went}", f"queries {went}")
    return failures


def _fuse(streams: Sequence[Stream]) -> list[Source]:
    """Scores from two providers are not comparable, so hits are fused by rank. One that several found rises."""
    if len(streams) == 1 and streams[0].provider.kind == "collection":
        return streams[0].passed
    weights: dict[str, float] = {}
    hits: dict[str, Source] = {}
    for stream in streams:
        for rank, hit in enumerate(stream.passed):
            weights[hit.url] = weights.get(hit.url, 0) + _RANK_DAMPING / (_RANK_DAMPING + rank)
            hits[hit.url] = _fuller(hits[hit.url], hit) if hit.url in hits else hit
    providers = len({stream.provider.name for stream in streams if stream.hits})
    best_first = sorted(hits.values(), key=lambda hit: (-weights[hit.url], -(hit.score or 0)))
    return [
        hit if hit.score is not None else replace(hit, score=round(weights[hit.url] / providers, 4))
        for hit in best_first
    ]


def _fuller(first: Source, second: Source) -> Source:
    better, other = sorted((first, second), key=lambda hit: (hit.snippet_only, hit.summary))
    return replace(better, date=better.date or other.date, meta=other.meta | better.meta)


def _dropped(
    context: Context, queries: Sequence[messages.QueryTerms], streams: list[list[Stream]], given: dict[str, Source]
) -> dict[int, Loss]:
    """What a service sent and no query passed on. A collection's hits beyond k were never retrieved."""
    losses, seen = {}, set(given)
    known = context.ledger.inventory.source_by_url
    for query, some in zip(queries, streams, strict=True):
        for stream in (stream for stream in some if stream.provider.kind != "collection"):
            for hit in (hit for hit in stream.hits.values() if hit.url not in seen):
                seen.add(hit.url)
                # An earlier step may have fetched it, and the run should go on reporting that text.
                state = context.ledger.inventory.sources.reported[known[hit.url]] if hit.url in known else hit
                losses[context.retrieve(state)] = Loss(stream.breaches.get(hit.url) or f"not in the top k={query.k}")
    return losses


def _problem(failures: Sequence[Failed]) -> str:
    return "; ".join(dict.fromkeys(failure.problem.rstrip(".") for failure in failures))


def _record_queries(
    context: Context, step: OpenStep, queries: Sequence[messages.QueryTerms], streams: list[list[Stream]],
    fused: list[list[Source]], failures: list[list[Failed]],
) -> None:  # fmt: skip
    number_of = context.ledger.inventory.source_by_url
    for query, some, hits, failed in zip(queries, streams, fused, failures, strict=True):
        totals = [stream.matches for stream in some if stream.matches is not None]
        ranks = [
            (s.provider.name, pack(number_of[url] for url in itertools.takewhile(number_of.__contains__, s.hits)))
            for s in some
        ]
        context.ledger.queries.append(
            QueryOutcome(
                query.text, options_of(query), step.number, pack(number_of[hit.url] for hit in hits),
                sum(totals) if len(totals) == len(some) else None, _problem(failed), ranks,
            )
        )  # fmt: skip
    for problem, count in Counter(_problem(failed) for failed in failures if failed).most_common():
        step.tally(count, f"A query failed: {problem}", f"queries failed: {problem}", urgent=True)
    every = [stream for some in streams for stream in some]
    breaches = {url: why for stream in every if not stream.failure for url, why in stream.breaches.items()}
    unchecked = [why for why in breaches.values() if why.startswith(UNCHECKED)]
    for number, what, urgent in (
        (len(unchecked), f"{UNCHECKED}, as reading the page failed.", True),
        (len(breaches) - len(unchecked), "broke the query's terms.", False),
    ):
        step.tally(number, f"1 hit {what}", f"hits {what}", urgent=urgent)
    undated = {hit.url for s in every if s.terms.after or s.terms.before for hit in s.passed if not hit.date}
    trusted = "no date that shows, and passed on the word of the service's own date filter."
    step.tally(len(undated), f"1 hit has {trusted}", f"hits have {trusted}")
    empty = sum(not failed and not any(s.hits for s in some) for some, failed in zip(streams, failures, strict=True))
    step.tally(empty, "1 query gave no sources.", "queries gave no sources.")
    for note in (note for stream in every for note in stream.notes):
        step.note(note)
