"""Each task's chance of coming next. One lottery serves checking, calibrating and correcting."""

from dataclasses import dataclass

import numpy as np

from labelfuse_models.campaign import bound
from labelfuse_models.campaign.error_curve import LEAST_ANSWERS, ErrorCurve
from labelfuse_models.campaign.proof_plan import ALL, HIGHEST_STAKE, Plan, best_pace, plan_proof
from labelfuse_models.campaign.state import Campaign
from labelfuse_models.core.data import Floats, Mask
from labelfuse_models.core.selection import GOLD_TO_CHECK
from labelfuse_models.core.stopping import NEEDS_EXPERT

CHECKS, CHECKS_WHILE_WORKING, LEAST_CHECKED_SHARE = 200, 70, 0.01
"""How many of a project's labels are checked where there is no target accuracy."""
USUAL_STAKE = 0.45
EVENLY = 1e6
"""As a level it is so high that every label gains the same exposure, whatever it had."""
LEAST_ROUND, USUAL_ROUND = 5, 20

# The shares of the draws that do not follow the plan.
TO_CALIBRATE, TO_CALIBRATE_IN_A_PROOF, TO_STAY_CALIBRATED = 0.6, 0.15, 0.05
FOR_THE_BAR, CHECKS_FOR_THE_BAR = 0.35, 80
TO_CORRECT = 0.15
LAST_RESORT = 1e-6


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

    @property
    def largest_round(self) -> int:
        """The plan should hear some answers before the last are asked for."""
        return max(min(self.wanted, USUAL_ROUND), self.wanted // 2, LEAST_ROUND)


def lottery_for(campaign: Campaign, curve: ErrorCurve) -> Lottery | None:
    """None once the expert has nothing left to do."""
    free, draws, target = campaign.free, campaign.draws, campaign.target_accuracy
    if not len(free.size) or bound.is_proved(campaign):
        return None
    # A bet on a label that the crowd then changes is lost, so the done tasks come first.
    plan = plan_for(campaign, curve, free.is_done) if campaign.crowd_is_working else None
    if covers_open := plan is None or (target is not None and plan.draws(free.size) < 1):
        plan = plan_for(campaign, curve, free.is_labelled)
    assert plan is not None
    is_proving = target is not None and covers_open

    is_disputed = (free.status == NEEDS_EXPERT) & (not is_proving)
    to_calibrate = min(GOLD_TO_CHECK - campaign.random_gold, int(free.size @ free.is_labelled))
    to_estimate = LEAST_ANSWERS - int((~np.isnan(draws.confidence)).sum())
    wanted = round(plan.draws(free.size)) + int(free.size @ is_disputed)
    if (wanted := int(max(wanted, to_calibrate, to_estimate, is_proving))) < 1:
        return None

    bar = min(campaign.rule.bar, campaign.rule.target)
    lacks_checks = not is_proving and (draws.confidence >= bar).sum() < CHECKS_FOR_THE_BAR
    uniform = (TO_CALIBRATE, TO_STAY_CALIBRATED), (TO_CALIBRATE_IN_A_PROOF, 0)
    parts = [
        (uniform[is_proving][to_calibrate <= 0], free.is_labelled),
        (FOR_THE_BAR * lacks_checks, free.is_labelled & (free.confidence >= bar)),
        (TO_CORRECT, is_disputed * curve.error(free.confidence)),
        (LAST_RESORT, np.ones(len(free.size))),
    ]
    parts = [(share, weight) for share, weight in parts if free.size @ weight]
    parts.append((max(1 - sum(share for share, _ in parts), TO_STAY_CALIBRATED), plan.intensity))
    rate = np.sum([share * weight / (free.size @ weight or 1) for share, weight in parts], axis=0)

    gap = lacking_exposure(campaign, plan.level, covers_open=covers_open)
    if target is None:
        pace = _pace_at(USUAL_STAKE, rate, gap)
    else:
        paces = _pace_at(HIGHEST_STAKE, rate, gap) * np.linspace(0.05, 1, 20)
        pace = best_pace(plan, free.size, curve.error(free.confidence), rate, gap, paces)
    return Lottery(rate, plan.level, covers_open, pace, wanted)


def uniform_lottery(campaign: Campaign) -> Lottery:
    """Give every annotated task the same chance, for a caller who asks for a random batch."""
    rate, covers_open = campaign.free.is_labelled.astype(np.float64), not campaign.crowd_is_working
    gap = lacking_exposure(campaign, EVENLY, covers_open=covers_open)
    return Lottery(rate, EVENLY, covers_open, _pace_at(USUAL_STAKE, rate, gap), 0)


def plan_for(campaign: Campaign, curve: ErrorCurve, among: Mask) -> Plan:
    """Plan for these free groups as if the other labelled ones did not exist."""
    free, target = campaign.free, campaign.target_accuracy
    size, exposure = free.size[among], bound.exposures(free, campaign.draws)[among]
    intensity = np.zeros(len(among))
    if target is None:
        checks = CHECKS_WHILE_WORKING if campaign.crowd_is_working else CHECKS
        level = USUAL_STAKE * min(max(checks / campaign.n_tasks, LEAST_CHECKED_SHARE), 1)
        intensity[among] = np.maximum(level - exposure, 0) / USUAL_STAKE
        return Plan(level, intensity)

    # A task that nobody has answered has no label to check, and is the crowd's while it works.
    intensity[~free.is_labelled] = 0 if campaign.crowd_is_working else ALL
    n_tasks = campaign.n_tasks - int(free.size @ (~among & (intensity == 0)))
    allowed = bound.allowed_wrong(target, n_tasks) - campaign.unknowable
    if allowed < 0 or not len(size):
        intensity[among] = ALL
        return Plan(0.0, intensity)
    error = curve.error(free.confidence[among])
    to_rule_out = bound.expected_to_rule_out(campaign.draws, curve.error)
    plan = plan_proof(size, error, exposure, allowed=allowed, to_rule_out=to_rule_out)
    intensity[among] = plan.intensity
    return plan._replace(intensity=intensity)


def lacking_exposure(campaign: Campaign, level: float, *, covers_open: bool) -> Floats:
    """For each free group. It is 0 for those that the round does not bet on."""
    free = campaign.free
    since = free.label_since if covers_open else free.done_since
    missing = np.maximum(level - bound.exposures(free, campaign.draws), 0)
    return np.asarray((since <= campaign.round) * missing)


def _pace_at(stake: float, rate: Floats, gap: Floats) -> float:
    """Give the pace at which no group's stake is higher than this."""
    return stake * float((rate[gap > 0] / gap[gap > 0]).min()) if gap.any() else 0.0
