"""How well a source, and each of its passages, answers a question: by words, by meaning and by a cross-encoder."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from workbench.evidence.page import Page
from workbench.evidence.run import Source, Span
from workbench.library import ranking
from workbench.models.search_models import Model

if TYPE_CHECKING:
    from workbench.library.vectors import Vectors

_CLOSEST = 0.75  # A question is seldom closer than this to its answer.
_LOGIT_SCALE = 3  # The plain logistic puts most relevant passages at 0 or 1, where no threshold tells them apart.
_JUDGED_CHARACTERS = 1800


class Meaning:
    """Scores from 0 to 1 for one question."""

    def __init__(self, vectors: "Vectors", question: str, check: Callable[[], None]) -> None:
        self._vectors, self._check = vectors, check
        self._embedder = vectors.model.embedder()
        [self._question] = self._embedder.queries([question])

    def of_passages(self, sources: Sequence[Source]) -> list[dict[int, float]]:
        """For each source, by where each passage starts."""
        scores = []
        for embedded in self._vectors.of(sources, lambda _: self._check()):
            closeness = (self._embedder.closeness(embedded.vectors @ self._question) / _CLOSEST).clip(0, 1)
            scores.append(dict(zip(embedded.spans[:, 0].tolist(), closeness.tolist(), strict=True)))
        return scores


def best_passages(
    question: str, candidates: Sequence[ranking.Passage], n: int, by_meaning: dict[int, float], semantic: float
) -> list[Span]:
    """Up to n that have anything to do with the question, best first."""
    asked = ranking.Question(question, candidates)
    scored = [
        ((1 - semantic) * asked.score(passage.stems) + semantic * by_meaning.get(passage.span[0], 0), passage.span)
        for passage in candidates
    ]
    return [span for score, span in sorted(scored, key=lambda pair: -pair[0])[:n] if score > 0]


def text_to_judge(question: str, source: Source, page: Page, by_meaning: dict[int, float]) -> str:
    """The title, and as many of the best passages as a cross-encoder reads at once."""
    candidates = ranking.within(page, source.passages)
    best = best_passages(question, candidates, len(candidates), by_meaning, 0.5)
    chosen: list[Span] = []
    room = _JUDGED_CHARACTERS
    for start, end in dict.fromkeys([*best, *(passage.span for passage in candidates)]):
        if chosen and end - start > room:
            break
        chosen.append((start, end))
        room -= end - start
    return "\n".join([source.title[:300], *(page.text[start:end] for start, end in sorted(chosen))])


def judge(reranker: Model, question: str, texts: Sequence[str], check: Callable[[], None]) -> list[float]:
    logits = reranker.reranker().logits(question, texts, check)
    return [0.5 + 0.5 * math.tanh(logit / _LOGIT_SCALE / 2) for logit in logits]
