"""How far each annotation moved a task's answer."""

import numpy as np

from labelfuse_models.core.counts import CountsSource
from labelfuse_models.core.data import Annotations, Floats, Indices
from labelfuse_models.core.model import Predictor


def without_each(
    predictor: Predictor, task: Annotations, counts: CountsSource, entries: Indices
) -> Floats:
    """Answer one task again with each of these annotations left out: (entries, classes)."""
    copies = task.take(np.zeros(len(entries), dtype=np.intp))
    entry = np.tile(np.arange(len(task)), len(entries))
    return predictor(copies.where(entry != entries[copies.task]), counts)
