"""The tables that comparisons come to: a ranking, or each pair's chosen and rejected item."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array

from labelfuse_models.cells.reader import Note
from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import Floats
from labelfuse_models.core.metrics import wilson_interval
from labelfuse_models.core.probability import decide
from labelfuse_models.errors import listing
from labelfuse_models.kinds.comparisons.pairs import FIRST, SECOND, TIE, Pairs
from labelfuse_models.kinds.protocol import Results


def ranked(pairs: Pairs, score: Floats, low: Floats, high: Floats, note: Note) -> Results:
    """List the items best first, and by name where their scores are equal."""
    from scipy.sparse.csgraph import connected_components  # the API has no use for it

    order = np.argsort(-score, kind="stable")
    items = [pairs.items[at] for at in order.tolist()]
    links = coo_array((np.ones(len(pairs.first)), (pairs.first, pairs.second)), (len(items),) * 2)
    n_parts, part = connected_components(links, directed=False)
    if n_parts > 1:
        best = [items[at][:40] for at in sorted(np.unique(part[order], return_index=True)[1])]
        note(
            f"the ranking has {n_parts} parts that are not connected by any comparison, so scores "
            f"only compare within a part; they are led by {listing(best)}"
        )
    return {"item": items, "score": score[order], "low": low[order], "high": high[order]}


def preferences(tasks: Sequence[str], pairs: Pairs, chances: Floats, note: Note) -> Results:
    """The probability is that the chosen item is the better one. A tie has none, and no row."""
    outcome, is_even = decide(chances)
    kept = np.flatnonzero((outcome != TIE) & ~is_even)
    if ties := len(outcome) - len(kept):
        note(f"left out {ties} tasks in which neither item wins")
    table: Results = {"task": [tasks[at] for at in kept.tolist()]}
    for name, side in (("chosen", FIRST), ("rejected", SECOND)):
        items = np.where(outcome == side, pairs.first, pairs.second)[kept]
        table[name] = [pairs.items[at] for at in items.tolist()]
    return table | {"probability": chances[kept, outcome[kept]]}


def shares_of_wins(answers: Answers, pairs: Pairs) -> tuple[Floats, Floats, Floats]:
    """Give each item's share of wins, with Wilson's interval. A tie is half a win."""
    task, outcome, size = answers.task, answers.value[:, 0], len(pairs.items)
    items = np.append(pairs.first[task], pairs.second[task])
    won = (outcome == FIRST) + (outcome == TIE) / 2
    count, wins = (
        np.bincount(items, minlength=size),
        np.bincount(items, np.append(won, 1 - won), size),
    )
    share = np.where(count > 0, wins / np.maximum(count, 1), 0.5)
    low, high = np.where(count > 0, wilson_interval(share, np.maximum(count, 1)), [[0], [1]])
    return share, low.clip(0, share), high.clip(share, 1)
