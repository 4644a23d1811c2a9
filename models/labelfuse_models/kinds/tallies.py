"""Annotators' running statistics, for kinds whose answers either match or do not."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from labelfuse_models.core.counts import FIELDS, Counts
from labelfuse_models.core.data import Floats, Indices, look_up, positions
from labelfuse_models.kinds.stored import StoredLabel


def count_matches(
    tasks: Sequence[Mapping[str, StoredLabel]],
    gold: Sequence[StoredLabel | None],
    names: Sequence[str],
    comparable: Callable[[Sequence[Any]], Floats],
    distance: float,
) -> Counts:
    """Count into one column. Two labels match if `comparable` puts them within `distance`."""
    sizes = np.array([len(one) for one in tasks], dtype=np.intp)
    task = np.repeat(np.arange(len(tasks)), sizes)
    known = {number: one for number, one in enumerate(gold) if one is not None}
    numbers = comparable([*chain.from_iterable(one.values() for one in tasks), *known.values()])
    value, truth = numbers[: len(task)], np.full(len(tasks), np.nan)
    truth[list(known)] = numbers[len(task) :]

    columns = {
        "given": None,
        "on_gold": ~np.isnan(truth[task]),
        "right_on_gold": np.abs(value - truth[task]) <= distance,
        "pairs": sizes[task] - 1,
        "agreeing_pairs": others_near(task, value, distance),
    }
    who = look_up(list(chain.from_iterable(tasks)), positions(names), missing=len(names))
    table = np.zeros((len(names), 1, len(FIELDS)), dtype=np.int64)
    for field, weights in columns.items():
        table[:, 0, FIELDS.index(field)] = np.bincount(who, weights, len(names) + 1)[:-1]
    return table


def others_near(task: Indices, value: Floats, distance: float) -> Floats:
    """For each answer, count the others on its task whose value is within `distance`."""
    # Complex numbers sort by their real part first, which keeps each task's answers together.
    ordered = np.sort(task + 1j * value)
    above = ordered.searchsorted(task + 1j * (value + distance), "right")
    return np.asarray(above - ordered.searchsorted(task + 1j * (value - distance)) - 1.0)


def numbered(keys: Sequence[Any]) -> Floats:
    """Give equal keys the same number."""
    numbers = dict[Any, int]()
    return np.array([numbers.setdefault(one, len(numbers)) for one in keys], dtype=np.float64)
