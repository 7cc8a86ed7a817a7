"""rerank() and passages()."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from sandbox_runner import messages
from workbench.errors import WorkbenchError
from workbench.evidence.ledger import Batch, Loss
from workbench.evidence.run import Ranking, Source, Span, pack
from workbench.library import ranking, relevance
from workbench.library.shelf import DEFAULT_SEMANTIC
from workbench.library.words import wanted
from workbench.models.search_models import Model
from workbench.runtime.context import Context
from workbench.runtime.stored_calls import key_of
from workbench.store.database import in_chunks

if TYPE_CHECKING:
    from workbench.library.vectors import Vectors

T = TypeVar("T")

_STORED_AT_ONCE = 32  # So that Stop loses little of a model's work.
_NO_MODEL = "Ranked by words alone: no search model is chosen. See Library > Search Models, or `workbench models`."


def rerank(context: Context, request: messages.Rerank) -> object:
    taken = context.batch(request.batch, "sources")
    sources, states = context.sources(taken.handles), context.ledger.inventory.sources
    library, question = context.reach.library, request.question

    def by_words(_: int) -> list[float]:
        pages = context.pages(sources)
        documents = [(s.title, ranking.within(page, s.passages)) for s, page in zip(sources, pages, strict=True)]
        return ranking.score_documents(question, documents)

    # A word's weight depends on the other candidates, so the list is one call.
    key = key_of("rerank", ranking.METHOD, question, [(s.title, s.text, s.passages) for s in sources])
    [scores] = context.calls.computed([key], list[float], by_words)
    if share := _share(request):
        vectors = _if_usable(context, request, library.vectors)
        reranker = _if_usable(context, request, lambda: library.models.get("reranker"))
        if vectors or reranker:
            by_models = _by_models(context, question, sources, vectors, reranker)
            share = 2 / 3 if request.semantic is None and vectors and reranker else share  # Three equal voices.
            scores = [round((1 - share) * a + share * b, 4) for a, b in zip(scores, by_models, strict=True)]
        elif request.semantic:
            context.step(request.site).note(_NO_MODEL)
    order = sorted(range(len(sources)), key=lambda position: -scores[position])
    handles = [states.revise(taken.handles[p], replace(sources[p], score=scores[p])) for p in order]
    return _answer(context, request, taken, handles, [sources[p].score for p in order])


def passages(context: Context, request: messages.Passages) -> object:
    taken = context.batch(request.batch, "sources")
    sources, states = context.sources(taken.handles), context.ledger.inventory.sources
    vectors = _if_usable(context, request, context.reach.library.vectors) if _share(request) else None
    if request.semantic and not vectors:
        context.step(request.site).note(_NO_MODEL)
    share, meanings = _share(request) if vectors else 0, _meanings(context, request.question, vectors)

    def choose(some: Sequence[Source]) -> list[list[Span]]:
        chosen = []
        for source, page, by_meaning in zip(some, context.pages(some), meanings(some), strict=True):
            candidates = ranking.within(page, source.passages)
            best = relevance.best_passages(request.question, candidates, request.n, by_meaning, share)
            # Narrowing drops no source: with nothing in common, the opening stands for the text.
            chosen.append(sorted(best) or [passage.span for passage in candidates[: request.n]])
        return chosen

    def key(source: Source) -> str:
        method = (ranking.METHOD, vectors.model.id, share, source.title) if vectors else ranking.METHOD
        return key_of("passages", method, request.question, request.n, source.text, source.passages)

    chosen = _each(context, sources, key, list[Span], choose, _STORED_AT_ONCE if vectors else 1000)
    handles = [
        states.revise(handle, replace(source, passages=tuple(spans)))
        for handle, source, spans in zip(taken.handles, sources, chosen, strict=True)
    ]
    return _answer(context, request, taken, handles, [source.score for source in sources])


def _share(request: messages.Rerank | messages.Passages) -> float:
    if request.semantic is None:
        return DEFAULT_SEMANTIC if wanted(request.question).has_meaning else 0
    return min(max(request.semantic, 0), 1)


def _if_usable(context: Context, request: messages.BatchRequest, model: Callable[[], T | None]) -> T | None:
    try:
        return model()
    except WorkbenchError as problem:
        context.step(request.site).note(str(problem))
        return None


def _meanings(
    context: Context, question: str, vectors: "Vectors | None"
) -> Callable[[Sequence[Source]], list[dict[int, float]]]:
    """Loads the model only if something is not stored."""
    if vectors is None:
        return lambda some: [{} for _ in some]
    meaning = functools.cache(lambda: relevance.Meaning(vectors, question, context.stop.check))
    return lambda some: meaning().of_passages(some)


def _by_models(
    context: Context, question: str, sources: Sequence[Source], vectors: "Vectors | None", reranker: Model | None
) -> list[float]:
    meanings = _meanings(context, question, vectors)

    def score(some: Sequence[Source]) -> list[float]:
        each = list(zip(some, context.pages(some), meanings(some), strict=True))
        voices = []
        if vectors:
            starts = ([passage.span[0] for passage in ranking.within(page, s.passages)] for s, page, _ in each)
            voices.append(
                [max((m.get(at, 0) for at in own), default=0) for own, (*_, m) in zip(starts, each, strict=True)]
            )
        if reranker:
            texts = [relevance.text_to_judge(question, *one) for one in each]
            voices.append(relevance.judge(reranker, question, texts, context.stop.check))
        return [sum(scores) / len(scores) for scores in zip(*voices, strict=True)]

    def key(source: Source) -> str:
        models = vectors and vectors.model.id, reranker and reranker.id
        return key_of("rerank", ranking.METHOD, models, question, source.title, source.text, source.passages)

    return _each(context, sources, key, float, score, _STORED_AT_ONCE)


def _each(
    context: Context, sources: Sequence[Source], key: Callable[[Source], str], kind: type[T],
    compute: Callable[[Sequence[Source]], list[T]], at_once: int,
) -> list[T]:  # fmt: skip
    """One stored call for each source."""
    results: list[T] = []
    for some in in_chunks(sources, at_once):
        keys = [key(source) for source in some]
        results += context.calls.computed_together(keys, kind, lambda new, some=some: compute([some[p] for p in new]))  # type: ignore[misc]
        context.calls.while_waiting()
    return results


def _answer(
    context: Context, request: messages.BatchRequest, taken: Batch, handles: list[int], before: list[float | None]
) -> object:
    items, after = context.ledger.inventory.sources.items, [source.score for source in context.sources(handles)]
    context.step(request.site).ranked(Ranking(pack(items(taken.handles)), pack(items(handles)), before, after))
    return context.answer(request.site, taken, request.out, "sources", handles, Loss(""))
