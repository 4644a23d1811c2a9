"""A project's annotations in brief, by which a pool tells whether its knowledge applies."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from labelfuse_models.core.data import Annotations, Floats
from labelfuse_models.core.model import Model

WORK, SHARED, AGREEING = range(3)


@dataclass(frozen=True)
class Profile:
    annotators: tuple[str, ...]
    records: Floats
    """For each annotator: their annotations, those on shared tasks, and the agreement on those."""
    labels: Floats
    """By class. Each task counts as one, divided among its votes."""

    @classmethod
    def of(cls, given: Annotations) -> Self:
        """Profile the people alone. A model's name may stand for another prompt elsewhere."""
        people = given.people_and_machines()[0]
        others = people.per_task[people.task] - 1
        vote = people.task * people.n_classes + people.label
        _, same, alike = np.unique(vote, return_inverse=True, return_counts=True)
        columns = (None, others > 0, (alike[same] - 1) / np.maximum(others, 1))
        records = [np.bincount(people.annotator, one, len(people.annotators)) for one in columns]
        labels = np.bincount(people.label, 1 / (others + 1), people.n_classes)
        return cls(people.annotators, np.column_stack(records).astype(float), labels.astype(float))

    @classmethod
    def stored_in(cls, model: Model, classes: Iterable[str] | None = None) -> Self | None:
        """Read a model's profile. It has none if it is not `auto`, outdated, or from before 0.6."""
        is_outdated = classes is not None and set(classes) != set(model.classes)
        if is_outdated or "profile_records" not in model.arrays:
            return None
        arrays = model.arrays
        return cls(model.annotators, arrays["profile_records"], arrays["profile_labels"])

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"profile_records": self.records, "profile_labels": self.labels}
