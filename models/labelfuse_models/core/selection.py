"""Which gold is a fair sample of the tasks, and so may calibrate a model or back a claim.

Only gold that says so is. The data cannot show it: the top of a sorted file looks like a random
sample of another project, and a model that learns from it reverses the labels of this one.
"""

from dataclasses import replace

import numpy as np

from labelfuse_models.core.data import Dataset, Mask, Picked
from labelfuse_models.errors import TooLittleData

GOLD_TO_CHECK = 50
"""With less random gold, a crowd that is wrong together could pass for one that is right."""
PLENTY_OF_GOLD = 200
"""From here on SuperLA joins in, if it is installed."""


def gold_needed(gold_tasks: int) -> int:
    """How many more random gold tasks it takes for probabilities to count as checked."""
    return max(GOLD_TO_CHECK - gold_tasks, 0)


def random_gold(dataset: Dataset) -> Mask:
    """The annotated tasks whose gold was drawn at random."""
    return np.asarray(dataset.has_gold & (dataset.picks == Picked.RANDOM))


def with_random_gold(dataset: Dataset) -> Dataset:
    """The dataset as if no other gold had been given."""
    return dataset.hiding_gold(dataset.picks != Picked.RANDOM)


def unstated_gold(dataset: Dataset) -> Mask:
    return np.asarray(dataset.has_gold & (dataset.picks == Picked.UNSTATED))


def without_chosen_gold(dataset: Dataset) -> Dataset:
    """Hide chosen gold, for a plain count of right answers."""
    return dataset.hiding_gold(dataset.picks == Picked.CHOSEN)


def taking_unstated_as_random(dataset: Dataset) -> Dataset:
    """Count unstated gold as random, for a method that was asked for and needs gold."""
    picked = np.where(dataset.picks == Picked.CHOSEN, Picked.CHOSEN, Picked.RANDOM)
    return replace(dataset, picked=picked)


def require_gold(dataset: Dataset, needed: int, purpose: str) -> None:
    present = int(without_chosen_gold(dataset).has_gold.sum())
    if present < needed:
        chosen = int(dataset.has_gold.sum()) - present
        raise TooLittleData.of_gold(purpose, needed=needed, present=present, chosen=chosen)
