"""Draws the expert's next tasks. One lottery serves checking, calibrating and correcting."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from labelfuse_models.campaign import bound
from labelfuse_models.campaign.error_curve import ErrorCurve
from labelfuse_models.campaign.proof_plan import ALL, HIGHEST_STAKE, Plan, best_pace, plan_proof
from labelfuse_models.campaign.state import Campaign, Groups
from labelfuse_models.core.data import Floats, Indices, Mask
from labelfuse_models.core.stopping import NEEDS_EXPERT
from labelfuse_models.kinds.classes.auto.calibration import GOLD_TO_CHECK

CHECKS, LEAST_CHECKED_SHARE, USUAL_STAKE = 200, 0.01, 0.45
"""With no target accuracy, this many labels are checked, and then this share of further ones."""
CHECKS_WHILE_WORKING = 70
LEAST_ROUND = 5

# The shares of the draws, beside those that the plan has.
UNIFORM_UNTIL_CALIBRATED, UNIFORM_LATER = 0.6, 0.05
FOR_THE_BAR, CHECKS_FOR_THE_BAR = 0.35, 80
CORRECTIONS = 0.15


@dataclass(frozen=True)
class Lottery:
    rate: Floats
    """For each free group, a task's chance of being drawn, up to a common factor."""
    level: float
    covers_open: bool
    pace: float
    """A group's stake is this, times the exposure that it lacks, over its rate."""
    wanted: int
    """How many answers the present aim is expected to take."""


class Drawn(NamedTuple):
    group: int
    chance: float
    is_random: bool
    """It came by the part of the lottery that is the same for every annotated task."""
    step: float
    stake: float
    exposure: float


def lottery_for(campaign: Campaign, curve: ErrorCurve) -> Lottery | None:
    """None once the expert has nothing left to do."""
    free = campaign.free
    if not len(free.size) or bound.is_proved(campaign):
        return None
    covers_open, plan = present_plan(campaign, curve)
    is_disputed = (free.status == NEEDS_EXPERT) & (campaign.target_accuracy is None)
    to_calibrate = min(GOLD_TO_CHECK - campaign.random_gold, free.size @ free.is_labelled)
    wanted = max(round(plan.draws(free.size)) + free.size @ is_disputed, to_calibrate)
    if wanted <= 0 and campaign.target_accuracy is None:
        return None

    bar = min(campaign.rule.bar, campaign.rule.target)
    needs_checks = (campaign.draws.confidence >= bar).sum() < CHECKS_FOR_THE_BAR
    u0, u1, d0 = (
        (UNIFORM_UNTIL_CALIBRATED, UNIFORM_LATER, FOR_THE_BAR)
        if campaign.target_accuracy is None
        else UT
    )
    parts = [
        (u0 if to_calibrate > 0 else u1, free.is_labelled),
        (d0 * needs_checks, free.is_labelled & (free.confidence >= bar)),
        (CORRECTIONS, is_disputed * curve.error(free.confidence)),
    ]
    parts = [(share, weight) for share, weight in parts if free.size @ weight]
    parts.append((max(1 - sum(share for share, _ in parts), UNIFORM_LATER), plan.intensity))
    rate = np.sum([share * weight / (free.size @ weight or 1) for share, weight in parts], axis=0)

    gap = _gaps(campaign, plan.level, covers_open)
    if campaign.target_accuracy is None:
        pace = _pace_at(USUAL_STAKE, rate, gap)
    else:
        paces = _pace_at(HIGHEST_STAKE, rate, gap) * np.linspace(0.05, 1, 20)
        pace = best_pace(plan, free.size, curve.error(free.confidence), rate, gap, paces)
    return Lottery(rate, plan.level, covers_open, pace, max(int(wanted), LEAST_ROUND))


def _pace_at(stake: float, rate: Floats, gap: Floats) -> float:
    """The pace at which no group's stake is higher than this."""
    return stake * float((rate[gap > 0] / gap[gap > 0]).min()) if gap.any() else 0.0


