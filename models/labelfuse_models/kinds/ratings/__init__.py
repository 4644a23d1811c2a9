"""Ratings on a scale, in steps or continuous. A task's row is (estimate, spread of its error)."""

from labelfuse_models.kinds.ratings.answering import load, mean, traits
from labelfuse_models.kinds.ratings.learning import coarsening, fit
from labelfuse_models.kinds.ratings.scale import Scale
from labelfuse_models.kinds.ratings.uncertainty import chance_of, expected_gain, interval

__all__ = [
    "Scale",
    "chance_of",
    "coarsening",
    "expected_gain",
    "fit",
    "interval",
    "load",
    "mean",
    "traits",
]
