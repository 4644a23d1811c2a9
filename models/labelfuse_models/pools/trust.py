"""How far a project may lean on its pool. Each factor is from 0 to 1, and they multiply.

Equal class names do not make one question, since `yes` and `no` are everywhere. The other projects
therefore count only as far as the project's own annotations look like theirs.
"""

import math

import numpy as np

from labelfuse_models.core.data import Floats
from labelfuse_models.core.profile import AGREEING, SHARED

KNOWN_AT = 5
"""With this many annotations in other projects, an annotator is half known."""
ENOUGH_KNOWN = 0.5

GOLD_TO_TRUST = 20
SHARE_WITHOUT_GOLD = 0.5
LEAST_BORROWED_GOLD, MOST_BORROWED_GOLD = 5, 1_000
OWN_GOLD_DOUBLES_AT = 15

OTHER_QUESTION_AT = 0.25
"""The total variation distance between the shares of the labels."""

AGREEMENT_STRENGTH = 10
SKILL_CARRIED = 0.5
"""Of an annotator's log odds of agreeing, against the crowd's, this much is expected to recur."""
BENEFIT_OF_DOUBT = 3


def for_acquaintance(known: Floats) -> Floats:
    """Give each task's factor, from the mean of `how_known` over its annotations."""
    return np.minimum(known / ENOUGH_KNOWN, 1)


def how_known(work_elsewhere: Floats) -> Floats:
    return work_elsewhere / (work_elsewhere + KNOWN_AT)


def for_evidence(own_work: float, own_gold: int, their_work: float, their_gold: int) -> float:
    """Own gold displaces the others' gold, and own annotations displace their mere agreement.

    A task of own gold is worth more the more there are, since enough of them can show what is
    special about the project.
    """
    by_gold = their_gold / (their_gold + GOLD_TO_TRUST)
    by_agreement = SHARE_WITHOUT_GOLD * their_work / (their_work + own_work)
    theirs = min(their_gold + LEAST_BORROWED_GOLD, MOST_BORROWED_GOLD)
    ours = own_gold * (1 + own_gold / OWN_GOLD_DOUBLES_AT)
    return (by_gold + (1 - by_gold) * by_agreement) * theirs / (theirs + ours)


def for_labels(own: Floats, theirs: Floats) -> float:
    """Whether the classes are about as common here, allowing for the luck of a small project."""
    n_tasks, shares = max(own.sum(), 1), theirs / theirs.sum()
    by_luck = np.sqrt(2 / math.pi * shares * (1 - shares) / n_tasks).sum() / 2
    distance = np.abs(own / n_tasks - shares).sum() / 2
    return math.exp(-(max(distance**2 - by_luck**2, 0) ** 2) / OTHER_QUESTION_AT**4)


def for_skills(own: Floats, theirs: Floats, their_total: Floats) -> float:
    """Whether those who agree with others in other projects do so here. The rows are `records`."""
    shared, agreeing = own[:, SHARED], own[:, AGREEING]
    if not shared.any():
        return 1.0
    usual, usual_there = _agreement(own.sum(axis=0)), _agreement(their_total)
    there = (theirs[:, AGREEING] + AGREEMENT_STRENGTH * usual_there) / (
        theirs[:, SHARED] + AGREEMENT_STRENGTH
    )
    lead = np.log(there / (1 - there))
    lead -= np.average(lead, weights=shared)
    expected = 1 / (1 + (1 - usual) / usual * np.exp(-SKILL_CARRIED * lead))
    log_odds = agreeing @ np.log(expected / usual)
    log_odds += (shared - agreeing) @ np.log((1 - expected) / (1 - usual))
    return (1 + math.tanh((log_odds + BENEFIT_OF_DOUBT) / 2)) / 2


def _agreement(total: Floats) -> float:
    return float((total[AGREEING] + 1) / (total[SHARED] + 2))
