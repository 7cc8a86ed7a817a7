"""search() and documents()."""

import asyncio
import dataclasses
import functools
from typing import Any

from sandbox_runner import messages
from workbench.errors import WorkbenchError, WrongCall
from workbench.evidence.ledger import Loss
from workbench.evidence.run import QueryOutcome, Source, counted, pack
from workbench.library.library import named
from workbench.providers.collection import CollectionProvider
from workbench.providers.provider import Hits, Provider
from workbench.runtime.context import Context
from workbench.runtime.stored_calls import Call, Failed, key_of
from workbench.store.collections import Collection

_SEARCHES_AT_ONCE = 128
_NOTHING_TO_SEARCH = (
    "There is nothing to search yet. Add documents with `workbench add PATH --collection NAME` or "
    "File > Add Documents, or use the starter collection with `--in python-docs`."
)


def search(context: Context, request: messages.Search) -> dict[str, Any]:
    step, inventory = context.step(request.site), context.ledger.inventory
    if request.filtered_at:
        step.receive(context.step(request.filtered_at).number, ())
    targets = {within: _providers(context, within) for within in {tuple(query.within) for query in request.queries}}
    calls = []
    for query in request.queries:
        terms, providers = _tidied(query), targets[tuple(query.within)]
        calls.append([_call(provider, terms) for provider in providers])
        for shortfall in (shortfall for provider in providers for shortfall in provider.shortfalls(terms)):
            step.note(shortfall)
    replies = context.calls.made_in_groups(calls, Hits, "searches", _SEARCHES_AT_ONCE)

    handles: list[int] = []
    position_of: dict[str, int] = {}
    positions = []
    for query, outcomes in zip(request.queries, replies, strict=True):
        answered = [outcome for outcome in outcomes if isinstance(outcome, Hits)]
        hits = _fuse(answered)[: query.k]
        for hit in hits:
            if hit.url not in position_of:
                position_of[hit.url] = len(handles)
                handles.append(context.retrieve(hit))
        positions.append([position_of[hit.url] for hit in hits])
        problem = "; ".join(outcome.problem for outcome in outcomes if isinstance(outcome, Failed))
        if problem:
            step.note(f"A query failed: {problem}")
        found = pack(inventory.source_by_url[hit.url] for hit in hits)
        totals = [one.matches for one in answered if one.matches is not None]
        matches = sum(totals) if len(totals) == len(outcomes) else None
        context.ledger.queries.append(QueryOutcome(query.text, options_of(query), step.number, found, matches, problem))
    if empty := positions.count([]):
        step.note(f"{counted(empty, 'query', 'queries')} gave no sources.")
    rows = context.answer(request.site, None, request.out, "sources", handles, Loss(""))
    return {"sources": rows, "positions": positions}


def documents(context: Context, request: messages.Documents) -> object:
    reach = context.reach
    collections = reach.collections if request.collection is None else [_collection(context, request.collection)]
    if not collections:
        raise WorkbenchError(_NOTHING_TO_SEARCH)

    async def listing(collection: Collection) -> list[Source]:
        return await asyncio.to_thread(reach.library.sources, collection)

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


def _collection(context: Context, name: str) -> Collection:
    reach = context.reach
    try:
        return named(name, reach.collections)
    except WrongCall:
        if any(other.name.lower() == name.lower() for other in reach.store.collections.all()):
            raise WorkbenchError(
                f"This session was not given the collection '{name}'. Tick it in the Library, or pass --in {name}."
            ) from None
        raise


def _providers(context: Context, within: tuple[str, ...]) -> list[Provider]:
    reach = context.reach
    if within:
        by_name = {provider.name: provider for provider in reach.providers}
        return [by_name.get(name) or CollectionProvider(reach.library, _collection(context, name)) for name in within]
    if reach.providers and not reach.collections_were_given:
        return list(reach.providers)
    if not reach.collections:
        raise WorkbenchError(_NOTHING_TO_SEARCH)
    return [CollectionProvider(reach.library, collection) for collection in reach.collections]


def _tidied(query: messages.QueryTerms) -> messages.QueryTerms:
    sites = sorted({_site(site) for site in query.sites} - {""})
    phrases = [phrase for phrase in query.phrases if phrase.strip()]
    return dataclasses.replace(query, sites=sites, phrases=phrases, within=[], tags={})


def _call(provider: Provider, terms: messages.QueryTerms) -> Call[Hits]:
    asked = (terms.text, terms.sites, terms.phrases, terms.after, terms.before, terms.k, terms.semantic)
    return Call(key_of("search", provider.revision(terms), *asked), functools.partial(provider.search, terms))


def _site(written: str) -> str:
    host, slash, path = written.strip().rpartition("://")[2].removeprefix("*.").rstrip("/").partition("/")
    return host.lower() + slash + path


def _fuse(replies: list[Hits]) -> list[Source]:
    """Scores from two providers are not comparable, so their hits take turns by rank."""
    if len(replies) == 1:
        return replies[0].sources
    ranked = [(rank, -(hit.score or 0), hit) for reply in replies for rank, hit in enumerate(reply.sources)]
    fused: dict[str, Source] = {}
    for *_, hit in sorted(ranked, key=lambda entry: entry[:2]):
        fused.setdefault(hit.url, hit)
    return list(fused.values())
