"""The cheapest way to a proof, if the labels are as good as the expert's answers suggest.

Every label must come to one level of exposure. A sure label gets there by few draws at a high
stake. A doubtful one is better drawn often at a low stake, which also corrects it. The plan picks
the level, and for each group its *intensity*: a task stays undrawn with the chance exp(-intensity).
"""

from typing import NamedTuple

import numpy as np

from labelfuse_models.core.data import Floats, Indices

HIGHEST_STAKE = 0.92
ALL = 8.0
"""The intensity at which hardly a task is left."""
MOST_URGENT = 4
_LEVELS, _INTENSITIES, _HALVINGS = 24, 24, 14
_ERROR_STEPS, _EXPOSURE_STEPS = 5, 12


class Plan(NamedTuple):
    level: float
    intensity: Floats
    """For each group."""
    allowed: int = 0
    """How many labels may stay wrong."""

    def draws(self, size: Indices) -> float:
        return float(size @ -np.expm1(-self.intensity))


def plan_proof(
    size: Indices, error: Floats, exposure: Floats, *, allowed: int, to_rule_out: float
) -> Plan:
    """At most `allowed` of these labels may stay wrong. Each is so with the chance `error`."""
    # Groups that are nearly alike are planned as one, at the least of their exposures.
    unit = exposure.max() / _EXPOSURE_STEPS or 1
    steps = np.floor(exposure / unit + 1e-9)
    keys = np.rint(np.log(error) * _ERROR_STEPS) * (_EXPOSURE_STEPS + 1) + steps
    _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
    tasks, errors = np.bincount(cell, size), np.bincount(cell, size * error)

    # The axes are the level, the cell and the intensity.
    least = max(to_rule_out, 1) / (allowed + 1)
    level = np.geomspace(min(least, 3) / 2, min(max(40 * least, exposure.max()), 4), _LEVELS)
    had = (steps[first] * unit)[:, None]
    gap = np.maximum(level[:, None, None] - had, 0)
    lowest = np.maximum(gap / HIGHEST_STAKE, 1e-5)
    intensity = lowest * (ALL / lowest) ** np.linspace(0, 1, _INTENSITIES)
    drawn, stake = -np.expm1(-intensity), gap / intensity
    # What the wrong labels that get drawn add to the logarithm of the gambler's wealth.
    gain = errors[:, None] * (drawn * (had + stake + np.log1p(-stake)) - gap * (1 - drawn))
    cost, needed = tasks[:, None] * drawn, to_rule_out - (allowed + 1) * level

    def choose(log_price: Floats) -> Indices:
        return np.asarray((np.exp(log_price)[:, None, None] * gain - cost).argmax(axis=2))

    def total(values: Floats, choice: Indices) -> Floats:
        return np.asarray(np.take_along_axis(values, choice[..., None], 2).sum(axis=(1, 2)))

    low, high = np.zeros(_LEVELS), np.full(_LEVELS, 18.0)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        is_enough = total(gain, choose(middle)) >= needed
        low, high = np.where(is_enough, low, middle), np.where(is_enough, middle, high)
    choice = choose(high)
    draws = np.where(total(gain, choice) >= needed, total(cost, choice), np.inf)
    if np.isinf(draws[best := int(draws.argmin())]):
        return Plan(0.0, np.full(len(size), ALL))
    chosen = intensity[best, cell, choice[best, cell]]
    # Of those that are all to be labelled, the worst go first. The plan may yet spare the others.
    is_all = chosen > ALL / 3
    urgency = np.minimum(error / error[is_all].min(initial=1), MOST_URGENT)
    return Plan(float(level[best]), np.where(is_all, chosen * urgency / 3, chosen), allowed)


def best_pace(
    plan: Plan, size: Indices, error: Floats, rate: Floats, gap: Floats, paces: Floats
) -> float:
    """Pick the pace at which the wealth is expected to grow fastest, as Kelly would."""
    undrawn = np.exp(-plan.intensity)
    # Exposure pays on the errors that will be found, and on those that are to be ruled out.
    paying = size * (error * (1 - undrawn) + plan.allowed * undrawn / (size @ undrawn or 1))
    stakes = paces[:, None] * np.divide(gap, rate, out=np.zeros_like(gap), where=gap > 0)
    growth = paces * (paying @ gap) + np.log1p(-stakes) @ (size * error * rate)
    return float(paces[growth.argmax()])
