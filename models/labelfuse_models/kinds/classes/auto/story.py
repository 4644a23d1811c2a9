"""The fitted story, and what it says of each task before gold calibrates it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.counts import CountsSource
from labelfuse_models.core.data import Annotations, Floats, Indices, Table, look_up, positions
from labelfuse_models.core.probability import normalise
from labelfuse_models.kinds.classes.auto import newcomers
from labelfuse_models.kinds.classes.auto.confusion import Confusions
from labelfuse_models.kinds.classes.auto.consensus import log_prior
from labelfuse_models.kinds.classes.auto.stated import N_STATISTICS, Stated

MOST_KEPT_CELLS = 2**14


@dataclass(frozen=True)
class Story:
    """The fitted counts, from which everything else is worked out."""

    annotators: tuple[str, ...]
    work: Indices
    """How many annotations each annotator had."""
    answers: Indices
    cells: Table
    """By answer, how often it was given to a task of each class and difficulty."""
    sizes: Floats
    """How many tasks have each class and difficulty."""
    shares: Floats
    """Of the labels among the votes."""
    stated: Floats

    @classmethod
    def blank(cls, n_classes: int) -> Self:
        """Nothing learned yet, so everyone is a newcomer."""
        none, nothing = np.empty(0, dtype=np.intp), np.zeros(n_classes)
        no_sums = np.empty((0, 2 * N_STATISTICS))
        return cls((), none, none, np.empty((0, n_classes)), nothing, normalise(nothing), no_sums)

    @classmethod
    def from_arrays(cls, annotators: tuple[str, ...], arrays: Mapping[str, Any]) -> Self:
        return cls(annotators, **{one.name: arrays[one.name] for one in fields(cls)[1:]})

    def arrays(self) -> dict[str, Any]:
        return {one.name: getattr(self, one.name) for one in fields(self)[1:]}

    def rows(self, given: Annotations) -> Indices:
        return look_up(given.annotators, self._rows, missing=len(self.annotators))

    def skills(self, given: Annotations, rows: Indices, counts: CountsSource) -> Floats | None:
        """Judge the newcomers among the people by their running statistics."""
        return newcomers.skills(given, counts, self._work[rows], rows, self.confusions, self.shares)

    def log_posterior(
        self, given: Annotations, rows: Indices, weight: Floats, skill: Floats | None = None
    ) -> Floats:
        """(tasks, classes), less a constant. Without `skill`, newcomers are like the crowd."""
        n_classes = given.n_classes

        def log_likelihoods(answers: Indices) -> Floats:
            who, label = np.divmod(answers, n_classes)
            known = rows[who] * n_classes + label
            if skill is None and self._of_every_answer is not None:
                return np.asarray(self._of_every_answer[known])
            return self.confusions.log_likelihoods(known, None if skill is None else skill[who])

        joint = given.summed(log_likelihoods, weight) + self._log_prior
        joint = joint.reshape(given.n_tasks, n_classes, self.confusions.n_difficulties)
        by_class = np.logaddexp.reduce(joint, axis=2)
        return np.asarray(by_class + self._stated.log_likelihoods(given, rows, weight))

    @cached_property
    def confusions(self) -> Confusions:
        return Confusions(self.answers, self.cells, len(self.annotators), self.shares)

    @cached_property
    def log_class_prior(self) -> Floats:
        return np.asarray(
            np.logaddexp.reduce(self._log_prior.reshape(len(self.shares), -1), axis=1)
        )

    @cached_property
    def _of_every_answer(self) -> Floats | None:
        """A small model works them out once, which speeds up the read of one task."""
        n_answers = (len(self.annotators) + 1) * len(self.shares)
        if n_answers * len(self.sizes) > MOST_KEPT_CELLS:
            return None
        return self.confusions.log_likelihoods(np.arange(n_answers))

    @cached_property
    def _log_prior(self) -> Floats:
        return log_prior(self.sizes, self.shares)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return positions(self.annotators)

    @cached_property
    def _work(self) -> Indices:
        return np.append(self.work, 0)

    @cached_property
    def _stated(self) -> Stated:
        return Stated(self.stated)
