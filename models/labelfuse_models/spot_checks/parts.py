"""Scores a check of labels that have parts: spans, boxes or words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.data import NO_CLASS, Floats, Indices
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.spot_checks import values
from labelfuse_models.spot_checks.findings import Estimate
from labelfuse_models.spot_checks.other_kinds import RIGHT, WRONG
from labelfuse_models.spot_checks.sampling import Strata


@dataclass(frozen=True)
class SampledParts:
    kind: QuestionKind
    given: Sequence[str]
    answers: Sequence[str | None]
    """The expert's, or None. Both are as the kind stores them."""
    known_parts: Indices
    n_known: int
    """So many further labels are gold, and they have so many parts of each class."""

    def verdicts(self) -> Indices:
        found = [
            NO_CLASS if answer is None else RIGHT if self.kind.are_alike(label, answer) else WRONG
            for label, answer in zip(self.given, self.answers, strict=True)
        ]
        return np.array(found, np.intp)

    def by_tag(self, strata: Strata, stratum: Indices) -> list[tuple[Estimate, ...]]:
        """Give each class's share of the true parts, and the precision and recall of its parts."""
        design, (common, given, true) = (strata, stratum[self._answered]), self._counts
        every, all_known = true.sum(axis=1), int(self.known_parts.sum())
        return [
            (
                values.ratio(*design, true[:, at], every, known=(known, all_known)),
                values.ratio(*design, common[:, at], given[:, at], known=(known, known)),
                values.ratio(*design, common[:, at], true[:, at], known=(known, known)),
            )
            for at, known in enumerate(self.known_parts.tolist())
        ]

    def measures(self, strata: Strata, stratum: Indices) -> dict[str, Estimate]:
        if len(self._answered) < values.LEAST_ANSWERS:
            return {}
        design = strata, stratum[self._answered]
        errors = [self.kind.errors_in(*pair) for pair in self._pairs]
        found = {
            name: values.mean_error(*design, np.array([one[name] for one in errors]), self.n_known)
            for name in errors[0]
        }
        if len(self.known_parts):
            (common, given, true), known = self._counts.sum(axis=2), 2 * self.known_parts.sum()
            found["micro_f1"] = values.ratio(
                *design, 2 * common, given + true, known=(known, known)
            )
        return found

    @cached_property
    def _answered(self) -> list[int]:
        return [at for at, one in enumerate(self.answers) if one is not None]

    @property
    def _pairs(self) -> list[tuple[str, str]]:
        return [(self.given[at], str(self.answers[at])) for at in self._answered]

    @cached_property
    def _counts(self) -> Floats:
        """(common or given or true, answered tasks, classes)"""
        counts = np.array([self.kind.count_parts(*pair) for pair in self._pairs], np.float64)
        return counts.reshape(len(counts), 3, len(self.known_parts)).swapaxes(0, 1)
