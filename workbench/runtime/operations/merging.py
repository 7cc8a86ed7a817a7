"""dedupe(), for sources and for records."""

from sandbox_runner import messages
from sandbox_runner.explain import did_you_mean
from workbench.errors import WorkbenchError
from workbench.evidence import twins
from workbench.evidence.ledger import Batch, Loss
from workbench.evidence.run import Ranking, Record, counted, pack
from workbench.evidence.source_twins import find_twins
from workbench.runtime.context import Context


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
    by = set(request.by)
    if unknown := by - {"url", "doi", "title", "text"}:
        raise WorkbenchError(f"Sources cannot be merged by '{min(unknown)}'. Use .dedupe() or .dedupe(by='text').")
    sources, items = context.sources(taken.handles), context.ledger.inventory.sources.items(taken.handles)
    found = find_twins(
        sources,
        lambda positions: context.pages([sources[position] for position in positions]),
        by_title=not by or not by <= {"url", "doi"},
        by_text="text" in by,
    )
    kept = [position for position in range(len(sources)) if position not in found]
    scores = [sources[position].score for position in kept]
    context.step(request.site).ranked(Ranking(pack(items), pack(items[position] for position in kept), scores, scores))
    losses = {taken.handles[position]: Loss(twin.reason, items[twin.kept]) for position, twin in found.items()}
    return [taken.handles[position] for position in kept], losses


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
