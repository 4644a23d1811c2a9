"""The one estimator of a mean or a share, with its interval.

It is the regression estimator of survey sampling, within strata. The slope says how far to trust
the models (PPI++: Angelopoulos, Duchi and Zrnic, 2023), so useless ones leave the people's figure.
The tasks count as a sample of such tasks, which is what a claim about a system needs.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from labelfuse_models.core.data import Floats, Indices, Mask, sums
from labelfuse_models.core.metrics import wilson_interval
from labelfuse_models.summary.observations import Measure, Observations
from labelfuse_models.summary.strata import stratify

Basis = Literal["gold", "people", "models"]

LEAST_GOLD = 30
"""With fewer random gold tasks, each counts as a person's answer."""
LEAST_FOR_SLOPE = 10
LEAST_PROMPTS = 20
"""Fewer are more likely templates than a sample of prompts."""
_STANDARD_ERRORS = 2
_RIDGE = 1.0
"""In tasks."""


class Interval(NamedTuple):
    """Each has an entry for each column."""

    estimate: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Estimate:
    basis: Basis
    interval: Interval
    below: Floats
    above: Floats
    """How far the interval reaches by chance alone. Unchecked strata add the rest."""
    prompts: Indices
    influence: Floats
    """(prompts, columns): what each adds to the error. Its squares sum to the variance."""
    variance: Floats
    unchecked_share: float
    """Of the tasks, those in strata with no check at all."""
    is_checked: Mask
    sizes: Floats
    checks: Floats
    """These two are by stratum."""
    residual_variance: Floats
    fitted_variance: Floats
    measure: Measure

    def variance_after(self, shares: Floats) -> Floats:
        """Forecast (shares, columns), if each share of the other tasks were checked at random."""
        total = self.sizes.sum()
        checks = np.maximum(self.checks + shares[:, None] * (self.sizes - self.checks), 1)[
            ..., None
        ]
        squares = _padded(checks * self.residual_variance, self.measure)
        parts = (self.sizes[:, None] / total / checks) ** 2 * squares
        return np.asarray(self.fitted_variance / total + parts.sum(axis=1))


def best_basis(tasks: Observations) -> Basis:
    gold = np.count_nonzero(tasks.has_gold)
    if gold >= LEAST_GOLD or (gold and not tasks.has_people.any()):
        return "gold"
    return "people" if tasks.has_people.any() else "models"


def estimate(
    tasks: Observations, measure: Measure, basis: Basis | None = None, level: float = 0.95
) -> Estimate:
    basis = basis or best_basis(tasks)
    is_checked, truth, hints = _evidence(tasks, basis)
    stratum = stratify(tasks, is_checked)
    sizes = sums(stratum, tasks.weight)
    checks = sums(stratum, is_checked, len(sizes))
    is_seen = checks[stratum] > 0
    unchecked = float(tasks.weight[~is_seen].sum() / sizes.sum())
    # Where nothing was checked, the estimate takes the hints' word and the interval takes none.
    guess = hints.sum(axis=2)
    value = tasks.weight[~is_seen] @ guess[~is_seen] / sizes.sum()
    influence, padding = np.zeros_like(truth), np.zeros(truth.shape[1])
    seen = low = high = padding
    residual_variance = padding + (0.25 if measure.is_share else measure.slip**2)
    fitted_variance = padding
    if is_seen.any():
        part = np.unique(stratum[is_seen], return_inverse=True)[1]
        fit = _regress(
            tasks.weight[is_seen], part, is_checked[is_seen], truth[is_seen], hints[is_seen]
        )
        influence[is_seen], fitted_variance = fit.influence, fit.fitted_variance
        scale = (sizes[checks > 0] / sizes[checks > 0].sum() / checks[checks > 0]) ** 2
        padding = scale @ (_padded(fit.squares, measure) - fit.squares)
        residual_variance = _padded(fit.squares.sum(axis=0), measure) / checks.sum()
        seen = np.clip(fit.value, measure.lowest, measure.highest)
    prompts, by_prompt = _by_prompt(tasks, influence)
    variance = np.maximum((influence**2).sum(axis=0), (by_prompt**2).sum(axis=0)) + padding
    if is_seen.any():
        low, high = _bounds(seen, variance, checks, measure, level)
    rest = 1 - unchecked
    interval = Interval(
        value + rest * seen,
        unchecked * measure.lowest + rest * low,
        unchecked * measure.highest + rest * high,
    )
    return Estimate(
        basis if is_checked.any() else "models",
        Interval(*np.clip(interval, measure.lowest, measure.highest)),
        below=rest * (seen - low),
        above=rest * (high - seen),
        prompts=prompts,
        influence=by_prompt,
        variance=variance,
        unchecked_share=unchecked,
        is_checked=is_checked,
        sizes=sizes,
        checks=checks,
        residual_variance=residual_variance,
        fitted_variance=fitted_variance,
        measure=measure,
    )