def uniform_lottery(campaign: Campaign) -> Lottery:
    """The same chance for every annotated task, for a caller who asks for a random batch."""
    rate, covers_open = campaign.free.is_labelled * 1.0, not campaign.crowd_is_working
    pace = _pace_at(USUAL_STAKE, rate, _gaps(campaign, EVENLY, covers_open))
    return Lottery(rate, EVENLY, covers_open, pace, 0)


EVENLY = 1e6
"""As a level it is so high that every label gains the same exposure, whatever it had."""


def present_plan(campaign: Campaign, curve: ErrorCurve) -> tuple[bool, Plan]:
    """Plan for the done tasks while the crowd works on the others, and then for all of them.

    A bet on a label that the crowd then changes is lost.
    """
    free = campaign.free
    if campaign.crowd_is_working:
        plan = plan_for(campaign, curve, free.is_done)
        if campaign.target_accuracy is None or plan.draws(free.size) >= 1:
            return False, plan
    return True, plan_for(campaign, curve, free.is_labelled)


def plan_for(campaign: Campaign, curve: ErrorCurve, among: Mask) -> Plan:
    free, target = campaign.free, campaign.target_accuracy
    size, exposure = free.size[among], bound.exposures(free, campaign.draws)[among]
    intensity = np.zeros(len(among))
    if target is None:
        checks = CHECKS_WHILE_WORKING if campaign.crowd_is_working else CHECKS
        level = USUAL_STAKE * min(max(checks / campaign.n_tasks, LEAST_CHECKED_SHARE), 1)
        intensity[among] = np.maximum(level - exposure, 0) / USUAL_STAKE
        return Plan(level, intensity)

    is_whole = (among == free.is_labelled).all()
    intensity[~among] = ALL * is_whole  # tasks that nobody has answered have no label to check
    n_tasks = campaign.n_tasks - free.size[~among].sum() * (not is_whole)
    allowed = bound.allowed_wrong(target, n_tasks) - campaign.unknowable
    if allowed < 0 or not len(size):
        intensity[among] = ALL
        return Plan(0.0, intensity)
    error = curve.error(free.confidence[among])
    to_rule_out = bound.expected_to_rule_out(campaign.draws, curve.error)
    plan = plan_proof(size, error, exposure, allowed=allowed, to_rule_out=to_rule_out)
    # The worst go first, since the plan may yet spare the others.
    intensity[among] = plan.intensity * np.where(
        plan.intensity > ALL / 3, URG(error, plan.intensity), 1
    )
    return plan._replace(intensity=intensity)


def URG(error, intensity):
    is_all = intensity > ALL / 3
    return np.minimum(error / error[is_all].min(initial=1), 4) ** U[0] * U[1]


U = [1, 0.3]
UT = [0.15, 0.0, 0.0]


def draw(
    campaign: Campaign, lottery: Lottery, count: int, random: np.random.Generator
) -> tuple[list[Drawn], float]:
    """Draw groups, from each of which the caller then takes a task uniformly.

    Also give the chance with which each task that was drawn before is to join the random sample.
    Without those, the sample would lack the doubtful tasks that have been corrected already.
    """
    free, rate = campaign.free, lottery.rate
    had = bound.exposures(free, campaign.draws)
    gap = _gaps(campaign, lottery.level, lottery.covers_open)
    uniform = min(rate[free.is_labelled], default=0.0)
    left, drawn, way, hazard = free.size.copy(), list[Drawn](), 0.0, 0.0
    while len(drawn) < count and (whole := float(left @ rate)) > 0:
        group = int(random.choice(len(left), p=left * rate / whole))
        left[group] -= 1
        step = min(lottery.pace / whole, 1 - way)
        way, hazard = way + step, hazard + uniform / whole
        is_random = free.is_labelled[group] and random.random() * rate[group] < uniform
        chance = rate[group] / whole
        bet = (step, gap[group] * step / chance, had[group] + gap[group] * way)
        drawn.append(Drawn(group, float(chance), bool(is_random), *map(float, bet)))
    return drawn, -math.expm1(-hazard)


def _gaps(campaign: Campaign, level: float, covers_open: bool) -> Floats:
    free: Groups = campaign.free
    since: Indices = free.label_since if covers_open else free.done_since
    missing = np.maximum(level - bound.exposures(free, campaign.draws), 0)
    return np.asarray((since <= campaign.round) * missing)
