"""The report's class shares or mean rating, which are those of a summary with one group."""

from labelfuse_models.core.data import Dataset
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.reports.findings import Rate
from labelfuse_models.summary.collecting import Collector
from labelfuse_models.summary.estimator import estimate

LEVEL = 0.9
"""As for the report's other intervals."""


def estimate_rates(kind: QuestionKind, dataset: Dataset) -> list[Rate]:
    if not (names := kind.rate_names()):
        return []
    (collected := Collector(kind)).add(dataset)
    return [
        Rate(name, value, (low, high), found.basis)
        for tasks in collected.subjects().values()
        for found in [estimate(tasks, collected.measure, level=LEVEL)]
        for name, value, low, high in zip(
            names, *(one.tolist() for one in found.interval), strict=True
        )
    ]
