"""The labels that a check covers, in the groups by which its sample is stratified."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from labelfuse_models.core.data import Floats, Indices, positions
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.spot_checks import sampling, sizing


@dataclass(frozen=True)
class Coverage:
    """Labels that came from gold are right, and are never drawn. They are only counted."""

    group: Indices
    """For each other label: its class, or else its rarest class from 1, and 0 if it has none."""
    confidence: Floats
    known: Indices
    """For each group, how many labels came from gold."""
    known_by_class: Indices
    """How often those labels name each class."""

    @classmethod
    def of(
        cls,
        kind: type[QuestionKind],
        classes: Sequence[str],
        labels: Iterable[Any],
        confidence: Floats,
        gold: Sequence[Any],
    ) -> Self:
        """`labels` and `gold` are as the API has them."""
        distinct: dict[frozenset[str], int] = {}
        named = (frozenset(kind.classes_in(one)) for one in labels)
        which = np.fromiter((distinct.setdefault(one, len(distinct)) for one in named), np.intp)
        uses = Counter[str]()
        for names, times in zip(distinct, np.bincount(which).tolist(), strict=True):
            uses.update(dict.fromkeys(names, times))
        groups = positions(classes if kind.labels_are_classes else ["", *classes])
        rarest = [groups[min(sorted(one), key=uses.__getitem__, default="")] for one in distinct]
        in_gold = Counter(name for one in gold for name in kind.classes_in(one))
        by_class = np.array([in_gold[name] for name in classes], np.intp)
        known = by_class if kind.labels_are_classes else np.array([len(gold), *[0] * len(classes)])
        return cls(np.array(rarest, np.intp)[which], confidence, known, by_class)

    def __len__(self) -> int:
        return len(self.group) + self.n_known

    @property
    def n_known(self) -> int:
        return int(self.known.sum())

    def draw(self, size: int, seed: int) -> sampling.Sample:
        return sampling.draw(
            self.group, self.confidence, n_classes=len(self.known), size=size, seed=seed
        )

    def size_for_width(self, width: float) -> int:
        labels = self.group, self.confidence
        return sizing.size_for_width(
            *labels, n_classes=len(self.known), width=width, n_known=self.n_known
        )
