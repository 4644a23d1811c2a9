"""The report's class shares or mean rating, by the summary's estimator."""

from collections.abc import Callable

import numpy as np

from labelfuse_models.core.data import Annotations, Dataset
from labelfuse_models.kinds.protocol import Estimates, QuestionKind
from labelfuse_models.reports.findings import Rate
from labelfuse_models.summary.collecting import Collector
from labelfuse_models.summary.estimator import estimate

LEVEL, STANDARD_ERRORS = 0.9, 1.6449
UNCHECKED_TASKS = 10
"""A crowd's bias is taken to be as large as its error over this many independent tasks."""


def estimate_rates(
    kind: QuestionKind, dataset: Dataset, answer: Callable[[Annotations], Estimates]
) -> list[Rate]:
    """A rate is the true one, so without gold it also allows for a bias that the people share."""
    if not (names := kind.rate_names()) or not len(dataset.annotations):
        return []
    collected = Collector(kind, lambda people: kind.moments(answer(people))[0])
    collected.add(dataset)
    (tasks,), measure = collected.subjects().values(), collected.measure
    found = estimate(tasks, measure, level=LEVEL)
    value, low, high = found.interval
    if found.basis == "people":
        people = dataset.annotations.people_and_machines()[0]
        variance = kind.moments(answer(people))[1][people.per_task > 0].mean(axis=0)
        bias = STANDARD_ERRORS * np.sqrt(variance / UNCHECKED_TASKS)
        low, high = value - np.hypot(value - low, bias), value + np.hypot(high - value, bias)
    columns = np.clip([value, low, high], measure.lowest, measure.highest).tolist()
    return [Rate(name, one, (a, b)) for name, one, a, b in zip(names, *columns, strict=True)]
