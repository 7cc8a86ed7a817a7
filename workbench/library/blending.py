"""Blends a ranking by words with one by meaning."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workbench.evidence.run import Span
from workbench.library.vectors import Embedded
from workbench.models.encoders import Embedder, Vectors, unit

DEPTH = 100  # Each ranking is scaled from its best score, 1, to its score at this depth, 0.

_RELATED = 0.2  # The closeness below which meaning alone does not make a document a hit.
_FEEDBACK_DOCUMENTS = 3
_FEEDBACK_WEIGHT = 0.75
_TIE_BREAK = 0.01


@dataclass(frozen=True, slots=True)
class Asked:
    """One query. Documents are named by their place in the Space."""

    vector: Vectors
    by_words: Mapping[int, float]
    semantic: float
    k: int | None
    allowed: NDArray[np.bool_] | None = None
    named: Set[int] = frozenset()  # They hold an identifier that was asked for, and come first.


@dataclass(frozen=True, slots=True)
class Hit:
    document: int
    score: float
    nearest: Span
    mostly_by_words: bool


def _scaled(scores: Vectors, lowest: float) -> Vectors:
    floor = max(lowest, float(np.partition(scores, -DEPTH - 1)[-DEPTH - 1])) if len(scores) > DEPTH else lowest
    best = float(scores.max())
    if best <= lowest:
        return np.zeros_like(scores)
    above = np.maximum(scores - floor, 0) / (best - floor) if best > floor else scores >= best
    return (1 - _TIE_BREAK) * above + _TIE_BREAK * np.maximum(scores, 0) / best


def _best(scores: Vectors, among: NDArray[np.bool_], count: int | None) -> NDArray[np.intp]:
    places = np.flatnonzero(among)
    if count and count < len(places):
        places = places[scores[places] >= np.partition(scores[places], -count)[-count]]
    return places[np.argsort(-scores[places], kind="stable")][:count]


class Space:
    """Documents' passages in memory. A document is as close to a query as its closest passage."""

    def __init__(self, embedder: Embedder, documents: Sequence[Embedded]) -> None:
        self._embedder = embedder
        self._vectors = np.concatenate([document.vectors for document in documents], dtype=np.float32)
        self._spans = np.concatenate([document.spans for document in documents])
        self._edges = np.cumsum([0, *(len(document.spans) for document in documents)])

    def __len__(self) -> int:
        return len(self._edges) - 1

    def rank(self, queries: Sequence[Asked]) -> list[list[Hit]]:
        """The passages that the blend puts first then pull the query toward them, and it is blended again."""
        firsts = self._closeness([asked.vector for asked in queries])
        moved = [self._after_feedback(asked, first) for asked, first in zip(queries, firsts, strict=True)]
        results = []
        for asked, first, second in zip(queries, firsts, self._closeness(moved), strict=True):
            words, meaning = self._sides(asked, second)
            scores = words + meaning
            if asked.named:
                scores[list(asked.named)] += 1
                scores /= 2
            results.append([
                Hit(place, round(float(scores[place]), 4), self._span(asked, place), words[place] > meaning[place])
                for place in _best(scores, self._hits(asked, first), asked.k).tolist()
            ])  # fmt: skip
        return results

    def _closeness(self, vectors: Sequence[Vectors]) -> Vectors:
        cosines = np.array(vectors) @ self._vectors.T
        if len(self._vectors) > len(self):
            cosines = np.maximum.reduceat(cosines, self._edges[:-1], axis=1)
        return self._embedder.closeness(cosines)

    def _sides(self, asked: Asked, closeness: Vectors) -> tuple[Vectors, Vectors]:
        words = np.zeros(len(self), np.float32)
        words[list(asked.by_words)] = list(asked.by_words.values())
        closeness = closeness if asked.allowed is None else np.where(asked.allowed, closeness, 0)
        return (1 - asked.semantic) * _scaled(words, 0), asked.semantic * _scaled(closeness, _RELATED / 2)

    def _hits(self, asked: Asked, closeness: Vectors) -> NDArray[np.bool_]:
        """Everything is somewhat close in meaning, so "all hits" of a blend are those that share a word."""
        by_meaning = asked.k is not None or asked.semantic == 1
        hits = closeness >= _RELATED if by_meaning else np.zeros(len(self), bool)
        if asked.semantic < 1:
            hits[list(asked.by_words)] = True
        return hits if asked.allowed is None else hits & asked.allowed

    def _after_feedback(self, asked: Asked, closeness: Vectors) -> Vectors:
        scores = np.add(*self._sides(asked, closeness))
        best = _best(scores, self._hits(asked, closeness), _FEEDBACK_DOCUMENTS)
        weights = scores[best] ** 2
        if not weights.any():
            return asked.vector
        pull = weights / weights.sum() @ self._vectors[[self._nearest(asked, place) for place in best]]
        # Full for an even blend, and fading to nothing at either end, where one ranking stands alone.
        return unit(asked.vector + _FEEDBACK_WEIGHT * 4 * asked.semantic * (1 - asked.semantic) * pull)

    def _nearest(self, asked: Asked, place: int) -> int:
        start, end = self._edges[place : place + 2]
        return int(start + np.argmax(self._vectors[start:end] @ asked.vector))

    def _span(self, asked: Asked, place: int) -> Span:
        start, end = self._spans[self._nearest(asked, place)].tolist()
        return start, end
