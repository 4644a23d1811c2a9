"""Which gold is a fair sample of the tasks, and so may calibrate a model or back a claim.

Only gold that says so is. The data cannot show it: the top of a sorted file looks like a random
sample of another project, and a model that learns from it reverses the labels of this one.
"""

from dataclasses import replace

import numpy as np

from labelfuse_models.data import Dataset, Mask, Picked
from labelfuse_models.errors import TooLittleData


def random_gold(history: Dataset) -> Mask:
    """The annotated tasks whose gold was drawn at random."""
    return history.has_gold & _is(history, Picked.RANDOM)


def with_random_gold(history: Dataset) -> Dataset:
    """The history as if no other gold had been given."""
    return history.hiding_gold(~_is(history, Picked.RANDOM))


def unstated_gold(history: Dataset) -> Mask:
    return history.has_gold & _is(history, Picked.UNSTATED)


def without_chosen_gold(history: Dataset) -> Dataset:
    """For a plain count of right answers, which is true of its tasks however they were picked."""
    return history.hiding_gold(_is(history, Picked.CHOSEN))


def taking_unstated_as_random(history: Dataset) -> Dataset:
    """For a method that a user asked for by name, and that cannot work without gold."""
    picked = np.where(_is(history, Picked.CHOSEN), Picked.CHOSEN, Picked.RANDOM)
    return replace(history, picked=picked)


def require_gold(history: Dataset, needed: int, purpose: str) -> None:
    present = int(without_chosen_gold(history).has_gold.sum())
    if present < needed:
        chosen = int(history.has_gold.sum()) - present
        raise TooLittleData.of_gold(purpose, needed=needed, present=present, chosen=chosen)


def _is(history: Dataset, how: Picked) -> Mask:
    if history.picked is None:
        return np.full(len(history.gold), how == Picked.UNSTATED)
    return np.asarray(history.picked == how)
