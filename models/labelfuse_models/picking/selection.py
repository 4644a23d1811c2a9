"""Models which tasks got gold, to tell a picked sample from a crowd that is simply good or bad.

A task's chance of getting gold may depend on its agreement, on whether its vote is wrong, on its
true class and on its number of annotations. Each set of these is one explanation, the empty set is
a random draw, and the explanation with the most posterior probability is taken.

How good the crowd is stays free in all of them. What gives a choice away is the votes: wrong votes
are commoner on disputed tasks, so gold that was picked for being wrong has too many disputes too.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from labelfuse_models.data import Floats
from labelfuse_models.picking.strata import Strata
from labelfuse_models.probability import softmax

# Prior log odds: against gold that was picked at all, against each reason for it, and against
# gold whose tasks have an unusual number of annotations, which alone makes it no less fair.
PICKING_PENALTY, REASON_PENALTY, SIZE_PENALTY = 2.2, 0.8, 3.5
CONFIRMATION_PENALTY = 6.0
"""Against gold that was picked for being right, which a very good crowd must not pass for."""
MISREAD_PENALTY = 7.0
"""Against a crowd that takes whole classes for others, which corrections must not pass for."""

# Prior standard deviations, in log odds.
REASON_SPREAD = {"wrong": 4.0, "agreement": 1.5, "class": 2.0, "size": 3.0}
SHARPNESS_SPREAD, WRONG_SPREAD, CLASS_SPREAD, MISREAD_SPREAD, RATE_SPREAD = 0.4, 0.6, 1.0, 3.0, 10.0

# With much gold even a slight lean is significant, and evening it out would cost more gold than it
# is worth. So between these amounts, less of a lean is evened out, and more of one is tolerated.
LITTLE_AND_MUCH_GOLD = (100, 250)
CLASS_TILT_UNDONE, RATE_TOLERATED = (1.0, 0.25), (1.0, 1.5)
SCARCEST_SHARE = 0.1
"""The gold is thinned to the rate that all but this share of the tasks reach."""

FEW_ERRORS = 0.05

_MOST_STEPS = 40


class _Terms(NamedTuple):
    """Features of each stratum and outcome, with a Gaussian prior on their weights."""

    features: Floats
    spreads: Floats

    @classmethod
    def of(cls, features: Floats, spread: float) -> "_Terms":
        return cls(features, np.full(features.shape[2], spread))

    @classmethod
    def join(cls, parts: list["_Terms"]) -> "_Terms":
        return cls(*(np.concatenate(one, axis=-1) for one in zip(*parts, strict=True)))


class _Fit(NamedTuple):
    log_evidence: float
    outcomes: Floats
    """(strata, outcomes): how the truth falls, with the picking taken out."""
    picking_weights: Floats


class Selection(NamedTuple):
    chances: Floats
    """(strata, outcomes): keeping each gold task at its chance leaves a fair sample."""
    is_misread: bool = False
    """The gold is fair, and shows a crowd that takes whole classes for others."""


def explain(strata: Strata) -> Selection:
    features = _features(strata)
    crowd = [
        _Terms.of(features["expected"], SHARPNESS_SPREAD),
        _Terms.of(features["wrong"], WRONG_SPREAD),
        _Terms.of(features["class"], CLASS_SPREAD),
    ]
    rate = _Terms.of(np.ones_like(features["wrong"]), RATE_SPREAD)

    def picking(reasons: tuple[str, ...]) -> _Terms:
        return _Terms.join([rate, *(_Terms.of(features[r], REASON_SPREAD[r]) for r in reasons)])

    fits = {
        reasons: _fit(strata, _Terms.join(crowd), picking(reasons))
        for count in range(len(REASON_SPREAD) + 1)
        for reasons in combinations(REASON_SPREAD, count)
    }
    # Someone who keeps only the tasks that the crowd got right keeps no errors at all.
    has_errors = strata.with_gold[~strata.is_tied, 1:].sum() > FEW_ERRORS * strata.with_gold.sum()
    posterior = {reasons: fit.log_evidence - _penalty(reasons) for reasons, fit in fits.items()}
    for reasons, fit in fits.items():
        if reasons[:1] == ("wrong",) and fit.picking_weights[1] < 0:
            posterior[reasons] -= np.inf if has_errors else CONFIRMATION_PENALTY
    best = max(posterior, key=posterior.__getitem__)
    misreading = _Terms.join([*crowd, _Terms.of(features["misread"], MISREAD_SPREAD)])
    if _fit(strata, misreading, rate).log_evidence - MISREAD_PENALTY > posterior[best]:
        return Selection(np.ones_like(strata.expected), is_misread=True)

    features["size"] = features["size"] * 0
    rates = _sigmoid(picking(best).features @ fits[best].picking_weights)
    tasks, truth = strata.totals[:, None] * fits[best].outcomes, strata.truth.ravel()
    picked, present = (np.bincount(truth, one.ravel()) + 1e-9 for one in (tasks * rates, tasks))
    undone, tolerated = (
        np.interp(strata.with_gold.sum(), LITTLE_AND_MUCH_GOLD, ends)
        for ends in (CLASS_TILT_UNDONE, RATE_TOLERATED)
    )
    rates /= (picked / present)[strata.truth] ** (1 - undone)
    scarce = np.quantile(rates, SCARCEST_SHARE, weights=tasks, method="inverted_cdf")
    return Selection(np.minimum(tolerated * scarce / rates, 1))


def _penalty(reasons: tuple[str, ...]) -> float:
    others = len({*reasons} - {"size"})
    return (
        PICKING_PENALTY * (others > 0)
        + REASON_PENALTY * others
        + SIZE_PENALTY * ("size" in reasons)
    )


def _features(strata: Strata) -> dict[str, Floats]:
    """Each is (strata, outcomes, features)."""
    shape = strata.expected.shape
    outcome, n_groups = np.arange(shape[1]), shape[1] - 1

    def centred(values: Floats) -> Floats:
        return np.asarray(values - np.average(values, weights=strata.totals))

    agreement = centred(strata.agreement)
    deviation = max(float(np.sqrt(np.average(agreement**2, weights=strata.totals))), 0.1)
    single = {
        "expected": np.log(np.where(strata.expected > 0, strata.expected, 1)),
        # A tied vote is neither right nor wrong.
        "wrong": np.where(strata.is_tied[:, None], 0.5, outcome > 0),
        "agreement": agreement[:, None] / deviation,
        "size": centred(strata.log_size)[:, None],
    }
    return {name: np.broadcast_to(one, shape)[:, :, None] for name, one in single.items()} | {
        "class": np.eye(n_groups)[strata.truth] - 1 / n_groups,
        "misread": np.eye(n_groups)[strata.group][:, None] * single["wrong"][:, :, None],
    }


def _fit(strata: Strata, crowd: _Terms, picking: _Terms) -> _Fit:
    """Find the most probable weights by Fisher scoring, and the evidence by Laplace's method."""
    n_crowd, totals = len(crowd.spreads), strata.totals
    precision = np.append(crowd.spreads, picking.spreads) ** -2.0
    counts = np.column_stack([strata.with_gold, strata.without_gold])
    log_expected = np.log(np.maximum(strata.expected, 1e-300))

    def evaluate(weights: Floats) -> tuple[float, Floats, Floats, Floats]:
        outcomes = softmax(log_expected + crowd.features @ weights[:n_crowd])
        rates = _sigmoid(picking.features @ weights[n_crowd:])
        unpicked = (outcomes * (1 - rates)).sum(axis=1)
        chances = np.maximum(np.column_stack([outcomes * rates, unpicked]), 1e-300)
        value = (counts * np.log(chances)).sum() - precision @ weights**2 / 2
        return float(value), outcomes, rates, chances

    weights = np.zeros(len(precision))
    weights[n_crowd] = np.log(strata.with_gold.sum() / strata.without_gold.sum())
    value, outcomes, rates, chances = evaluate(weights)
    for _ in range(_MOST_STEPS):
        mean = np.einsum("so,sof->sf", outcomes, crowd.features)[:, None]
        of_log_chance = np.concatenate(
            [crowd.features - mean, picking.features * (1 - rates)[:, :, None]], axis=2
        )
        of_unpicked = -np.einsum("so,sof->sf", chances[:, :-1], of_log_chance) / chances[:, -1:]
        slopes = np.concatenate([of_log_chance, of_unpicked[:, None]], axis=1)
        slopes = slopes.reshape(-1, len(weights))
        information = (slopes.T * (totals[:, None] * chances).ravel()) @ slopes + np.diag(precision)
        step = np.linalg.solve(information, counts.ravel() @ slopes - precision * weights)
        step /= max(1, np.abs(step).max() / 2)
        while (tried := evaluate(weights + step))[0] < value and np.abs(step).max() > 1e-4:
            step /= 2
        gain, weights = tried[0] - value, weights + step
        value, outcomes, rates, chances = tried
        if gain < 1e-3:
            break
    occam = (np.linalg.slogdet(information)[1] - np.log(precision).sum()) / 2
    return _Fit(value - float(occam), outcomes, weights[n_crowd:])


def _sigmoid(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.clip(log_odds, -30, 30))))
