"""Confusion matrices that start from the crowd's and become the annotator's own with evidence.

Counts are kept per answer (`annotator * classes + label`), so memory follows what annotators did
say. They have a column for each true class and difficulty, with the difficulty running fastest.
"""

from typing import NamedTuple

import numpy as np

from labelfuse_models.core.data import Floats, Indices, Table, rows_at, sum_rows, tally
from labelfuse_models.core.probability import normalise

USUAL_SKILL = 0.65
# How many annotations' worth of prior each estimate starts from. A row has it for each class.
CROWD_STRENGTH, SKILL_STRENGTH, HABIT_STRENGTH, LURE_STRENGTH, ROW_STRENGTH = 30, 3, 100, 400, 10


class Record(NamedTuple):
    """For each annotator, right answers beyond luck, and how many there could have been."""

    earned: Floats
    possible: Floats

    def skill(self, usual: float) -> Floats:
        shrunk = (self.earned + SKILL_STRENGTH * usual) / (self.possible + SKILL_STRENGTH)
        return np.clip(shrunk, 0.01, 0.99)


class Confusions:
    """Row `n_annotators` stands for anyone with no counts."""

    def __init__(self, answers: Indices, cells: Table, n_annotators: int, shares: Floats) -> None:
        """`shares` says how often the crowd gives each label."""
        self._answers, self._cells, self._n_classes = answers, cells, (n_classes := len(shares))
        self.n_difficulties = cells.shape[1] // n_classes
        annotator, label = np.divmod(answers, n_classes)
        self._totals = sum_rows(annotator, cells, n_annotators + 1)
        by_class, truths = (self._by_class(one) for one in (cells, self._totals))
        given = tally(annotator, label, truths.shape, by_class.sum(axis=1))
        right = np.bincount(annotator, by_class[np.arange(len(label)), label], len(truths))
        seen = given.sum(axis=1)
        lucky = (given * truths).sum(axis=1) / np.maximum(seen, 1e-9)
        self.record = Record(right - lucky, seen - lucky)
        self.usual_skill = float(
            (self.record.earned.sum() + CROWD_STRENGTH * USUAL_SKILL)
            / (self.record.possible.sum() + CROWD_STRENGTH)
        )
        self.skill = self.record.skill(self.usual_skill)
        known = self.skill[:, None] * truths
        self._habit = normalise(np.maximum(given - known, 0) + HABIT_STRENGTH * shares)

        # How much more often than skills and habits explain the crowd gives a label for a class.
        order = np.argsort(label, kind="stable")
        found = sum_rows(label[order], by_class[order], n_classes)
        expected = np.diag(known.sum(axis=0)) + self._habit.T @ (truths - known)
        strength = LURE_STRENGTH / n_classes
        self._lure = (found + strength) / (expected + strength)
        self._lured = self._habit @ self._lure

    def log_likelihoods(self, answers: Indices, skill: Floats | None = None) -> Floats:
        """Score each answer under each class and difficulty. `skill` replaces its annotator's."""
        annotator, label = np.divmod(answers, self._n_classes)
        prior = self._prior(annotator[:, None], label[:, None], np.arange(self._n_classes), skill)
        counts = rows_at(self._answers, self._cells, answers)
        prior = np.repeat(prior, self.n_difficulties, axis=1)
        return self._log_posterior(counts, self._totals[annotator], prior)

    def log_likelihoods_of(self, annotator: Indices, label: Indices, truth: Indices) -> Floats:
        """Score the cells of a sparse table, in their order."""
        prior = self._prior(annotator, label, truth)
        counts = np.asarray(self._cells.data)
        return self._log_posterior(counts, self._totals[annotator, truth], prior)

    def _prior(
        self, annotator: Indices, label: Indices, truth: Indices, skill: Floats | None = None
    ) -> Floats:
        skill = self.skill[annotator] if skill is None else skill[:, None]
        plain = skill * (label == truth) + (1 - skill) * self._habit[annotator, label]
        total = skill * self._lure[truth, truth] + (1 - skill) * self._lured[annotator, truth]
        return np.asarray(plain * self._lure[label, truth] / total)

    def _log_posterior(self, counts: Floats, totals: Floats, prior: Floats) -> Floats:
        strength = ROW_STRENGTH * self._n_classes
        return np.log((counts + strength * prior) / (totals + strength))

    def _by_class(self, table: Table) -> Table:
        if (step := self.n_difficulties) == 1:
            return table
        return np.asarray(sum(table[:, one::step] for one in range(step)))
