"""How right a campaign's labels are, and what finishing it will take."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from labelfuse_models.campaign import bound, lottery
from labelfuse_models.campaign.error_curve import LEAST_ANSWERS, ErrorCurve
from labelfuse_models.campaign.state import Campaign
from labelfuse_models.core.data import Floats, Indices
from labelfuse_models.core.metrics import Z_95
from labelfuse_models.core.stopping import NEEDS_ANNOTATIONS, USUAL_MOST, StopRule
from labelfuse_models.spot_checks import Estimate

WELL_UNDER_WAY = 1 / 3
"""Of the exposure that the plan calls for."""
USUAL_STOPPING, STOPPING_STRENGTH = 0.25, 20
"""Until a project shows otherwise, each answer ends its task this often."""


def accuracy(campaign: Campaign, curve: ErrorCurve) -> Estimate | None:
    """Of all labels, gold included. `low` is the proved bound, and the rest is by the curve."""
    groups, n_tasks = campaign.without_gold, campaign.n_tasks
    if not n_tasks:
        return None
    low = max(n_tasks - bound.most_wrong(campaign), 0) / n_tasks
    is_known = not len(groups.size) or low >= (campaign.target_accuracy or 1)
    if not is_known and campaign.draws.is_checked.sum() < LEAST_ANSWERS:
        return None
    wrong, spread = _wrong_among(curve, groups.confidence, groups.size)
    estimate = max(1 - (wrong + campaign.unknowable / 2) / n_tasks, low)
    return Estimate(estimate, low, max(1 - max(wrong - Z_95 * spread, 0) / n_tasks, estimate))


def done_accuracy(campaign: Campaign, curve: ErrorCurve) -> Estimate | None:
    """Of the done tasks without gold, by the curve."""
    groups = campaign.without_gold
    if campaign.draws.is_checked.sum() < LEAST_ANSWERS or not groups.is_done.any():
        return None
    size = groups.size[groups.is_done]
    wrong, spread = _wrong_among(curve, groups.confidence[groups.is_done], size)
    ends = 1 - (wrong + Z_95 * spread * np.array([0, 1, -1])) / size.sum()
    return Estimate(*ends.clip(0, 1).tolist())


def _wrong_among(curve: ErrorCurve, confidence: Floats, size: Indices) -> tuple[float, float]:
    """Give how many of the labels are expected to be wrong, and the standard deviation of that."""
    by_curve, error = curve.errors_among(confidence, size), curve.error(confidence)
    wrong = float(curve.weight @ by_curve)
    variance = curve.weight @ (by_curve - wrong) ** 2 + size @ (error * (1 - error))
    return wrong, float(np.sqrt(variance))


def expert_answers_left(campaign: Campaign, curve: ErrorCurve) -> int:
    """If the crowd is working, its open tasks are taken to end just at the bar."""
    if bound.is_proved(campaign):
        return 0
    free = campaign.free
    if campaign.crowd_is_working:
        is_open = free.status == NEEDS_ANNOTATIONS
        confidence = np.where(is_open, min(campaign.rule.bar, 1), free.confidence)
        since = np.where(is_open, campaign.round + 1, free.label_since)
        free = replace(free, confidence=confidence, label_since=since)
    ahead = lottery.lottery_for(replace(campaign, free=free, crowd_is_working=False), curve)
    return len(campaign.awaited_draw) + (min(ahead.wanted, int(free.size.sum())) if ahead else 0)


def provable_with(answers: int, campaign: Campaign, curve: ErrorCurve) -> float:
    """Give the highest accuracy, in whole per cent, that so many more answers should prove."""

    def is_too_dear(percent: int) -> bool:
        return (
            expert_answers_left(replace(campaign, target_accuracy=percent / 100), curve) > answers
        )

    return bisect_left(range(1, 101), True, key=is_too_dear) / 100


def is_well_under_way(campaign: Campaign) -> bool:
    """Whether a proof has come so far that new labels would cost it more than they could bring."""
    free = campaign.free
    if campaign.target_accuracy is None or not len(campaign.draws):
        return False
    plan = lottery.plan_for(campaign, ErrorCurve.of(campaign.draws), free.is_labelled)
    exposure = bound.exposures(free, campaign.draws)
    return bool(free.size @ exposure > WELL_UNDER_WAY * plan.level * free.size.sum())


def annotations_left(
    rule: StopRule, stopped: Mapping[int, int], still_open: Mapping[int, int]
) -> float:
    """Expect open tasks to go on as others have. Both count tasks by how many answers they have.

    >>> round(annotations_left(StopRule(0.9, most=5), {2: 900}, {0: 100, 1: 10}))
    214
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
