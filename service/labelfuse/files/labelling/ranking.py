"""What comparisons come to: a ranking of the items, or each pair's chosen and rejected one.

Without a model, the ranking goes by the plain share of wins.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from labelfuse.errors import listing
from labelfuse.files.options import Note
from labelfuse.files.writing.output import Results
from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import Dataset, Floats
from labelfuse_models.core.metrics import accuracy_interval
from labelfuse_models.core.model import Model
from labelfuse_models.core.probability import decide
from labelfuse_models.kinds import comparisons
from labelfuse_models.kinds.comparisons import FIRST, SECOND, TIE
from labelfuse_models.kinds.comparisons.kind import Comparison, pairs_of


def ranked(kind: Comparison, dataset: Dataset, model: Model | None, note: Note) -> Results:
    """Best first, and by name where scores are equal."""
    answers, pairs = kind.answers(dataset.annotations), pairs_of(dataset.annotations)
    if model:
        found = comparisons.rank(model, answers, pairs, kind.paired_truths(dataset))
        score, low, high = found.score, found.low, found.high
    else:
        score, low, high = _shares_of_wins(answers, pairs)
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
    return Results({"item": items}, {"score": score[order], "low": low[order], "high": high[order]})


def preferences(
    dataset: Dataset, chances: Floats, prompts: Mapping[str, str], note: Note
) -> Results:
    """The probability is that the chosen item is the better one. A tie has none, and no row."""
    pairs = pairs_of(dataset.annotations)
    outcome, is_even = decide(chances)
    kept = np.flatnonzero((outcome != TIE) & ~is_even)
    if ties := len(outcome) - len(kept):
        note(f"left out {ties} tasks in which neither item wins")
    tasks = [dataset.tasks[at] for at in kept.tolist()]
    texts: dict[str, Sequence[str]] = {"task": tasks}
    if prompts:
        texts["prompt"] = [prompts.get(task, "") for task in tasks]
    for name, side in (("chosen", FIRST), ("rejected", SECOND)):
        items = np.where(outcome == side, pairs.first, pairs.second)[kept]
        texts[name] = [pairs.items[at] for at in items.tolist()]
    return Results(texts, {"probability": chances[kept, outcome[kept]]})


def _shares_of_wins(answers: Answers, pairs: comparisons.Pairs) -> tuple[Floats, Floats, Floats]:
    """With Wilson's interval. A tie is half a win."""
    task, outcome, size = answers.task, answers.value[:, 0], len(pairs.items)
    items = np.append(pairs.first[task], pairs.second[task])
    won = (outcome == FIRST) + (outcome == TIE) / 2
    count, wins = (
        np.bincount(items, minlength=size),
        np.bincount(items, np.append(won, 1 - won), size),
    )
    share = np.where(count > 0, wins / np.maximum(count, 1), 0.5)
    bounds = [
        accuracy_interval(one, n) if n else (0, 1)
        for one, n in zip(share.tolist(), count.tolist(), strict=True)
    ]
    low, high = np.array(bounds).reshape(-1, 2).T
    return share, low.clip(0, share), high.clip(share, 1)
