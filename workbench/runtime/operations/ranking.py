"""rerank() and passages()."""

from msgspec.structs import replace

from sandbox_runner import messages
from workbench.evidence.ledger import Loss
from workbench.evidence.run import Ranking, Span, pack
from workbench.library import ranking
from workbench.runtime.context import Context
from workbench.runtime.stored_calls import key_of


def rerank(context: Context, request: messages.Rerank) -> object:
    taken = context.batch(request.batch, "sources")
    sources, states = context.sources(taken.handles), context.ledger.inventory.sources

    def score(_: int) -> list[float]:
        pages = context.pages(sources)
        documents = [(s.title, ranking.within(page, s.passages)) for s, page in zip(sources, pages, strict=True)]
        return ranking.score_documents(request.question, documents)

    # A word's weight depends on the other candidates, so the list is one call.
    key = key_of("rerank", ranking.METHOD, request.question, [(s.title, s.text, s.passages) for s in sources])
    [scores] = context.calls.computed([key], list[float], score)
    order = sorted(range(len(sources)), key=lambda position: -scores[position])
    handles = [states.revise(taken.handles[p], replace(sources[p], score=scores[p])) for p in order]
    before, after = pack(states.items(taken.handles)), pack(states.items(handles))
    context.step(request.site).ranked(
        Ranking(before, after, [sources[p].score for p in order], [scores[p] for p in order])
    )
    return context.answer(request.site, taken, request.out, "sources", handles, Loss(""))


def passages(context: Context, request: messages.Passages) -> object:
    taken = context.batch(request.batch, "sources")
    sources, states = context.sources(taken.handles), context.ledger.inventory.sources

    def choose(position: int) -> list[Span]:
        source = sources[position]
        candidates = ranking.within(context.reach.store.texts.page(source.text), source.passages)
        # Narrowing drops no source: with no word in common, the opening stands for the text.
        return ranking.best_passages(request.question, candidates, request.n) or [
            passage.span for passage in candidates[: request.n]
        ]

    keys = [key_of("passages", ranking.METHOD, request.question, request.n, s.text, s.passages) for s in sources]
    chosen = context.calls.computed(keys, list[Span], choose)
    handles = [
        states.revise(handle, replace(source, passages=tuple(spans)))
        for handle, source, spans in zip(taken.handles, sources, chosen, strict=True)
    ]
    return context.answer(request.site, taken, request.out, "sources", handles, Loss(""))
