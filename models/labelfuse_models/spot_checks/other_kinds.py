"""Scores a check of labels that are not classes: ratings, sets of tags, winners or any other."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from labelfuse_models.core.data import NO_CLASS, Indices, Mask, positions
from labelfuse_models.spot_checks import values
from labelfuse_models.spot_checks.findings import Estimate
from labelfuse_models.spot_checks.sampling import Strata

RIGHT, WRONG = 0, 1
"""For the accuracy, all labels count as one class, and a wrong one's truth as another."""
TagSet = frozenset[str]


def rarest_tags(labels: Mapping[TagSet, int], tags: Sequence[str]) -> dict[TagSet, int]:
    """Number each label by its rarest tag, from 1, to stratify by. One with no tags gets 0."""
    uses, number = tag_counts(labels), positions(["", *tags])
    return {one: number[min(sorted(one), key=uses.__getitem__, default="")] for one in labels}


def tag_counts(labels: Mapping[TagSet, int]) -> Counter[str]:
    counts = Counter[str]()
    for label, times in labels.items():
        counts.update(dict.fromkeys(label, times))
    return counts


@dataclass(frozen=True)
class SampledLabels:
    given: Sequence[Any]
    answers: Sequence[Any]
    """The expert's, or None. Tags are a `TagSet` in both."""
    tolerance: float | None
    """Only ratings have one."""
    tags: Sequence[str]
    known_tags: Indices
    n_known: int
    """So many further labels are gold, and they have each tag so often."""

    def verdicts(self) -> Indices:
        def verdict(label: Any, answer: Any) -> int:
            if answer is None:
                return NO_CLASS
            if self.tolerance is None:
                return RIGHT if label == answer else WRONG
            return RIGHT if abs(label - answer) <= self.tolerance * (1 + 1e-9) else WRONG

        return np.array(list(map(verdict, self.given, self.answers)), np.intp)

    def by_tag(self, strata: Strata, stratum: Indices) -> list[tuple[Estimate, ...]]:
        """Give each tag's share, precision and recall."""
        if not self.tags:
            return []
        inputs = (strata, stratum[self._answered], *self._tables())
        found = values.by_tag(*inputs, known=self.known_tags, n_known=self.n_known)
        return list(zip(*found, strict=True))

    def measures(self, strata: Strata, stratum: Indices) -> dict[str, Estimate]:
        stratum = stratum[self._answered]
        if self.tags:
            return values.micro_f1(strata, stratum, *self._tables(), known=self.known_tags)
        if self.tolerance is None:
            return {}
        error = np.array([self.given[at] - self.answers[at] for at in self._answered])
        return values.rating_errors(strata, stratum, error, n_known=self.n_known)

    @property
    def _answered(self) -> list[int]:
        return [at for at, one in enumerate(self.answers) if one is not None]

    def _tables(self) -> tuple[Mask, Mask]:
        def table(labels: Sequence[TagSet]) -> Mask:
            cells = [[name in labels[at] for name in self.tags] for at in self._answered]
            return np.array(cells, np.bool_).reshape(-1, len(self.tags))

        return table(self.given), table(self.answers)
