"""Splits the labelled tasks into strata, and draws a random sample from each.

The model's confidences only steer where the sample goes. Wrong ones cost width, never coverage.
"""

from dataclasses import dataclass

import numpy as np

from labelfuse_models.core.data import Floats, Indices

DOUBT_FLOOR = 0.03
"""Even the surest label is sampled as if it were wrong this often."""
RARITY_POWER = 0.25
"""A class that is 16 times as rare is sampled twice as densely."""
TASKS_PER_POOL = 20
MAX_POOLS = 40


@dataclass(frozen=True)
class Strata:
    """Each stratum holds the tasks of one label within one range of confidence."""

    label: Indices
    size: Indices
    pool: Indices
    """Strata too small for a sample of their own share a pool, which is sampled as one."""
    confidence: Floats
    """The mean of its tasks. It plans a sample's size, and no interval depends on it."""

    def by_pool(self, values: Floats | Indices) -> Floats:
        return np.bincount(self.pool, values).astype(np.float64)


@dataclass(frozen=True)
class Sample:
    strata: Strata
    tasks: Indices
    """Positions in the population, in the order to label them. Any prefix is a fair sample."""
    stratum: Indices
    """Of each sampled task."""


class Population:
    """The tasks in order of label and then confidence, so that a stratum is a run of them."""

    def __init__(self, label: Indices, confidence: Floats, n_classes: int) -> None:
        confidence = np.clip(np.nan_to_num(confidence, nan=0.5), 0, 1)
        key = 2 * label + confidence
        self.order = np.argsort(key, kind="stable")
        self._key, self._label = key[self.order], label[self.order]
        confidence = confidence[self.order]
        class_sizes = np.bincount(label, minlength=n_classes)
        self._class_edges = np.append(0, np.cumsum(class_sizes))
        # Neyman's allocation samples in proportion to the standard deviation of being right.
        doubt = np.clip(1 - confidence + DOUBT_FLOOR, 0, 0.5)
        interest = np.sqrt(doubt * (1 - doubt)) / class_sizes[self._label] ** RARITY_POWER
        self._interest_before = np.append(0, np.cumsum(interest / interest.sum()))
        self._confidence_before = np.append(0, np.cumsum(confidence))

    def plan(self, size: int) -> tuple[Strata, Indices]:
        """The strata for a sample of this size, and how many tasks to draw from each pool."""
        size = min(size, len(self.order))
        n_pools = int(np.clip(size // TASKS_PER_POOL, 1, MAX_POOLS))
        edges = self._edges(n_pools)
        sizes, interest = np.diff(edges), np.diff(self._interest_before[edges])
        confidence = np.diff(self._confidence_before[edges]) / sizes
        pool = _pools(interest * size, sizes, least=max(size / n_pools / 4, 2))
        strata = Strata(self._label[edges[:-1]], sizes, pool, confidence)
        return strata, allocate(size, strata.by_pool(interest), strata.by_pool(sizes))

    def _edges(self, n_pools: int) -> Indices:
        """Cut each class into parts of equal interest. Equal confidences stay together."""
        before = self._interest_before[self._class_edges]
        parts = np.rint(np.diff(before) * n_pools).astype(np.intp).tolist()
        levels = [
            np.linspace(start, end, max(n_parts, 1), endpoint=False)[1:]
            for start, end, n_parts in zip(before[:-1], before[1:], parts, strict=True)
        ]
        cut = np.searchsorted(self._interest_before, np.concatenate([[], *levels]), "right") - 1
        return np.union1d(self._class_edges, np.searchsorted(self._key, self._key[cut]))


def draw(label: Indices, confidence: Floats, *, n_classes: int, size: int, seed: int) -> Sample:
    """Draw `size` tasks, or all if there are fewer. `confidence` is each label's probability.

    >>> sample = draw(np.arange(900) % 3, np.linspace(0.4, 1, 900), n_classes=3, size=60, seed=0)
    >>> len(set(sample.tasks.tolist())), int(sample.strata.size.sum())
    (60, 900)
    """
    population = Population(label, confidence, n_classes)
    strata, counts = population.plan(size)
    random = np.random.default_rng(seed)
    stratum = np.repeat(np.arange(len(strata.size)), strata.size)
    pool = strata.pool[stratum]
    shuffled = np.argsort(2 * pool + random.random(len(pool)), kind="stable")
    pool_sizes = np.bincount(pool)
    of_pool = np.repeat(np.arange(len(counts)), counts)
    turn = np.arange(len(of_pool)) - (np.cumsum(counts) - counts)[of_pool]
    drawn = shuffled[(np.cumsum(pool_sizes) - pool_sizes)[of_pool] + turn]
    # Each pool's tasks are spread evenly through the order, so a prefix has its share of each.
    drawn = drawn[np.argsort((turn + random.random(len(turn))) / counts[of_pool], kind="stable")]
    return Sample(strata, population.order[drawn], stratum[drawn])


def _pools(expected: Floats, sizes: Indices, *, least: float) -> Indices:
    """Join the strata that expect under `least` tasks with those sampled about as densely."""
    pool = np.zeros(len(sizes), dtype=np.intp)
    is_small = expected < least
    pool[~is_small] = np.arange(n_alone := int((~is_small).sum()))
    small = np.flatnonzero(is_small)
    small = small[np.argsort(expected[small] / sizes[small], kind="stable")]
    total = expected[small].sum()
    middles = np.cumsum(expected[small]) - expected[small] / 2
    shared = (middles / total * max(total // (4 * least), 1)).astype(np.intp)
    pool[small] = n_alone + np.unique(shared, return_inverse=True)[1]
    return pool


def allocate(size: int, interest: Floats, room: Floats) -> Indices:
    """Share out `size` tasks by interest. Each pool gets one if it can, and at most its room.

    >>> allocate(10, np.array([8.0, 1.0, 1.0]), np.array([4.0, 50.0, 50.0])).tolist()
    [4, 3, 3]
    """
    size = min(size, int(room.sum()))
    first = np.full(len(room), float(size >= len(room)))
    room, rest = room - first, size - first.sum()
    is_full = room == 0
    shares = room.copy()
    while not is_full.all():
        is_open = ~is_full
        shares[is_open] = (rest - room[is_full].sum()) * interest[is_open] / interest[is_open].sum()
        if (shares <= room).all():
            break
        is_full |= shares > room
        shares = np.minimum(shares, room)
    counts = np.floor(shares)
    counts[np.argsort(counts - shares, kind="stable")[: int(rest - counts.sum())]] += 1
    return np.asarray(first + counts, dtype=np.intp)
