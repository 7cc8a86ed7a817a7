"""What the child does by itself and only reports, and its reading of texts."""

import itertools

from sandbox_runner import messages
from workbench.evidence.ledger import Loss
from workbench.evidence.run import QueryOutcome, Ranking, pack
from workbench.runtime.context import Context, text_of
from workbench.runtime.operations.searching import options_of
from workbench.runtime.sandbox import BadMessage

_TEXT_BATCH_BYTES = 4 * 2**20
_REASON_CHARACTERS = 500


def opened(context: Context, notice: messages.Opened) -> None:
    context.ledger.opened(context.batch(notice.batch), notice.line, iterated=notice.iterated)


def wrapped(context: Context, notice: messages.Wrapped) -> None:
    handles = context.known(notice.kind, notice.handles)
    context.keep(notice.out, context.ledger.wrapped(notice.kind, handles, notice.line))


def added(context: Context, notice: messages.Added) -> None:
    left = context.batch(notice.left)
    context.keep(notice.out, context.ledger.added(left, context.batch(notice.right, left.kind), notice.line))


def selected(context: Context, notice: messages.Selected) -> None:
    taken, step = context.batch(notice.batch), context.step(notice.site)
    if notice.positions and not 0 <= min(notice.positions) <= max(notice.positions) < len(taken.handles):
        raise BadMessage("a position outside its batch")
    handles = [taken.handles[position] for position in notice.positions]
    if notice.site.operation == "prefer" and taken.kind == "sources":
        items, scores = context.ledger.inventory.sources.items, [source.score for source in context.sources(handles)]
        step.ranked(Ranking(pack(items(taken.handles)), pack(items(handles)), scores, scores))
    loss = Loss(notice.reason.strip()[:_REASON_CHARACTERS] or "did not pass the filter")
    context.keep(notice.out, context.ledger.passed(step, taken, taken.kind, handles, loss))


def queries_filtered(context: Context, notice: messages.QueriesFiltered) -> None:
    step = context.step(notice.site)
    step.unit = "queries"
    step.calls += 1
    step.passed += notice.passed
    step.taken += notice.passed + len(notice.dropped)
    step.reason = notice.reason[:_REASON_CHARACTERS]
    problem = f"rejected: {step.reason}"
    context.ledger.queries += [
        QueryOutcome(q.text, options_of(q), step.number, problem=problem) for q in notice.dropped
    ]


def shown(context: Context, notice: messages.Shown) -> None:
    batches = []
    for kind, parts in itertools.groupby(notice.parts, key=lambda part: part[0]):
        numbers = [number for _, number in parts]
        if kind == "batch":
            batches += [context.batch(number) for number in numbers]
        else:
            batches.append(context.ledger.loose(kind, context.known(kind, numbers)))
    context.ledger.shown(context.step(notice.site), batches)
    context.ledger.shown_values += notice.plain


def read_evidence(context: Context, request: messages.ReadEvidence) -> object:
    [record] = context.records(context.known("records", [request.record]))
    sources = context.ledger.inventory.sources.reported
    return [evidence.as_json(sources[evidence.source].url) for evidence in record.evidence]


def read_texts(context: Context, request: messages.ReadTexts) -> list[bytes]:
    sources = context.sources(context.known("sources", request.handles))
    texts, size = [], 0
    for source, page in zip(sources, context.pages(sources), strict=True):
        texts.append(text_of(source, page).encode())
        size += len(texts[-1])
        if size > _TEXT_BATCH_BYTES:
            break
    return texts
