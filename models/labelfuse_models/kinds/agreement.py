"""How far a crowd agrees, added up over pages of whole tasks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from labelfuse_models.core.data import Annotations, Floats
from labelfuse_models.reports import agreement
from labelfuse_models.reports.findings import ConfusedPair


class Agreement(NamedTuple):
    share: float | None
    """How often two answers to one task match."""
    alpha: float | None
    why_no_alpha: str | None
    confused: list[ConfusedPair]


class OfClasses:
    def __init__(self, classes: tuple[str, ...]) -> None:
        self._classes, self._pairs = classes, np.zeros((len(classes), len(classes)))

    def add(self, given: Annotations) -> None:
        self._pairs += agreement.coincidences(given)

    def result(self) -> Agreement:
        pairs = self._pairs
        share = float(np.trace(pairs) / pairs.sum()) if pairs.any() else None
        confused = agreement.confused_classes(pairs, self._classes)
        return Agreement(share, *agreement.alpha(pairs), confused)


class OfValues:
    """`backing` counts the others who match each answer, and `vectors` gives it as numbers."""

    def __init__(
        self, backing: Callable[[Annotations], Floats], vectors: Callable[[Annotations], Floats]
    ) -> None:
        from labelfuse_models.reports.vectors import Alpha  # most processes never need it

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
