"""Scores the sampled labels of any kind of question against the expert's answers."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.data import NO_CLASS, Floats, Indices, Mask, look_up
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.kinds.question import Question
from labelfuse_models.spot_checks import findings, sizing, values
from labelfuse_models.spot_checks.findings import Estimate
from labelfuse_models.spot_checks.sampling import Strata

RIGHT, WRONG = 0, 1
"""Labels that are not classes count as one class, and a wrong one's truth as another."""


@dataclass(frozen=True)
class ClassFindings:
    share: Estimate
    precision: Estimate
    recall: Estimate


@dataclass(frozen=True)
class GroupFindings:
    value: str | None
    answered: int
    accuracy: Estimate


def judging(
    kind: type[QuestionKind], classes: Sequence[str], tolerance: float | None = None
) -> QuestionKind:
    """Make a kind that takes any rating, since a check knows no scale."""
    return kind(Question(classes, scale=(-math.inf, math.inf), tolerance=tolerance))


class Scoring:
    def __init__(
        self,
        kind: QuestionKind,
        strata: Strata,
        stratum: Indices,
        sampled: Sequence[tuple[Any, Any]],
        known_by_class: Mapping[str, int],
        n_known: int,
    ) -> None:
        """`sampled` has each label and the expert's answer or None, both as `kind` stores them.

        Classes are read from their strata, so such a label may be None too.
        """
        self._kind, self._stratum, self._n_known = kind, stratum, n_known
        # A class is stored as its place among the names, and parts are counted in sorted order.
        self._classes = kind.question.names if kind.labels_are_classes else kind.question.classes
        self._known_by_class = look_up(self._classes, known_by_class, missing=0)
        self.is_answered: Mask = np.array([answer is not None for _, answer in sampled], np.bool_)
        self._pairs = [pair for pair in sampled if pair[1] is not None]
        self._truth = np.full(len(sampled), NO_CLASS)
        if not kind.has_parts:  # a label that had two tags, which are merged now, has it once
            self._known_by_class = np.minimum(self._known_by_class, n_known)
        if kind.labels_are_classes:
            self._strata, self._known = strata, self._known_by_class
            self._truth[self.is_answered] = [answer for _, answer in self._pairs]
        else:
            self._strata = replace(strata, label=np.full(len(strata.label), RIGHT))
            self._known = np.array([n_known, 0])
            verdicts = [RIGHT if kind.are_alike(*pair) else WRONG for pair in self._pairs]
            self._truth[self.is_answered] = verdicts
        self._design = self._strata, stratum, self._truth
        self._answered = strata, stratum[self.is_answered]

    @property
    def accuracy(self) -> Estimate:
        return self._findings.accuracy

    def accuracy_if_wrong(self, is_wrong: Mask) -> Estimate:
        truth = np.where(is_wrong, len(self._known), self._truth)  # a class that no label has
        known = np.append(self._known, 0)
        return findings.estimate(self._strata, self._stratum, truth, known=known).accuracy

    def by_class(self) -> dict[str, ClassFindings]:
        """Where labels have parts, a class's share is of the true parts."""
        kind, known = self._kind, self._known_by_class
        if not self._classes:
            return {}
        if kind.labels_are_classes:
            columns = self._findings.share, self._findings.precision, self._findings.recall
        elif kind.has_parts:
            columns = values.by_part(*self._answered, self._counts, known=known)
        else:
            tags = self._counts[1] > 0, self._counts[2] > 0
            columns = values.by_tag(*self._answered, *tags, known=known, n_known=self._n_known)
        return dict(zip(self._classes, map(ClassFindings, *columns), strict=True))

    def measures(self) -> dict[str, Estimate]:
        kind, pairs = self._kind, self._pairs
        if kind.labels_are_classes or len(pairs) < values.LEAST_ANSWERS:
            return {}
        if kind.has_scale:
            error = np.subtract(*map(kind.comparable, zip(*pairs, strict=True)))
            return values.rating_errors(*self._answered, error, n_known=self._n_known)
        errors = [kind.errors_in(*pair) for pair in pairs]
        found = {
            name: values.mean_error(
                *self._answered, np.array([one[name] for one in errors]), self._n_known
            )
            for name in errors[0]
        }
        if len(known := self._known_by_class):
            found["micro_f1"] = values.micro_f1(*self._answered, self._counts, known=known)
        return found

    def by_group(
        self, of_sampled: Sequence[str | None], groups: Iterable[str | None]
    ) -> list[GroupFindings]:
        """`groups` are distinct, and may include some that no sampled task is in."""
        place: dict[Any, int] = {value: index for index, value in enumerate(groups)}
        group = np.array([place[value] for value in of_sampled], np.intp)
        answered = np.bincount(group[self.is_answered], minlength=len(place)).tolist()
        accuracy = findings.accuracy_by_group(*self._design, group, len(place))
        return list(map(GroupFindings, place, answered, accuracy))

    def size_for_width(self, width: float) -> int:
        return sizing.size_for_width_after(*self._design, known=self._known, width=width)

    @cached_property
    def _findings(self) -> findings.Findings:
        return findings.estimate(*self._design, known=self._known)

    @cached_property
    def _counts(self) -> Floats:
        """(in both or given or true, answered tasks, classes)"""
        counts = np.array([self._kind.count_parts(*pair) for pair in self._pairs], np.float64)
        return counts.reshape(len(counts), 3, len(self._known_by_class)).swapaxes(0, 1)
