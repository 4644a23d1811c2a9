"""The text classifier of ratings.

Its outputs are a histogram over points of the scale, so each text has a spread of its own.
"""

from dataclasses import replace
from typing import Self

import numpy as np
from scipy.special import ndtri

from labelfuse_models.core.data import Floats
from labelfuse_models.kinds.head import SquaredErrorHead
from labelfuse_models.kinds.protocol import QuestionKind

POINTS, QUANTILES = 21, 16
PRIOR_TASKS = 10
"""What the network's own spreads are worth against its errors on held-out texts."""


class RatingHead(SquaredErrorHead):
    @classmethod
    def outputs_for(cls, kind: QuestionKind) -> tuple[str, ...]:
        lowest, highest = kind.question.scale or (0, 1)
        return tuple(f"{one:.15g}" for one in np.linspace(lowest, highest, POINTS))

    @property
    def points(self) -> Floats:
        return np.array(self.outputs, dtype=np.float64)

    def targets(self, estimates: Floats) -> Floats:
        """Spread each estimate over the points. What would fall beyond an end lies on that end."""
        places = np.arange(len(self.outputs))
        table = np.zeros((len(estimates), len(places)))
        deviations = ndtri((np.arange(QUANTILES) + 0.5) / QUANTILES)
        for deviation in deviations / deviations.std():
            place = np.interp(estimates @ [1, deviation], self.points, places)
            table += np.maximum(1 - np.abs(place[:, None] - places), 0)
        return table / QUANTILES

    def estimates(self, table: Floats) -> Floats:
        points = self.points
        mean = np.clip(table @ points, points[0], points[-1])
        variance = (table * (points - mean[:, None]) ** 2).sum(axis=1)
        # A histogram cannot place a rating more finely than its own steps.
        least = (points[1] - points[0]) ** 2 / 12
        return np.column_stack([mean, self.spread_factor * np.sqrt(np.maximum(variance, least))])

    def join(self, crowd: Floats, predicted: Floats, weight: Floats) -> Floats:
        """Average the two by their precisions, with the classifier's multiplied by `weight`."""
        claim = weight * crowd[:, 1] ** 2
        pull = claim / np.maximum(claim + predicted[:, 1] ** 2, np.finfo(float).tiny)
        mean = crowd[:, 0] + pull * (predicted[:, 0] - crowd[:, 0])
        return np.column_stack([mean, crowd[:, 1] * np.sqrt(1 - pull)])

    def calibrated(self, table: Floats, references: Floats) -> Self:
        """Match the spreads to the errors."""
        mean, spread = self.estimates(table).T
        squares = (((references[:, 0] - mean) / spread) ** 2).sum()
        factor = np.sqrt((squares + PRIOR_TASKS) / (len(table) + PRIOR_TASKS))
        return replace(self, spread_factor=float(self.spread_factor * factor))

    def squared_errors(self, estimates: Floats, references: Floats) -> Floats:
        return np.asarray((estimates[:, 0] - references[:, 0]) ** 2)
