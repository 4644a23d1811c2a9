"""Draws from a lottery, and says what each draw has at stake."""

import math
from typing import NamedTuple

import numpy as np

from labelfuse_models.campaign import bound
from labelfuse_models.campaign.lottery import EVENLY, USUAL_STAKE, Lottery, lacking_exposure
from labelfuse_models.campaign.state import Campaign
from labelfuse_models.core.data import Floats, Indices


class Bet(NamedTuple):
    """The terms of one draw. `Draws` says what most of them mean."""

    chance: float = 1
    """That this draw would hit this task."""
    is_random: bool = False
    """It came by the part of the lottery that is the same for every annotated task."""
    covers_open: bool = True
    level: float = 0
    step: float = 0
    stake: float = 0
    exposure: float = 0


class Round(NamedTuple):
    groups: list[int]
    """For each draw, the free group from which the caller is to take a task uniformly."""
    bets: list[Bet]
    joining: float
    """The chance with which each task that was drawn earlier is to join the random sample.

    Without those, the sample would lack the doubtful tasks that have been corrected already.
    """


def draw(campaign: Campaign, lottery: Lottery, count: int, random: np.random.Generator) -> Round:
    free, rate = campaign.free, lottery.rate
    had = bound.exposures(free, campaign.draws)
    gap = lacking_exposure(campaign, lottery.level, covers_open=lottery.covers_open)
    uniform = min(rate[free.is_labelled], default=0.0)
    left, groups, bets, way, hazard = free.size.copy(), list[int](), list[Bet](), 0.0, 0.0
    while len(groups) < count and (whole := float(left @ rate)) > 0:
        groups.append(group := int(random.choice(len(left), p=left * rate / whole)))
        left[group] -= 1
        chance, step = float(rate[group] / whole), min(lottery.pace / whole, 1 - way)
        way, hazard = way + step, hazard + uniform / whole
        is_random = bool(free.is_labelled[group] and random.random() * rate[group] < uniform)
        stake, exposure = float(gap[group] * step / chance), float(had[group] + gap[group] * way)
        bets.append(
            Bet(chance, is_random, lottery.covers_open, lottery.level, step, stake, exposure)
        )
    return Round(groups, bets, -math.expm1(-hazard))


def bets_of_sample(
    pool: Indices, pool_sizes: Floats, random: np.random.Generator, *, is_of_all: bool
) -> list[Bet]:
    """Give the terms of a stratified sample, whose tasks came from these pools in this order.

    If it is of all labels, each of them gains the exposure of the pool that has the least so far.
    """
    share = np.bincount(pool, minlength=len(pool_sizes)) / pool_sizes
    relative = is_of_all * share.min() / np.maximum(share, 1e-300)
    so_far = np.cumsum(pool[:, None] == np.arange(len(pool_sizes)), axis=0)
    exposure = (so_far * USUAL_STAKE * relative / pool_sizes).min(axis=1)
    columns = (
        1 / (pool_sizes[pool] - so_far[np.arange(len(pool)), pool] + 1),
        random.random(len(pool)) < relative[pool],
        np.diff(exposure, prepend=0) / EVENLY,
        USUAL_STAKE * relative[pool],
        exposure,
    )
    return [
        Bet(chance, is_random, True, EVENLY, *terms)
        for chance, is_random, *terms in zip(*(one.tolist() for one in columns), strict=True)
    ]
