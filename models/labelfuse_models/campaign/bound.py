"""The most labels that can be wrong, at 95% confidence, however often the bound is looked at.

Think of a gambler who starts with 1 and bets on each draw that the drawn label is right. A wrong
one costs the share `stake` of their wealth. To make the bet fair, every draw also multiplies their
wealth by exp(chance * stake) for each wrong label that it could have hit. A label's *exposure* is
the sum of those exponents while it has stood. By Ville's inequality the wealth ever reaches 20 with
a chance of at most 5%. So we may rule out any set of wrong labels that would have taken it there.

Nothing here relies on the model. It only steers the chances and the stakes, before each draw.
"""

import math
from collections.abc import Callable

import numpy as np

from labelfuse_models.campaign.state import NEVER, Campaign, Draws, Groups, Verdict
from labelfuse_models.core.data import Floats, Indices

RISK = 0.05


def exposures(groups: Groups, draws: Draws, upto: int | None = None) -> Floats:
    """Give the exposure of each group's labels after the first so many draws."""
    since, cohort = np.unique(groups.label_since * (NEVER + 1) + groups.done_since, False, True)
    label_since, done_since = np.divmod(since, NEVER + 1)
    exposure, rounds = np.zeros(len(since)), draws.round[:upto]
    starts = np.flatnonzero(np.diff(rounds, prepend=NEVER))
    steps = np.add.reduceat(draws.step[:upto], starts) if len(starts) else np.empty(0)
    for first, step in zip(starts.tolist(), steps, strict=True):
        is_covered = (label_since if draws.covers_open[first] else done_since) <= rounds[first]
        exposure += is_covered * np.maximum(draws.level[first] - exposure, 0) * min(step, 1)
    return np.asarray(exposure[cohort])


def exposure_to_rule_out(draws: Draws, upto: int | None = None) -> float:
    """Wrong labels that are still to be found are ruled out if they have this much together."""
    verdict, lost = draws.verdict[:upto], -np.log1p(-draws.stake[:upto])
    is_known = (verdict == Verdict.WRONG) | (verdict == Verdict.CANNOT_TELL)
    losses = lost[verdict != Verdict.RIGHT].sum() - draws.exposure[:upto][is_known].sum()
    return max(float(losses) - math.log(RISK), 0.0)


def expected_to_rule_out(draws: Draws, error: Callable[[Floats], Floats]) -> float:
    """For planning: the awaited answers are taken at their expected loss, not their worst."""
    is_awaited = (draws.verdict == Verdict.AWAITED) & (draws.stake > 0)
    spared = (1 - error(draws.confidence[is_awaited])) @ -np.log1p(-draws.stake[is_awaited])
    return exposure_to_rule_out(draws) - float(spared)


def most_wrong(campaign: Campaign) -> int:
    """A draw that awaits its answer counts as wrong, or else the draws end before it."""
    draws = campaign.draws
    ends = {len(draws), *np.flatnonzero(draws.verdict == Verdict.AWAITED)[:1].tolist()}
    return min(_most_wrong_after(campaign, end) for end in ends)


def _most_wrong_after(campaign: Campaign, upto: int) -> int:
    groups = campaign.without_gold
    exposure = exposures(groups, campaign.draws, upto)
    exposure[len(campaign.free.size) :][campaign.awaited_draw < upto] = 0
    allowance = exposure_to_rule_out(campaign.draws, upto)
    return campaign.unknowable + _most_within(allowance, exposure, groups.size)


def _most_within(allowance: float, exposure: Floats, size: Indices) -> int:
    """The worst case puts the errors where they were least likely to be seen.

    >>> _most_within(3.0, np.array([0.4, 0.0, 0.1]), np.array([100, 7, 10]))
    22
    """
    order = np.argsort(exposure, kind="stable")
    exposure, size = exposure[order], size[order]
    left = allowance - (np.cumsum(exposure * size) - exposure * size)
    fitting = np.divide(left, exposure, out=np.full(len(size), np.inf), where=exposure > 0)
    return int(np.clip(np.floor(fitting + 1e-9), 0, size).sum())


def allowed_wrong(target: float, n_tasks: int) -> int:
    return math.floor((1 - target) * n_tasks + 1e-9)


def is_proved(campaign: Campaign) -> bool:
    target, n_tasks = campaign.target_accuracy, campaign.n_tasks
    return bool(target and n_tasks and most_wrong(campaign) <= allowed_wrong(target, n_tasks))
