"""What this machine adds to a cluster's hits: a snippet, and the blend with meaning that needs no k-NN plug-in."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from workbench.evidence.page import Page
from workbench.evidence.run import Source
from workbench.library import ranking, relevance, words
from workbench.store.collections import opening_of
from workbench.store.texts import Texts

if TYPE_CHECKING:
    from sandbox_runner.messages import QueryTerms
    from workbench.library.vectors import Vectors

CANDIDATES = 101  # One more than the depth to which a blend scales its rankings.


def with_snippet(source: Source, page: Page, terms: "QueryTerms") -> Source:
    best = relevance.best_passages(" ".join([terms.text, *terms.phrases]), ranking.passages(page), 1, {}, 0)
    return replace(source, snippet=opening_of(page.text[slice(*best[0])])) if best else source


def rescored(
    sources: Sequence[Source], terms: "QueryTerms", share: float, vectors: "Vectors", texts: Texts,
    check: Callable[[], None],
) -> list[Source]:  # fmt: skip
    from workbench.library.blending import Asked, Space

    embedder, pages = vectors.model.embedder(), list(texts.pages([source.text for source in sources]))
    identifiers = words.wanted(terms.text).identifiers if terms.semantic is None else []
    named = {
        place
        for place, (source, page) in enumerate(zip(sources, pages, strict=True))
        if any(words.has_phrase(f"{source.title}\n{page.text}", identifier) for identifier in identifiers)
    }
    by_words = {place: source.score or 0 for place, source in enumerate(sources)}
    asked = Asked(embedder.queries([terms.text])[0], by_words, share, terms.k, named=named)
    [hits] = Space(embedder, vectors.of(sources, lambda _: check())).rank([asked])
    return [
        replace(
            sources[hit.document], score=hit.score, snippet=opening_of(pages[hit.document].text[slice(*hit.nearest)])
        )
        for hit in hits
    ]
