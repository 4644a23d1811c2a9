"""Reasons to keep a newly trained model from going live that held-out gold alone cannot give."""

import numpy as np

from labelfuse_models.core import selection
from labelfuse_models.core.answers import Values
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import NO_CLASS, Dataset, Mask
from labelfuse_models.core.metrics import accuracy_interval
from labelfuse_models.core.model import Predictor
from labelfuse_models.core.significance import LEAST_TASKS
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.workforce import Workforce

MOST_TASKS, MOST_CELLS = 20_000, 2_000_000
MOST_OVERTURNED = 0.15
LEAST_GOLD_TO_OVERTURN = 10


def why_overturning(
    kind: QuestionKind,
    candidate: Predictor,
    live: Predictor | None,
    dataset: Dataset,
    workforce: Workforce,
) -> str | None:
    """Object to a candidate that changes many labels on which the live model and the vote agree.

    The vote is the kind's baseline. Random gold that the candidate fits better lets it change as
    many labels as that gold shows to be wrong. A first model is meant to improve on the vote, so it
    is held only to the clear cases.
    """
    given, counts = dataset.annotations, counts_in(dataset)
    rival = live or kind.untrained("auto") or candidate
    most = min(MOST_TASKS, MOST_CELLS // max(len(kind.question.classes), 1))

    def sample(among: Mask) -> Dataset:
        return dataset.take(np.random.default_rng(0).permutation(np.flatnonzero(among))[:most])

    def agreed(tasks: Dataset) -> tuple[Dataset, Values]:
        plain, is_tie = kind.best(baseline := kind.baseline(tasks.annotations, workforce))
        theirs = kind.best(rival(tasks.annotations, counts))[0]
        is_agreed = kind.is_right(theirs, plain) & ~is_tie
        if live is None:
            is_agreed &= kind.is_clear(tasks.annotations, baseline)
        return tasks.take(np.flatnonzero(is_agreed)), theirs[is_agreed]

    if (is_open := (dataset.gold == NO_CLASS) & (given.per_task > 0)).sum() < LEAST_TASKS:
        return None
    tasks, labels = agreed(sample(is_open))
    if (size := len(labels)) < LEAST_TASKS:
        return None
    changed = int(
        (~kind.is_right(kind.best(candidate(tasks.annotations, counts))[0], labels)).sum()
    )
    if (at_least := accuracy_interval(changed / size, size)[0]) <= MOST_OVERTURNED:
        return None
    if len((fair := sample(selection.random_gold(dataset))).tasks) >= LEAST_GOLD_TO_OVERTURN:
        checked, said = agreed(fair)
        wrong = ~kind.is_right(said, kind.truths(checked).value)
        at_most = accuracy_interval(wrong.mean(), len(wrong))[1] if len(wrong) else 1
        new, old = (kind.marks(fair, one(fair.annotations, counts)) for one in (candidate, rival))
        if at_least <= min(at_most, kind.most_overturned) and new.loss.mean() < old.loss.mean():
            return None
    agreeing = "the live model and the vote" if live else "nearly all annotators"
    return (
        f"it overturns {changed:,} of {size:,} labels ({changed / size:.0%}) on which "
        f"{agreeing} agree, and no fair sample of gold backs so large a change"
    )