def _evidence(tasks: Observations, basis: Basis) -> tuple[Mask, Floats, Floats]:
    """Give the checked tasks, what counts as their truth, and (tasks, columns, hints) of it."""
    usual = tasks.models.sum(axis=0) / max(np.count_nonzero(tasks.has_models), 1)
    models = np.where(tasks.has_models[:, None], tasks.models, usual)
    if basis == "gold":
        amendment = tasks.has_people[:, None] * (tasks.people - models)
        return tasks.has_gold, tasks.gold, np.stack([models, amendment], axis=2)
    people = tasks.first_person if _stops_on_agreement(tasks) else tasks.people
    truth = np.where(tasks.has_gold[:, None], tasks.gold, people)
    return tasks.has_people | tasks.has_gold, truth, models[..., None]


def _stops_on_agreement(tasks: Observations) -> bool:
    """Whether more people were asked where the first one contradicted the models.

    A stop rule does so. The vote then leans to the models, since only dissent gets a second look.
    """
    both = tasks.take(tasks.has_people & tasks.has_models)
    if not len(both):
        return False
    dissent = np.abs(both.first_person - both.models).sum(axis=1)
    products = (dissent - dissent.mean()) * (both.n_people - both.n_people.mean())
    return bool(products.sum() > _STANDARD_ERRORS * np.sqrt((products**2).sum()) + 1e-9)


class _Fit(NamedTuple):
    value: Floats
    influence: Floats
    """(tasks, columns)"""
    squares: Floats
    """(strata, columns): the sums of squared residuals."""
    fitted_variance: Floats


def _regress(
    weight: Floats, stratum: Indices, is_checked: Mask, truth: Floats, hints: Floats
) -> _Fit:
    """Fit a level for each stratum, and one slope for each hint, so that shares add up to 1."""
    share, rows = weight / weight.sum(), np.flatnonzero(is_checked)
    part, weight = stratum[rows], weight[rows] / weight[rows].mean()
    within = weight / sums(part, weight)[part]
    is_member = part == np.arange(stratum.max() + 1)[:, None]
    levels = (is_member * within) @ truth[rows]
    hints = hints - np.tensordot(is_member * within, hints[rows], axes=1)[stratum]
    hints, sampled = (one * (len(rows) >= LEAST_FOR_SLOPE) for one in (hints, hints[rows]))
    ridge = _RIDGE * np.einsum("t,tch,tch->h", share, hints, hints) + 1e-12
    inverse = np.linalg.inv(np.einsum("t,tch,tcg->hg", weight, sampled, sampled) + np.diag(ridge))
    pull = weight[:, None, None] * sampled @ inverse
    fitted = levels[stratum] + hints @ np.einsum("tch,tc->h", pull, truth[rows] - levels[part])
    value = share @ fitted

    # A task draws the fit toward itself, so its error is taken as if it had been left out.
    leverage = np.minimum(within + np.einsum("tch,tch->t", pull, sampled), 0.9)
    residuals = (truth[rows] - fitted[rows]) / (1 - leverage)[:, None]
    influence = share[:, None] * (fitted - value)
    influence[rows] += (sums(stratum, share)[part] * within)[:, None] * residuals
    influence[rows] += np.einsum("tch,tc->th", pull, residuals) @ np.tensordot(share, hints, 1).T
    return _Fit(value, influence, is_member @ residuals**2, share @ (fitted - value) ** 2)


def _padded(squares: Floats, measure: Measure) -> Floats:
    """Allow for errors that a small sample missed. With none seen there may be three.

    >>> _padded(np.array([0.0, 2, 28]), Measure("shares", ["a"])).tolist()
    [3.0, 3.5, 28.2]
    """
    return squares + 3 * measure.slip**2 / (1 + squares / measure.slip**2 / 2)


def _by_prompt(tasks: Observations, influence: Floats) -> tuple[Indices, Floats]:
    """Tasks that share a prompt err together, within a group and across groups."""
    prompts, place = np.unique(tasks.prompt, return_inverse=True)
    if len(prompts) < LEAST_PROMPTS:
        prompts, place = np.unique(tasks.task, return_inverse=True)
    summed = np.zeros((len(prompts), influence.shape[1]))
    np.add.at(summed, place, influence)
    return prompts, summed


def _bounds(
    value: Floats, variance: Floats, checks: Floats, measure: Measure, level: float
) -> tuple[Floats, Floats]:
    """Student's for a mean. For a share Wilson's, at the size of a plain sample as exact."""
    count = checks.sum()
    quantile = stdtrit(max(count - np.count_nonzero(checks), 1), (1 + level) / 2)
    if measure.is_share:
        size = _padded(count * value * (1 - value), measure) / count / variance
        low, high = wilson_interval(value, size, quantile)
    else:
        low, high = (value + side * quantile * np.sqrt(variance) for side in (-1, 1))
    return np.clip(low, measure.lowest, value), np.clip(high, value, measure.highest)
