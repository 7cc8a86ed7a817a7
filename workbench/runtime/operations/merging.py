"""dedupe(), for sources and for records."""

import weakref

from sandbox_runner import messages
from sandbox_runner.explain import did_you_mean
from workbench.errors import WorkbenchError
from workbench.evidence import twins
from workbench.evidence.ledger import Batch, Loss
from workbench.evidence.page import Page
from workbench.evidence.run import Record, counted
from workbench.runtime.context import Context

_fingerprints: "weakref.WeakKeyDictionary[Page, twins.Fingerprint]" = weakref.WeakKeyDictionary()


def dedupe(context: Context, request: messages.Dedupe) -> object:
    taken = context.batch(request.batch)
    merge = _merge_sources if taken.kind == "sources" else _merge_records
    return context.answer(request.site, taken, request.out, taken.kind, *merge(context, request, taken))


def check_fields(names: list[str], records: list[Record], where: str) -> None:
    known = list(dict.fromkeys(name for record in records for name in record.values))
    for name in names:
        if records and name not in known:
            hint = did_you_mean(name, known) or f" The fields are {', '.join(known)}."
            raise WorkbenchError(f"{where} names '{name}', which no record has.{hint}")


def _merge_sources(context: Context, request: messages.Dedupe, taken: Batch) -> tuple[list[int], dict[int, Loss]]:
    if unknown := set(request.by) - {"url", "doi", "text"}:
        raise WorkbenchError(f"Sources cannot be merged by '{min(unknown)}'. Use .dedupe() or .dedupe(by='text').")
    sources, states = context.sources(taken.handles), context.ledger.inventory.sources
    pages = context.pages(sources) if "text" in request.by else [None] * len(sources)
    first_with: dict[str, int] = {}
    similar: dict[object, list[tuple[twins.Fingerprint, int]]] = {}
    handles, losses = [], {}
    for handle, source, page in zip(taken.handles, sources, pages, strict=True):
        keys = twins.identities(source)
        twin, why = next(((first_with[key], why) for key, why in keys.items() if key in first_with), (None, ""))
        if twin is None and page and not source.snippet_only:
            if page not in _fingerprints:
                _fingerprints[page] = twins.Fingerprint(page.text)
            mine = _fingerprints[page]
            candidates = (candidate for bucket in mine.buckets() for candidate in similar.get(bucket, ()))
            twin, why = next((other for theirs, other in candidates if mine.matches(theirs)), None), "same text"
            for bucket in mine.buckets() if twin is None else ():
                similar.setdefault(bucket, []).append((mine, handle))
        if twin is None:
            handles.append(handle)
        else:
            losses[handle] = Loss(f"{why} as {states.by_handle[twin].url}", states.item_of[twin])
        for key in keys:
            first_with.setdefault(key, handle if twin is None else twin)
    return handles, losses


def _merge_records(context: Context, request: messages.Dedupe, taken: Batch) -> tuple[list[int], dict[int, Loss]]:
    records, states = context.records(taken.handles), context.ledger.inventory.records
    check_fields(request.by, records, "dedupe(by=…)")
    fields = request.by or list(dict.fromkeys(name for record in records for name in record.values))
    groups: dict[object, list[int]] = {}
    for handle, record in zip(taken.handles, records, strict=True):
        values = [record.values.get(name) for name in fields]
        # Two records that both lack the key are not known to be the same.
        key = tuple(map(twins.comparable, values)) if any(v is not None for v in values) else states.item_of[handle]
        groups.setdefault(key, []).append(handle)

    losses: dict[int, Loss] = {}
    handles, disagreeing = [], 0
    for first, *others in groups.values():
        if not others:
            handles.append(first)
            continue
        pooled = twins.pool(context.records([first, *others]))
        handles.append(states.revise(first, pooled))
        losses |= dict.fromkeys(others, Loss(f"same {', '.join(fields)} as another record", states.item_of[first]))
        disagreeing += sum(
            any(
                v is not None and twins.comparable(v) != twins.comparable(pooled.values[k]) for k, v in r.values.items()
            )
            for r in context.records(others)
        )
    if disagreeing:
        context.step(request.site).note(
            f"{counted(disagreeing, 'merged record')} differed in other fields; the first record's values stand."
        )
    return handles, losses
