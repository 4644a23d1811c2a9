"""Which of two items is better: each task's winner, a ranking, and the pairs to ask next."""

from labelfuse_models.kinds.comparisons.answering import expected_gain, load, share
from labelfuse_models.kinds.comparisons.pairs import FIRST, SECOND, TIE, Pairs
from labelfuse_models.kinds.comparisons.parameters import traits
from labelfuse_models.kinds.comparisons.ranking import Ranking
from labelfuse_models.kinds.comparisons.suggesting import suggest
from labelfuse_models.kinds.comparisons.training import coarsening, fit, rank

__all__ = [
    "FIRST",
    "SECOND",
    "TIE",
    "Pairs",
    "Ranking",
    "coarsening",
    "expected_gain",
    "fit",
    "load",
    "rank",
    "share",
    "suggest",
    "traits",
]
