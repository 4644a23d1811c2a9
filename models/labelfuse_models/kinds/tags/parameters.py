"""What a model of tags holds. A *tick* is one tag in one answer.

An annotator ticks an absent tag with chance 1 - exp(-slip), and a present one with chance
1 - exp(-slip - notice), where

    notice = attention[annotator] * visibility[tag]
    slip = eagerness[annotator] * lure[tag] + carelessness[annotator]
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from labelfuse_models.core.data import Floats

USUAL_VISIBILITY = 1.2
"""A recall of 0.7."""
USUAL_LURE, USUAL_CARELESSNESS = 0.25, 0.02
"""As shares of the rate at which the crowd ticks."""
USUAL_PREVALENCE = 0.15


class Annotators(NamedTuple):
    """An entry for each annotator."""

    attention: Floats
    eagerness: Floats
    carelessness: Floats
    vote_weight: Floats
    """Their weight in the vote, which is 1 unless their ticks say little about the truth."""
    shift: Floats
    """What gold adds to the log odds of every tag of a task that they answer."""
    tick_shift: Floats
    """What gold adds to the log odds of a tag that they tick."""


class Tags(NamedTuple):
    """An entry for each tag."""

    visibility: Floats
    lure: Floats
    prior: Floats
    """The log odds that the tag is present."""
    vote_weight: Floats
    """The vote's share of the log odds, where somebody ticked the tag."""
    shift: Floats
    """What gold adds to its log odds where nobody ticked it."""
    tick_shift: Floats
    """What gold adds where somebody did."""


class Crowd(NamedTuple):
    lean: float = 0.0
    """From 0 to 1: how clearly the crowd misses more tags than it invents."""
    slope: float = 1.0
    """What gold multiplies the log odds by where nobody ticked the tag."""
    tick_slope: float = 1.0
    """What gold multiplies them by where somebody did."""
    share_slope: float = 0.0
    """What gold adds for the share of the votes beyond a half, where somebody did."""


def usual_annotators(size: int, tick_rate: float = USUAL_PREVALENCE) -> Annotators:
    usual = (1.0, 1.0, USUAL_CARELESSNESS * tick_rate, 1.0, 0.0, 0.0)
    return Annotators(*(np.full(size, one) for one in usual))


def usual_tags(size: int, tick_rate: float = USUAL_PREVALENCE) -> Tags:
    """Tags about which nothing is known, so that the vote decides them."""
    usual = (USUAL_VISIBILITY, USUAL_LURE * tick_rate, logit(tick_rate), 1.0, 0.0, 0.0)
    return Tags(*(np.full(size, one) for one in usual))
