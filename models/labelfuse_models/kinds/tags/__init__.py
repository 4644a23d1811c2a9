"""Tags: each answer is any subset of the classes, as a row of booleans with a column per tag."""

from labelfuse_models.kinds.tags.answering import load, traits
from labelfuse_models.kinds.tags.learning import coarsening, fit
from labelfuse_models.kinds.tags.voting import expected_gain, vote

__all__ = ["coarsening", "expected_gain", "fit", "load", "traits", "vote"]
