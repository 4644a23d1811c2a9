"""A class's share or a mean rating, with an interval.

A bias that the labels share does not average out, however many there are. So the models' estimate
is corrected on the tasks that people answered too, and the result on random gold
(prediction-powered inference; Angelopoulos et al., 2023).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from labelfuse_models.core.data import Annotations, Floats, Indices

STANDARD_ERRORS = 1.6449
"""For a 90% interval."""
UNCHECKED_TASKS = 10
"""Unchecked, any number of tasks tell as much of a rate as this many independent ones would."""

Estimator = Callable[[Annotations], tuple[Floats, Floats]]
"""Gives an estimate and the variance of each task's truth, each as (tasks, rates)."""


@dataclass(frozen=True)
class Rate:
    name: str
    """A class or a tag, whose share of the tasks this is, or `mean` for ratings."""
    value: float
    interval: tuple[float, float]


def estimate_rates(
    names: Sequence[str],
    given: Annotations,
    estimator: Estimator,
    gold: tuple[Indices, Floats],
    bounds: tuple[float, float] = (0, 1),
) -> list[Rate]:
    """Estimate rates over the annotated tasks. `gold` has the random gold and its tasks."""
    if not (is_answered := given.per_task > 0).any():
        return []
    people, machines = given.people_and_machines()
    mean, variance = estimator(people)
    unknown = np.zeros(len(names))
    if (by_models_alone := is_answered & (people.per_task == 0)).any():
        theirs, their_variance = estimator(machines)
        both, spread = people.per_task * machines.per_task > 0, theirs[by_models_alone].var(axis=0)
        spread += their_variance[by_models_alone].mean(axis=0)
        bias, unknown = _bias(mean[both] - theirs[both], spread / UNCHECKED_TASKS)
        mean[by_models_alone] = theirs[by_models_alone] + bias
        variance[by_models_alone] = their_variance[by_models_alone]
        unknown *= (by_models_alone.sum() / is_answered.sum()) ** 2
    unknown += variance[is_answered].mean(axis=0) / UNCHECKED_TASKS
    tasks, truths = gold
    bias, unknown = _bias(truths - mean[tasks], unknown)
    # The tasks with gold are known, so only the others carry the bias.
    rest = 1 - len(tasks) / is_answered.sum()
    mean += bias
    mean[tasks] = truths
    value, margin = mean[is_answered].mean(axis=0), STANDARD_ERRORS * rest * np.sqrt(unknown)
    columns = np.clip([value, value - margin, value + margin], *bounds).tolist()
    return [
        Rate(name, one, (low, high)) for name, one, low, high in zip(names, *columns, strict=True)
    ]


def _bias(errors: Floats, prior_variance: Floats) -> tuple[Floats, Floats]:
    """The posterior mean and variance of an estimate's bias, from its errors on some tasks."""
    # A few tasks may show no error at all, above all to a model that was trained on them.
    noise = (errors**2).sum(axis=0) / max(len(errors), 1)
    noise = np.maximum(noise, 2 * UNCHECKED_TASKS * prior_variance)
    gain = prior_variance / np.maximum(len(errors) * prior_variance + noise, 1e-300)
    return gain * errors.sum(axis=0), gain * noise
