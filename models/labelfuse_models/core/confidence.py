"""Stated confidence, and the distribution that one annotation stands for."""

from collections.abc import Collection

import numpy as np

from labelfuse_models.core.data import NO_CLASS, Annotations, Floats, tally
from labelfuse_models.core.probability import normalise

LOWEST_RATING_CONFIDENCE = 0.6
CONFIDENCE_WITH_SECOND_CHOICE = 0.7
DEFAULT_CONFIDENCE = 0.7
"""What Wu et al. assume of a label that states none."""
ROUNDING_PER_CLASS, LEAST_ROUNDING, MOST_ROUNDING = 0.005, 0.02, 0.1


def from_ratings(ratings: Floats, scale: tuple[float, float] | None) -> Floats:
    """Map ratings onto 0.6 to 1 in equal steps. With no scale they are confidences already.

    >>> from_ratings(np.array([1.0, 2.0, 5.0]), (1, 5)).round(9).tolist()
    [0.6, 0.7, 1.0]
    """
    if scale is None:
        return ratings
    lowest, highest = scale
    return 1 - (1 - LOWEST_RATING_CONFIDENCE) * (highest - ratings) / (highest - lowest)


def why_no_distribution(probabilities: Collection[float]) -> str | None:
    """Rounding is forgiven.

    >>> why_no_distribution([0.33, 0.33, 0.33]), why_no_distribution([0.7, 0.7])
    (None, 'the probabilities add up to 1.4, and they must add up to 1')
    """
    if outside := [one for one in probabilities if not 0 <= one <= 1]:
        return f"the probability {outside[0]:g} is outside 0 to 1"
    slack = min(max(ROUNDING_PER_CLASS * len(probabilities), LEAST_ROUNDING), MOST_ROUNDING)
    if abs((total := sum(probabilities)) - 1) > slack + 1e-9:
        return f"the probabilities add up to {total:g}, and they must add up to 1"
    return None


def stated_or_implied(annotations: Annotations) -> Floats:
    """A default of 1 would leave nothing for a second choice, so it does not apply beside one."""
    default = annotations.assumptions.default_confidence
    beside_second = default if default < 1 else CONFIDENCE_WITH_SECOND_CHOICE
    implied = np.where(annotations.second_choice == NO_CLASS, default, beside_second)
    return np.where(np.isnan(annotations.confidence), implied, annotations.confidence)


def mean_distribution(annotations: Annotations, belief: Floats) -> Floats:
    """Give each label its `belief`, and the rest to the second choice or else to all others."""
    has_second = annotations.second_choice != NO_CLASS
    doubt = 1 - belief
    spread = np.where(has_second, 0, doubt / max(annotations.n_classes - 1, 1))
    spread_by_label = annotations.votes(spread)
    totals = annotations.votes(belief)
    totals += spread_by_label.sum(axis=1, keepdims=True) - spread_by_label
    totals += tally(
        annotations.task[has_second],
        annotations.second_choice[has_second],
        (annotations.n_tasks, annotations.n_classes),
        doubt[has_second],
    )
    return normalise(totals)
