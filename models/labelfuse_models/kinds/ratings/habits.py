"""Pools annotators' offsets and uses of the scale, so that a few ratings cannot mislead."""

from typing import NamedTuple

import numpy as np

from labelfuse_models.core.data import Floats

OFFSET_SHARE, USE_VARIANCE = 0.15, 0.2**2
"""How much annotators differ until the crowd shows it. The first is a share of the usual noise."""
PRIOR_ANNOTATORS = 8.0


class NormalEquations(NamedTuple):
    """The sums for each annotator's weighted regression of rating on quality."""

    weight: Floats
    quality: Floats
    quality_squared: Floats
    rating: Floats
    product: Floats


class Variety(NamedTuple):
    """How much annotators differ, around an offset of 0 and a use of the scale of 1."""

    offset_variance: float
    use_variance: float


class Habits(NamedTuple):
    """Each annotator's posterior means and variances."""

    offset: Floats
    scale_use: Floats
    offset_doubt: Floats
    use_doubt: Floats


def usual_variety(noise: float) -> Variety:
    return Variety(OFFSET_SHARE * noise, USE_VARIANCE)


def pool(seen: NormalEquations, variety: Variety) -> Habits:
    offset_precision = seen.weight + 1 / variety.offset_variance
    use_precision = seen.quality_squared + 1 / variety.use_variance
    product = seen.product + 1 / variety.use_variance
    determinant = offset_precision * use_precision - seen.quality**2
    return Habits(
        offset=(use_precision * seen.rating - seen.quality * product) / determinant,
        scale_use=(offset_precision * product - seen.quality * seen.rating) / determinant,
        offset_doubt=use_precision / determinant,
        use_doubt=offset_precision / determinant,
    )


def variety_of(habits: Habits, assumed: Variety, noise: float) -> Variety:
    """MacKay's update of the prior under which `habits` were pooled."""
    usual = usual_variety(noise)
    return Variety(
        _variance(habits.offset, habits.offset_doubt / assumed.offset_variance, usual[0]),
        _variance(habits.scale_use - 1, habits.use_doubt / assumed.use_variance, usual[1]),
    )


def _variance(effect: Floats, unknown_share: Floats, usual: float) -> float:
    known = np.sum(1 - unknown_share)
    return float((effect @ effect + PRIOR_ANNOTATORS * usual) / (known + PRIOR_ANNOTATORS))
