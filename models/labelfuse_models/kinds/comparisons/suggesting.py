"""Which pairs of items to ask about next."""

import numpy as np
from scipy.special import expit

from labelfuse_models.core.data import Floats, Indices
from labelfuse_models.kinds.comparisons.pairs import Pairs
from labelfuse_models.kinds.comparisons.parameters import LOGISTIC_AS_NORMAL
from labelfuse_models.kinds.comparisons.ranking import INTERVAL_IN_DEVIATIONS, Ranking

RIVALS = 12
"""How many opponents are weighed for each item."""
FEWEST_ITEMS_WEIGHED = 2000


def suggest(
    ranking: Ranking, pairs: Pairs, answers_per_task: Indices, count: int, seed: int
) -> list[tuple[int, int]]:
    """Up to `count` distinct pairs of positions in `ranking.items`, the lower position first.

    Pairs that join unconnected parts come first, and then those whose order is most in doubt.
    `pairs.items` must be `ranking.items`.
    """
    n_items, random = len(ranking.items), np.random.default_rng(seed)
    if n_items < 2 or count < 1:
        return []
    chosen = dict.fromkeys(_bridges(ranking, count, random))
    variance = ((ranking.high - ranking.low) / (2 * INTERVAL_IN_DEVIATIONS)) ** 2
    first, second = _candidates(ranking, variance, count, random)
    doubt = variance[first] + variance[second]
    gap = ranking.score[first] - ranking.score[second]
    chance = expit(gap / np.sqrt(1 + LOGISTIC_AS_NORMAL * doubt))
    worth = doubt * chance * (1 - chance)
    worth /= 1 + _times_asked(pairs, answers_per_task, first * n_items + second)
    best = np.argsort(-worth * random.uniform(0.9, 1, len(worth)), kind="stable")
    waiting = list(zip(first[best].tolist(), second[best].tolist(), strict=True))
    # No item is used a second time until the others have had their turn.
    while waiting and len(chosen) < count:
        used, passed_over = set[int](), []
        for pair in waiting:
            if not used.isdisjoint(pair):
                passed_over.append(pair)
            elif len(chosen) < count:
                chosen[pair] = None
                used.update(pair)
        waiting = passed_over
    return list(chosen)


def _bridges(ranking: Ranking, count: int, random: np.random.Generator) -> list[tuple[int, int]]:
    """Join each part to a larger one, by the items nearest the middle of each."""
    central = np.lexsort((np.abs(ranking.score), ranking.component))
    sizes = np.bincount(ranking.component)
    starts, parts = np.cumsum(sizes) - sizes, np.arange(1, min(len(sizes), count + 1))
    # The items of the larger parts take turns, so that no one of them is in every pair.
    partners = central[np.maximum(parts - 1 - random.integers(2, size=len(parts)), 0)]
    ends = np.sort([partners, central[starts[parts]]], axis=0)
    return list(zip(ends[0].tolist(), ends[1].tolist(), strict=True))


def _candidates(
    ranking: Ranking, variance: Floats, count: int, random: np.random.Generator
) -> tuple[Indices, Indices]:
    """The least known items, each with some rivals from near it in the order."""
    n_items = len(variance)
    if n_items * (n_items - 1) // 2 <= max(RIVALS * count, FEWEST_ITEMS_WEIGHED):
        first, second = np.triu_indices(n_items, 1)
        return first, second
    order = np.lexsort((random.random(n_items), ranking.score))
    least_known = np.argsort(-variance[order] * random.uniform(0.9, 1, n_items))
    places = least_known[: max(4 * count, FEWEST_ITEMS_WEIGHED), None]
    n_rivals = RIVALS * (1 + 4 * count // n_items)
    reach = max(n_rivals, n_items // 10)
    rivals = random.integers(
        np.maximum(places - reach, 0),
        np.minimum(places + reach + 1, n_items),
        (len(places), n_rivals),
    )
    one, other = order[places], order[rivals]
    keys = np.minimum(one, other) * n_items + np.maximum(one, other)
    first, second = np.divmod(np.unique(keys[one != other]), n_items)
    return first, second


def _times_asked(pairs: Pairs, answers_per_task: Indices, keys: Indices) -> Floats:
    """Count the answers to these sorted pairs. A task that awaits its answer counts as one."""
    asked = pairs.first * len(pairs.items) + pairs.second
    at = np.minimum(keys.searchsorted(asked), len(keys) - 1)
    times = np.maximum(answers_per_task, 1) * (keys[at] == asked)
    return np.asarray(np.bincount(at, times, len(keys)), dtype=np.float64)
