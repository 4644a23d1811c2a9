"""Moves the confidence at which a task is done, so that done tasks keep the target together."""

import numpy as np

from labelfuse_models.campaign.error_curve import ErrorCurve
from labelfuse_models.campaign.state import Campaign
from labelfuse_models.core.stopping import NEEDS_ANNOTATIONS, OUT_OF_REACH, with_odds_times

LEAST_CHECKS = 20
ODDS_STEPS = (0.55, 0.75, 1, 1.4, 2, 3, 4.5, 7, 11)
"""The bars that there are, as multiples of the target's odds."""
HIGHEST_BAR, JUST_ABOVE = 0.992, 1.2
# How sure it must be that done tasks reach the target. The gaps keep noise from moving the bar.
TO_STAY, TO_SETTLE, TO_COME_DOWN, TO_GO_UNDER_TARGET = 0.4, 0.6, 0.7, 0.975


def next_bar(campaign: Campaign, curve: ErrorCurve) -> float:
    target, bar, groups = campaign.rule.target, campaign.rule.bar, campaign.without_gold
    if campaign.draws.is_checked.sum() < LEAST_CHECKS:
        return target

    def chance_at(level: float, coming: float) -> float:
        """`coming` tasks will yet be done, each just above the bar."""
        is_done = (groups.confidence >= level) | (groups.is_done & (level == bar))
        confidence = np.append(groups.confidence[is_done], with_odds_times(level, JUST_ABOVE))
        return curve.chance_of_reaching(target, confidence, np.append(groups.size[is_done], coming))

    levels = [float(with_odds_times(target, step)) for step in ODDS_STEPS]
    levels = [one for one in levels if one <= max(HIGHEST_BAR, target)]
    for level in (one for one in levels if one < bar):
        is_open = (groups.status == NEEDS_ANNOTATIONS) & (groups.confidence < level)
        needed = TO_COME_DOWN if level >= target else TO_GO_UNDER_TARGET
        if chance_at(level, 1 + groups.size @ is_open * (level < target)) >= needed:
            return level
    if bar == OUT_OF_REACH or chance_at(bar, 1) >= TO_STAY:
        return bar
    higher = {one: chance_at(one, 1) for one in levels if one > bar}
    if enough := [one for one, chance in higher.items() if chance >= TO_SETTLE]:
        return enough[0]
    return levels[-1] if higher.get(levels[-1], 0) >= TO_STAY else OUT_OF_REACH
