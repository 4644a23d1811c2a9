"""Remembers recent estimates, since a task is read far more often than it changes.

One is found by a digest of all that it was worked out from, so it can never be stale.
"""

import hashlib
import threading
from collections.abc import Callable, Hashable
from itertools import pairwise

import numpy as np
import orjson
from cachetools import LRUCache
from numpy.typing import NDArray

from labelfuse_models.core.data import Annotations, Floats, Indices
from labelfuse_models.kinds.structured.estimate import Estimate, objects

MOST_PARTS = 200_000
"""In the whole process, for all projects. They take about 50 MB."""
_OVERHEAD = 3

_recent = LRUCache[Hashable, Estimate](
    MOST_PARTS, lambda one: _OVERHEAD + min(len(one.label) + len(one.others), MOST_PARTS // 2)
)
_lock = threading.Lock()


def recalled(
    model: Hashable,
    given: Annotations,
    weights: Floats,
    work_out: Callable[[Indices], NDArray[np.object_]],
) -> NDArray[np.object_]:
    """`work_out` gives the estimates of some tasks, and `model` stands for how it does that."""
    names = map(given.annotators.__getitem__, given.annotator.tolist())
    labels = map(given.classes.__getitem__, given.label.tolist())
    answers = list(zip(names, labels, weights.tolist(), strict=True))
    texts = [None] * given.n_tasks if given.texts is None else given.texts
    edges = pairwise([*given.starts.tolist(), len(given)])
    keys = [
        (model, hashlib.sha256(orjson.dumps((text, answers[start:end]))).digest())
        for text, (start, end) in zip(texts, edges, strict=True)
    ]
    with _lock:
        found = objects(map(_recent.get, keys))
    if new := [at for at, one in enumerate(found) if one is None]:
        found[new] = work_out(np.array(new))
        with _lock:
            _recent.update((keys[at], found[at]) for at in new)
    return found
