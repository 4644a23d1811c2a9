"""How right a campaign's labels are, and what finishing it will take."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from labelfuse_models.campaign import bound, drawing
from labelfuse_models.campaign.error_curve import ErrorCurve
from labelfuse_models.campaign.state import Campaign
from labelfuse_models.core.data import Floats, Indices
from labelfuse_models.core.stopping import USUAL_MOST, StopRule
from labelfuse_models.spot_checks import Estimate
from labelfuse_models.spot_checks.intervals import Z

LEAST_ANSWERS = 10
"""With fewer, an estimate would only repeat what the model says of itself."""
WELL_UNDER_WAY = 1 / 3
USUAL_STOPPING, STOPPING_STRENGTH = 0.25, 20
"""Until a project shows otherwise, each answer ends its task this often."""


def accuracy(campaign: Campaign, curve: ErrorCurve) -> Estimate | None:
    """Of all labels, gold included. `low` is the proved bound, and the rest is by the curve."""
    groups, n_tasks = campaign.without_gold, campaign.n_tasks
    if not n_tasks:
        return None
    low = 1 - bound.most_wrong(campaign) / n_tasks
    is_known = not len(groups.size) or low >= (campaign.target_accuracy or 1)
    if not is_known and campaign.draws.is_checked.sum() < LEAST_ANSWERS:
        return None
    wrong, spread = _wrong_among(curve, groups.confidence, groups.size)
    estimate = max(1 - (wrong + campaign.unknowable / 2) / n_tasks, low)
    return Estimate(estimate, low, max(1 - max(wrong - Z * spread, 0) / n_tasks, estimate))


def done_accuracy(campaign: Campaign, curve: ErrorCurve) -> Estimate | None:
    """Of the done tasks without gold, by the curve."""
    groups = campaign.without_gold
    if campaign.draws.is_checked.sum() < LEAST_ANSWERS or not groups.is_done.any():
        return None
    size = groups.size[groups.is_done]
    wrong, spread = _wrong_among(curve, groups.confidence[groups.is_done], size)
    ends = 1 - (wrong + Z * spread * np.array([0, 1, -1])) / size.sum()
    return Estimate(*ends.clip(0, 1).tolist())


def _wrong_among(curve: ErrorCurve, confidence: Floats, size: Indices) -> tuple[float, float]:
    """Give how many of the labels are expected to be wrong, and the standard deviation of that."""
    by_curve, error = curve.errors_among(confidence, size), curve.error(confidence)
    wrong = float(curve.weight @ by_curve)
    variance = curve.weight @ (by_curve - wrong) ** 2 + size @ (error * (1 - error))
    return wrong, float(np.sqrt(variance))


def expert_answers_left(campaign: Campaign, curve: ErrorCurve) -> int:
    """If the crowd added nothing more."""
    if bound.is_proved(campaign):
        return 0
    lottery = drawing.lottery_for(replace(campaign, crowd_is_working=False), curve)
    free = int(campaign.free.size.sum())
    return len(campaign.awaited_draw) + (min(lottery.wanted, free) if lottery else 0)


def is_well_under_way(campaign: Campaign) -> bool:
    """Whether a proof has come so far that new labels would cost it more than they could bring."""
    free = campaign.free
    if campaign.target_accuracy is None or not len(campaign.draws):
        return False
    if bound.is_proved(campaign):
        return True
    plan = drawing.plan_for(campaign, ErrorCurve.of(campaign.draws), free.is_labelled)
    exposure = bound.exposures(free, campaign.draws)
    return bool(free.size @ exposure > WELL_UNDER_WAY * plan.level * free.size.sum())


def annotations_left(
    rule: StopRule, stopped: Mapping[int, int], still_open: Mapping[int, int]
) -> float:
    """Expect open tasks to go on as others have. Both count tasks by how many answers they have.

    >>> round(annotations_left(StopRule(0.9, most=5), {2: 900}, {0: 100, 1: 10}))
    221
    """
    most = rule.most or USUAL_MOST
    ended, waiting = (
        np.bincount(np.minimum(list(one), most).astype(np.intp), list(one.values()), most + 1)
        for one in (stopped, still_open)
    )
    reached = np.cumsum((ended + waiting)[::-1])[::-1]
    stopping = (ended + STOPPING_STRENGTH * USUAL_STOPPING) / (reached + STOPPING_STRENGTH)
    stopping[: rule.least], stopping[most] = 0, 1
    further = np.ones(most + 1)
    for count in reversed(range(most)):
        further[count] += (1 - stopping[count + 1]) * further[count + 1]
    return float(waiting @ further)
