"""Annotators' statistics and a crowd's agreement, where answers are more or less alike."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, pairwise

import numpy as np

from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import Annotations, Floats
from labelfuse_models.kinds.agreement import NO_OVERLAP, Agreement
from labelfuse_models.kinds.structured.estimate import Parts

Similarity = Callable[[Parts, Parts], float]

MOST_PEERS, LEAST_PEERS, MANY_PARTS = 10, 2, 200
"""Each answer is compared with only so many of the others, and fewer if any has many parts."""


def with_others(answers: Sequence[Parts], similarity: Similarity) -> list[float]:
    """Add up each of one task's answers' similarities to the others."""
    size, totals = len(answers), [0.0] * len(answers)
    peers = LEAST_PEERS if max(map(len, answers), default=0) > MANY_PARTS else MOST_PEERS
    for one, other in _compared(size, peers):
        alike = similarity(answers[one], answers[other])
        totals[one] += alike
        totals[other] += alike
    return [one * max((size - 1) / peers, 1) for one in totals]


def _compared(size: int, peers: int) -> Iterator[tuple[int, int]]:
    if size <= peers + 1:
        return combinations(range(size), 2)
    return ((one, (one + step) % size) for one in range(size) for step in range(1, peers // 2 + 1))


def backing(answers: Answers, similarity: Similarity) -> Floats:
    values, edges = answers.value.tolist(), [0, *np.cumsum(answers.per_task).tolist()]
    return np.array([it for a, b in pairwise(edges) for it in with_others(values[a:b], similarity)])


class OfParts:
    """Krippendorff's alpha by the distance 1 - similarity, over pages of whole tasks.

    The disagreement that chance gives is that between the answers to different tasks.
    """

    def __init__(self, answers: Callable[[Annotations], Answers], similarity: Similarity) -> None:
        self._answers, self._similarity = answers, similarity
        self._within = self._between = 0.0
        self._shared = self._strangers = 0

    def add(self, given: Annotations) -> None:
        answers = self._answers(given.where(given.per_task[given.task] > 1))
        others = answers.per_task[answers.task] - 1
        self._within += float((backing(answers, self._similarity) / others).sum())
        self._shared += len(answers)
        partner = np.random.default_rng(0).permutation(len(answers))
        for one in np.flatnonzero(answers.task[partner] != answers.task).tolist():
            self._between += self._similarity(answers.value[one], answers.value[partner[one]])
            self._strangers += 1

    def result(self) -> Agreement:
        if not self._shared:
            return Agreement(None, None, NO_OVERLAP, [])
        share = self._within / self._shared
        if self._between == self._strangers:
            return Agreement(share, None, "no two shared tasks got different answers", [])
        return Agreement(share, 1 - (1 - share) / (1 - self._between / self._strangers), None, [])
