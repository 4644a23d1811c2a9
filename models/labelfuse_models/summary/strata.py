"""Divides the tasks into parts, within each of which the checked ones look like a random sample.

People are often sent where the models are unsure, or where they give one answer. That is a choice
by what the models said, so it shows as a step in the share of checked tasks along those features.
"""

import numpy as np
from scipy.special import xlogy

from labelfuse_models.core.data import Floats, Indices, Mask, sums
from labelfuse_models.summary.observations import Observations

LEAST_EVIDENCE = 5.0
"""The log likelihood ratio that a step needs. One cut of a random sample has it 1 time in 600."""
MOST_STRATA = 12
MOST_COLUMNS = 8


def stratify(tasks: Observations, is_checked: Mask) -> Indices:
    """Number each task's stratum, by cutting at the clearest step for as long as there is one."""
    varied = np.argsort(-tasks.models.var(axis=0), kind="stable")[:MOST_COLUMNS]
    features = np.column_stack([tasks.doubt, tasks.models[:, varied].round(9)])
    # Someone must have answered a task that no model did, so those are a part of their own.
    waiting = [
        rows for has in (True, False) if len(rows := np.flatnonzero(tasks.has_models == has))
    ]
    stratum, count = np.zeros(len(tasks), np.intp), 0
    while waiting:
        rows = waiting.pop(0)
        steps = [_clearest_step(one, is_checked[rows]) for one in features[rows].T]
        best = int(np.argmax([evidence for evidence, _ in steps]))
        evidence, cut = steps[best]
        if evidence > LEAST_EVIDENCE and count + len(waiting) + 2 <= MOST_STRATA:
            is_below = features[rows, best] <= cut
            waiting += [rows[is_below], rows[~is_below]]
        else:
            stratum[rows], count = count, count + 1
    return stratum


def _clearest_step(feature: Floats, is_checked: Mask) -> tuple[float, float]:
    """Give its log likelihood ratio, and the highest value below it."""
    if is_checked.all() or not is_checked.any():
        return 0, 0
    values, place = np.unique(feature, return_inverse=True)
    size, checked = sums(place).cumsum(), sums(place, is_checked).cumsum()
    fit = _log_likelihood(checked, size) + _log_likelihood(checked[-1] - checked, size[-1] - size)
    return float(fit.max() - fit[-1]), float(values[fit.argmax()])


def _log_likelihood(hits: Floats, size: Floats) -> Floats:
    return np.asarray(xlogy(hits, hits) + xlogy(size - hits, size - hits) - xlogy(size, size))
