"""The arrays that the methods for ratings, tags and comparisons read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.data import Floats, Indices, Lapses, Mask, Picked

Values = NDArray[Any]
"""An entry or a row for each answer. Each kind of question says what it holds."""


class Suggestions(NamedTuple):
    """What each annotator was shown beforehand, with an entry for each answer."""

    is_shown: Mask
    value: Values


@dataclass(frozen=True)
class Answers:
    """Some tasks' current answers, sorted by task and then annotator. A task may have none."""

    annotators: tuple[str, ...]
    """Sorted by name."""
    is_machine: Mask
    """For each of `annotators`."""
    n_tasks: int
    task: Indices
    annotator: Indices
    value: Values
    suggested: Suggestions | None = None
    moment: Floats | None = None
    lapses: Lapses = field(default_factory=dict)
    trust: Mapping[str, float] = field(default_factory=dict)
    """These three are as in `Annotations` and its assumptions."""
    weight: Floats | None = None
    """How much each answer counts, once the workforce has weighed them. None means all 1."""

    def __len__(self) -> int:
        return len(self.task)

    @cached_property
    def per_task(self) -> Indices:
        return np.bincount(self.task, minlength=self.n_tasks)

    @cached_property
    def weights(self) -> Floats:
        return np.ones(len(self)) if self.weight is None else self.weight

    def where(self, keep: Mask | Indices | slice) -> Self:
        """Keep only these answers. Every task keeps its index."""
        return replace(
            self,
            task=self.task[keep],
            annotator=self.annotator[keep],
            value=self.value[keep],
            suggested=self.suggested and Suggestions(*(one[keep] for one in self.suggested)),
            moment=None if self.moment is None else self.moment[keep],
            weight=None if self.weight is None else self.weight[keep],
        )


@dataclass(frozen=True)
class Truths:
    """The gold of some of those tasks, in the order of the tasks."""

    task: Indices
    value: Values
    picked: Indices
    """Each one's `Picked`."""

    def __len__(self) -> int:
        return len(self.task)

    def where(self, keep: Mask | Indices) -> Self:
        return replace(self, task=self.task[keep], value=self.value[keep], picked=self.picked[keep])

    def at_random(self) -> Self:
        return self.where(self.picked == Picked.RANDOM)
