"""What a check says of ratings, tags and parts, beyond how many are right.

`stratum` has an entry for each answered task, as have the other arrays.
"""

from dataclasses import astuple

import numpy as np
from scipy.special import expit, logit, stdtrit

from labelfuse_models.core.data import Floats, Indices, Mask, tally
from labelfuse_models.spot_checks.findings import POISSON_SCALE, UNDEFINED, Estimate, as_estimates
from labelfuse_models.spot_checks.intervals import Counts, Parts, count_hits, fraction_of_both
from labelfuse_models.spot_checks.sampling import Strata

LEAST_ANSWERS = 10
"""With fewer, the sample says too little of its own spread."""


def rating_errors(
    strata: Strata, stratum: Indices, error: Floats, *, n_known: int
) -> dict[str, Estimate]:
    """`error` is the label less the truth. `n_known` further labels are gold, and have none."""
    squared = astuple(mean_error(strata, stratum, error**2, n_known))
    total, reach = (it / (strata.size.sum() + n_known) for it in _total(strata, stratum, error))
    return {
        "mae": mean_error(strata, stratum, np.abs(error), n_known),
        "rmse": Estimate(*np.sqrt(squared).tolist()),
        "bias": Estimate(float(total), float(total - reach), float(total + reach)),
    }


def mean_error(strata: Strata, stratum: Indices, sizes: Floats, n_known: int) -> Estimate:
    total, reach = _total(strata, stratum, sizes)
    # On a log scale, because a few large errors make these sums skewed.
    factor = np.exp(reach / total) if total else 1.0
    bounds = np.array([total, total / factor, total * factor]) / (strata.size.sum() + n_known)
    return Estimate(*bounds.tolist())


def micro_f1(strata: Strata, stratum: Indices, counts: Floats, *, known: Indices) -> Estimate:
    """`counts` is (in both or given or true, tasks, classes). `known` is of the gold labels."""
    (common, given, true), certain = counts.sum(axis=2), 2 * int(known.sum())
    return ratio(strata, stratum, 2 * common, given + true, known=(certain, certain))


def by_part(
    strata: Strata, stratum: Indices, counts: Floats, *, known: Indices
) -> tuple[list[Estimate], list[Estimate], list[Estimate]]:
    """Give each class's share of the true parts, and the precision and recall of its parts."""
    common, given, true = counts

    def ratios(hits: Floats, out_of: Floats, known_out_of: Indices) -> list[Estimate]:
        columns = zip(hits.T, out_of.T, zip(known, known_out_of, strict=True), strict=True)
        return [ratio(strata, stratum, above, below, known=sure) for above, below, sure in columns]

    every = np.broadcast_to(true.sum(axis=1, keepdims=True), true.shape)
    shares = ratios(true, every, np.full_like(known, known.sum()))
    return shares, ratios(common, given, known), ratios(common, true, known)


def ratio(
    strata: Strata, stratum: Indices, hits: Floats, out_of: Floats, *, known: tuple[int, int]
) -> Estimate:
    """Estimate one sum's share of another. `known` has what the gold labels add to each."""
    if len(hits) < LEAST_ANSWERS:
        return UNDEFINED
    above, below = np.add([_total(strata, stratum, one)[0] for one in (hits, out_of)], known)
    if not below:
        return UNDEFINED
    score = float(above / below)
    reach = _total(strata, stratum, hits - score * out_of)[1] / below
    if score in (0, 1):  # the sample shows no spread, so the rule of three stands in
        unseen = 3 / max(int(np.count_nonzero(out_of)), 1) * (1 - len(hits) / strata.size.sum())
        return Estimate(score, max(score - unseen, 0), min(score + unseen, 1))
    low, high = expit(logit(score) + np.array([-1, 1]) * reach / (score * (1 - score))).tolist()
    return Estimate(score, low, high)


def by_tag(
    strata: Strata, stratum: Indices, given: Mask, truth: Mask, *, known: Indices, n_known: int
) -> tuple[list[Estimate], list[Estimate], list[Estimate]]:
    """Give each tag's share, precision and recall."""
    if not len(given):
        return ([UNDEFINED] * len(known),) * 3
    size, pool = strata.by_pool(strata.size), strata.pool[stratum]
    seen = np.bincount(pool, minlength=len(size)).astype(np.float64)

    def count(chosen: Mask, *, diluted: bool = True) -> Counts:
        task, tag = np.nonzero(chosen)
        hits = tally(tag, pool[task], (len(known), len(size)))
        # Diluting each pool makes the counts of two kinds of task independent.
        scale = np.where(diluted & (seen > 0), POISSON_SCALE, 1)
        return count_hits(Parts(size * scale, seen * scale, hits), chosen.mean(axis=0)[:, None])

    certain = known.astype(np.float64)
    found = count(given & truth).plus(certain)
    return (
        as_estimates(count(truth, diluted=False).plus(certain), out_of=size.sum() + n_known),
        as_estimates(fraction_of_both(found, count(given & ~truth))),
        as_estimates(fraction_of_both(found, count(truth & ~given))),
    )


def _total(strata: Strata, stratum: Indices, values: Floats) -> tuple[float, float]:
    """Estimate the sum over all tasks, and half the width of its 95% interval."""
    size, pool = strata.by_pool(strata.size), strata.pool[stratum]
    seen, sums = (np.bincount(pool, one, len(size)) for one in (None, values))
    mean = np.where(seen > 0, sums / np.maximum(seen, 1), values.mean())
    squares = np.bincount(pool, (values - mean[pool]) ** 2, len(size))
    # Each pool borrows one answer's worth of the whole sample's spread, in case it saw none.
    variance = (squares + values.var(ddof=1)) / np.maximum(seen, 1)
    error = np.sqrt((size * (size - seen) * variance / np.maximum(seen, 1)).sum())
    freedom = max(len(values) - np.count_nonzero(seen), 1)
    return float(size @ mean), float(stdtrit(freedom, 0.975) * error)
