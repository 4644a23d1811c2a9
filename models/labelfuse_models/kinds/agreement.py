"""How far a crowd agrees, added up over pages of whole tasks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from labelfuse_models.core.data import Annotations, Floats, Indices, sum_rows

MOST_PAIRS = 10
_NOTHING = 1e-9
NO_OVERLAP = "no task has two annotations"


@dataclass(frozen=True)
class ConfusedPair:
    classes: tuple[str, str]
    share: float
    """Of all disagreement."""


class Agreement(NamedTuple):
    share: float | None
    """How often two answers to one task match."""
    alpha: float | None
    why_no_alpha: str | None
    confused: list[ConfusedPair]


class Measuring(Protocol):
    def add(self, given: Annotations) -> None: ...

    def result(self) -> Agreement: ...


class OfClasses:
    """Keeps Krippendorff's coincidences: each ordered pair of n answers counts 1 / (n - 1)."""

    def __init__(self, classes: tuple[str, ...]) -> None:
        self._classes, self._pairs = classes, np.zeros((len(classes), len(classes)))

    def add(self, given: Annotations) -> None:
        places = (given.task, given.label)
        votes = csr_array((np.ones(len(given)), places), shape=(given.n_tasks, given.n_classes))
        weight = (given.per_task > 1) / np.maximum(given.per_task - 1, 1)
        pairs = (votes.T @ votes.multiply(weight[:, None])).toarray()
        self._pairs += np.maximum(pairs - np.diag(weight @ votes), 0)

    def result(self) -> Agreement:
        pairs = self._pairs
        share = float(np.trace(pairs) / pairs.sum()) if pairs.any() else None
        return Agreement(share, *self._alpha(), self._confused())

    def _alpha(self) -> tuple[float | None, str | None]:
        totals = self._pairs.sum(axis=1)
        if not (n := totals.sum()):
            return None, NO_OVERLAP
        if np.count_nonzero(totals > _NOTHING) < 2:
            return (
                None,
                "only one class occurs on shared tasks, so chance agreement is complete too",
            )
        return float(1 - (n - np.trace(self._pairs)) * (n - 1) / (n**2 - totals @ totals)), None

    def _confused(self) -> list[ConfusedPair]:
        above, classes = np.triu(self._pairs, 1), self._classes
        top = np.argsort(-above, axis=None, kind="stable")[:MOST_PAIRS]
        return [
            ConfusedPair((classes[one], classes[other]), float(above[one, other] / above.sum()))
            for one, other in zip(*np.unravel_index(top, above.shape), strict=True)
            if above[one, other] > 0
        ]


class OfValues:
    """`backing` counts the others who match each answer, and `vectors` gives it as numbers."""

    def __init__(
        self, backing: Callable[[Annotations], Floats], vectors: Callable[[Annotations], Floats]
    ) -> None:
        self._backing, self._vectors, self._alpha = backing, vectors, Alpha()
        self._matching = self._shared = 0.0

    def add(self, given: Annotations) -> None:
        others = given.per_task[given.task] - 1
        self._matching += float((self._backing(given) / np.maximum(others, 1)).sum())
        self._shared += np.count_nonzero(others)
        self._alpha.add(given.task, self._vectors(given))

    def result(self) -> Agreement:
        share = self._matching / self._shared if self._shared else None
        return Agreement(share, *self._alpha.result(), [])


class Alpha:
    """Krippendorff's alpha by squared distance, added up over groups of whole tasks."""

    def __init__(self) -> None:
        self._answers, self._within, self._squares = 0, 0.0, 0.0
        self._sums: Floats | float = 0.0

    def add(self, task: Indices, rows: Floats) -> None:
        size = np.bincount(task)
        task, rows = task[size[task] > 1], rows[size[task] > 1]
        deviations = rows - sum_rows(task, rows, len(size))[task] / size[task, None]
        self._within += float((deviations**2).sum(axis=1) @ (size[task] / (size[task] - 1)))
        self._answers += len(task)
        self._sums += rows.sum(axis=0)
        self._squares += float((rows**2).sum())

    def result(self) -> tuple[float | None, str | None]:
        """Alpha, or why there is none."""
        if not (n := self._answers):
            return None, NO_OVERLAP
        spread = self._squares - float(np.sum(self._sums**2)) / n
        if spread < _NOTHING * n:
            return None, "all shared tasks got the same answer, so chance agreement is complete too"
        return 1 - self._within / n / (spread / (n - 1)), None


def ordinal_alpha(given: Annotations, numbers: Floats) -> float | None:
    """Krippendorff's ordinal distance is that between mid-ranks among the shared tasks' answers."""
    is_shared, alpha = given.per_task[given.task] > 1, Alpha()
    _, place, uses = np.unique(numbers[is_shared], return_inverse=True, return_counts=True)
    ranks = (np.cumsum(uses) - uses / 2) / max(len(place), 1)
    alpha.add(given.task[is_shared], ranks[place, None])
    return alpha.result()[0]
