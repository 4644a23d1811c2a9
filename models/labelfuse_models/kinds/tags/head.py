"""The text classifier of tags. Each output is the probability of one tag."""

import numpy as np
from scipy.special import expit, logit

from labelfuse_models.core.data import Floats, places_in
from labelfuse_models.kinds.head import SquaredErrorHead

FLOOR = 0.01
"""It keeps a classifier that is sure and wrong from outvoting a crowd."""


class TagHead(SquaredErrorHead):
    multi_label = True

    def estimates(self, table: Floats) -> Floats:
        """A tag that was added since has no chance, and merged tags have their highest."""
        question = self.kind.question
        now = [question.merged.get(name, name) for name in self.outputs]
        present = np.zeros((len(question.classes) + 1, len(table)))
        np.maximum.at(present, places_in(question.classes, now), table.T)
        return present[:-1].T

    def join(self, crowd: Floats, predicted: Floats, weight: Floats) -> Floats:
        """Add how much likelier the classifier finds each tag than it does on average."""
        both = (predicted, self.estimates(self.prior[None]))
        ours, usual = (logit(FLOOR + (1 - 2 * FLOOR) * one) for one in both)
        return np.asarray(expit(logit(crowd) + weight[:, None] * (ours - usual)))

    def squared_errors(self, estimates: Floats, references: Floats) -> Floats:
        return np.asarray(((estimates - references) ** 2).mean(axis=1))
