"""A class's share or a mean rating, with an interval.

A bias that the labels share does not average out, however many there are. So the models' estimate
is corrected on the tasks that people answered too, and the result on random gold
(prediction-powered inference; Angelopoulos et al., 2023).
"""

from collections.abc import Callable

import numpy as np

from labelfuse_models.core.data import Annotations, Dataset, Floats
from labelfuse_models.kinds.protocol import Estimates, QuestionKind
from labelfuse_models.reports.findings import Rate

STANDARD_ERRORS = 1.6449
"""For a 90% interval."""
UNCHECKED_TASKS = 10
"""Unchecked, any number of tasks tell as much of a rate as this many independent ones would."""


def estimate_rates(
    kind: QuestionKind, dataset: Dataset, answer: Callable[[Annotations], Estimates]
) -> list[Rate]:
    """Estimate them over the annotated tasks. `dataset` has only random gold."""
    names, given = kind.rate_names(), dataset.annotations
    if not names or not (is_answered := given.per_task > 0).any():
        return []
    people, machines = given.people_and_machines()
    mean, variance = kind.moments(answer(people))
    unknown = np.zeros(len(names))
    if (by_models_alone := is_answered & (people.per_task == 0)).any():
        theirs, their_variance = kind.moments(answer(machines))
        both, spread = people.per_task * machines.per_task > 0, theirs[by_models_alone].var(axis=0)
        spread += their_variance[by_models_alone].mean(axis=0)
        bias, unknown = _bias(mean[both] - theirs[both], spread / UNCHECKED_TASKS)
        mean[by_models_alone] = theirs[by_models_alone] + bias
        variance[by_models_alone] = their_variance[by_models_alone]
        unknown *= (by_models_alone.sum() / is_answered.sum()) ** 2
    unknown += variance[is_answered].mean(axis=0) / UNCHECKED_TASKS
    gold = kind.truths(dataset.hiding_gold(~is_answered))
    tasks, truths = gold.task, kind.moments(kind.certain_of(gold.value))[0]
    bias, unknown = _bias(truths - mean[tasks], unknown)
    # The tasks with gold are known, so only the others carry the bias.
    rest = 1 - len(tasks) / is_answered.sum()
    mean += bias
    mean[tasks] = truths
    value, margin = mean[is_answered].mean(axis=0), STANDARD_ERRORS * rest * np.sqrt(unknown)
    columns = np.clip(
        [value, value - margin, value + margin], *(kind.question.scale or (0, 1))
    ).tolist()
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
