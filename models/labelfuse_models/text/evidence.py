"""The classifier as one more source of evidence for `auto`."""

from dataclasses import dataclass

import numpy as np

from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.data import Floats, Indices, Mask
from labelfuse_models.kinds.head import Head


@dataclass(frozen=True)
class TextEvidence:
    head: Head
    weight: float
    table: Floats
    """The network's outputs for some tasks, with zeros where it has no say."""

    @cached_property
    def has_prediction(self) -> Mask:
        return np.asarray(self.table.any(axis=1))

    @cached_property
    def predictions(self) -> Floats:
        return self.head.estimates(self.table)

    def join(self, estimates: Floats, per_task: Indices) -> Floats:
        """Add it to `auto`'s estimates. Like an annotator, it counts less as the crowd grows."""
        weight = self.weight * np.sqrt(2 / (np.maximum(per_task, 1) + 1))
        joined = self.head.join(estimates, self.predictions, weight)
        joined = np.where(per_task[:, None] == 0, self.predictions, joined)
        return np.where(self.has_prediction[:, None], joined, estimates)
