"""What a classifier's outputs mean in a project of tags or ratings.

A *table* has the network's probabilities, a row for each text. *Estimates* are rows as the methods
for that kind of question give them.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, logit, ndtri

from labelfuse_models.core.data import Floats
from labelfuse_models.kinds.ratings.scale import Scale

RATING_POINTS, QUANTILES = 21, 16
PRIOR_TASKS = 10
"""What the network's own spreads are worth against its errors on held-out texts."""
TAG_FLOOR = 0.01
"""It keeps a classifier that is sure and wrong from outvoting a crowd."""


@dataclass(frozen=True)
class TagHead:
    """Each output is the probability of one tag."""

    prior: Floats
    """The mean of the training labels."""

    def estimates(self, table: Floats) -> Floats:
        return table

    def squared_errors(self, estimates: Floats, reference: Floats) -> Floats:
        return np.asarray(((estimates - reference) ** 2).mean(axis=1))

    def join(self, crowd: Floats, opinions: Floats, weight: Floats | float) -> Floats:
        """Add how much likelier the classifier finds each tag than it does on average."""
        ours, usual = (
            logit(TAG_FLOOR + (1 - 2 * TAG_FLOOR) * one) for one in (opinions, self.prior)
        )
        return np.asarray(expit(logit(crowd) + np.reshape(weight, (-1, 1)) * (ours - usual)))


@dataclass(frozen=True)
class RatingHead:
    """The outputs are a histogram over points of the scale, so each text has its own spread."""

    points: Floats
    spread_factor: float = 1.0

    @classmethod
    def over(cls, scale: Scale) -> Self:
        return cls(np.linspace(*scale, RATING_POINTS))

    def targets(self, estimates: Floats) -> Floats:
        """Spread each estimate over the points. What would fall beyond an end lies on that end.

        >>> RatingHead(np.array([1.0, 2, 3])).targets(np.array([[2.25, 0]])).tolist()
        [[0.0, 0.75, 0.25]]
        """
        places = np.arange(len(self.points))
        table = np.zeros((len(estimates), len(places)))
        deviations = ndtri((np.arange(QUANTILES) + 0.5) / QUANTILES)
        for deviation in deviations / deviations.std():
            place = np.interp(estimates @ [1, deviation], self.points, places)
            table += np.maximum(1 - np.abs(place[:, None] - places), 0)
        return table / QUANTILES

    def estimates(self, table: Floats) -> Floats:
        mean = np.clip(table @ self.points, self.points[0], self.points[-1])
        variance = (table * (self.points - mean[:, None]) ** 2).sum(axis=1)
        # A histogram cannot place a rating more finely than its own steps.
        least = (self.points[1] - self.points[0]) ** 2 / 12
        return np.column_stack([mean, self.spread_factor * np.sqrt(np.maximum(variance, least))])

    def calibrated(self, table: Floats, reference: Floats) -> Self:
        """Match the spreads to the errors, on texts that the network did not train on."""
        mean, spread = self.estimates(table).T
        squares = (((reference[:, 0] - mean) / spread) ** 2).sum()
        factor = np.sqrt((squares + PRIOR_TASKS) / (len(table) + PRIOR_TASKS))
        return replace(self, spread_factor=float(self.spread_factor * factor))

    def squared_errors(self, estimates: Floats, reference: Floats) -> Floats:
        return np.asarray((estimates[:, 0] - reference[:, 0]) ** 2)

    def join(self, crowd: Floats, opinions: Floats, weight: Floats | float) -> Floats:
        """Average the two by their precisions, with the classifier's multiplied by `weight`."""
        claim = weight * crowd[:, 1] ** 2
        pull = claim / np.maximum(claim + opinions[:, 1] ** 2, np.finfo(float).tiny)
        mean = crowd[:, 0] + pull * (opinions[:, 0] - crowd[:, 0])
        return np.column_stack([mean, crowd[:, 1] * np.sqrt(1 - pull)])


Head = TagHead | RatingHead
