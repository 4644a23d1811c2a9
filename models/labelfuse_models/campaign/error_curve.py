"""How often a label of each confidence is wrong, going by the expert's answers.

The draws depend on a label's confidence and never on whether it is right, so every answer counts
here, whatever it was drawn for. The curve steers the queue and the bar. The bound does not use it.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy.special import expit, logit

from labelfuse_models.campaign.state import BANDS, Draws, Verdict
from labelfuse_models.core.data import Floats, Indices

LEAST_ANSWERS = 10
"""With fewer, the curve would only repeat what the model says of itself."""
OLDEST_WEIGHT = 0.35
"""The first answers were about the labels of earlier models, and so count less."""

_SHIFTS = np.linspace(-3, 3, 25)
"""Of the log odds of an error, at the confidence `_PIVOT`."""
_SLOPES = np.array([0.35, 0.55, 0.75, 1, 1.3, 1.7])
_FLOORS = np.array([0.001, 0.005, 0.012, 0.025, 0.04, 0.06, 0.09, 0.13, 0.18, 0.25, 0.4, 0.6, 0.9])
"""The share of tasks on which the crowd is wrong however sure the model is."""
_PIVOT = 0.85
SHIFT_SPREAD, LOG_SLOPE_SPREAD, USUAL_FLOOR = 0.6, 0.4, 0.03


@dataclass(frozen=True)
class ErrorCurve:
    """The plausible curves on a grid, each with its posterior probability."""

    curves: Floats
    """(curves, bands)"""
    weight: Floats

    @classmethod
    def of(cls, draws: Draws) -> Self:
        curves, log_prior = _grid()
        band, verdict = _band(draws.confidence[draws.is_checked]), draws.verdict[draws.is_checked]
        seen, recency = np.unique(band), np.linspace(1, OLDEST_WEIGHT, len(band))[::-1]
        right, wrong = (
            np.bincount(band, recency * (verdict == one), BANDS)[seen]
            for one in (Verdict.RIGHT, Verdict.WRONG)
        )
        score = log_prior + np.log(curves[:, seen]) @ wrong + np.log1p(-curves[:, seen]) @ right
        weight = np.exp(score - score.max())
        is_plausible = weight > 1e-4
        return cls(curves[is_plausible], weight[is_plausible] / weight[is_plausible].sum())

    def error(self, confidence: Floats) -> Floats:
        return np.asarray((self.weight @ self.curves)[_band(confidence)])

    def errors_among(self, confidence: Floats, size: Indices | Floats) -> Floats:
        """How many of these labels each curve expects to be wrong."""
        return np.asarray(self.curves @ np.bincount(_band(confidence), size, BANDS))

    def chance_of_reaching(self, target: float, confidence: Floats, size: Indices) -> float:
        """The probability that these labels together are right as often as the target."""
        return float(
            self.weight @ (self.errors_among(confidence, size) <= (1 - target) * sum(size))
        )


def _band(confidence: Floats) -> Indices:
    return np.minimum(confidence * BANDS, BANDS - 1).astype(np.intp)


@cache
def _grid() -> tuple[Floats, Floats]:
    """The prior is that the model is about right, with heavy tails for when it is not."""
    shift, slope, floor = (one.reshape(-1, 1) for one in np.meshgrid(_SHIFTS, _SLOPES, _FLOORS))
    doubt = logit(1 - (np.arange(BANDS) + 0.5) / BANDS) - logit(1 - _PIVOT)
    curves = floor + (1 - floor) * expit(logit(1 - _PIVOT) + shift + slope * doubt)
    log_prior = (
        -2.5 * np.log1p((shift / SHIFT_SPREAD) ** 2 / 4)
        - (np.log(slope) / LOG_SLOPE_SPREAD) ** 2 / 2
        - 2 * np.log1p(floor / USUAL_FLOOR)
    )
    return np.minimum(curves, 1 - 1e-6), log_prior.ravel()
