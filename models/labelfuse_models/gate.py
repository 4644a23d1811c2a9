"""Reasons to keep a newly trained model from going live that held-out gold alone cannot give."""

import numpy as np

from labelfuse_models import picking
from labelfuse_models.counts import counts_in
from labelfuse_models.data import NO_CLASS, Dataset, Floats, Indices
from labelfuse_models.metrics import accuracy_interval, credit, log_losses
from labelfuse_models.model import Predictor
from labelfuse_models.probability import decide, normalise
from labelfuse_models.workforce import Workforce

LEAST_TASKS = 20
"""No comparison decides anything on fewer."""
MOST_TASKS, MOST_CELLS = 20_000, 2_000_000
MOST_OVERTURNED = 0.15
MOST_OVERTURNED_WITH_GOLD = 0.45
CLEAR_MAJORITY = 0.75
LEAST_LOG_LOSS_GAIN = 0.01
LEAST_ERROR_SHARE = 0.01


def why_overturning(
    candidate: Predictor, live: Predictor | None, history: Dataset, workforce: Workforce
) -> str | None:
    """Object to a candidate that changes many labels on which the live model and the vote agree.

    It may change as many as gold shows to be wrong, up to a limit, since a wrong `picked` is the
    likeliest cause of more. Copies and guesses, as its `workforce` has them, do not sway the vote.
    A first model is meant to improve on the vote, so it is held only to the clear majorities.
    """
    given, counts = history.annotations, counts_in(history)

    def agreed(tasks: Indices) -> tuple[Indices, Indices]:
        most = min(MOST_TASKS, MOST_CELLS // given.n_classes)
        asked = given.take(tasks := np.random.default_rng(0).permutation(tasks)[:most])
        vote, is_tie = decide(
            shares := normalise(asked.votes(workforce.weights(asked, asked.label)))
        )
        if live is None:
            is_agreed = shares.max(axis=1) >= CLEAR_MAJORITY
        else:
            is_agreed = (decide(live(asked, counts))[0] == vote) & ~is_tie
        return tasks[is_agreed], vote[is_agreed]

    tasks, labels = agreed(np.flatnonzero((history.gold == NO_CLASS) & (given.per_task > 0)))
    if len(tasks) < LEAST_TASKS:
        return None
    changed = int((decide(candidate(given.take(tasks), counts))[0] != labels).sum())
    at_least = accuracy_interval(changed / len(tasks), len(tasks))[0]
    if at_least <= MOST_OVERTURNED:
        return None

    checked, said = agreed(np.flatnonzero(picking.random_gold(history)))
    if len(checked) >= LEAST_TASKS:
        wrong = float((history.gold[checked] != said).mean())
        if at_least <= min(accuracy_interval(wrong, len(checked))[1], MOST_OVERTURNED_WITH_GOLD):
            return None
    return overturning(changed, len(tasks), "the live model and the vote" if live else None)


def overturning(changed: int, tasks: int, agreeing: str | None) -> str:
    return (
        f"it overturns {changed:,} of {tasks:,} labels ({changed / tasks:.0%}) on which "
        f"{agreeing or 'nearly all annotators'} agree, and no fair sample of gold backs so large "
        "a change"
    )


def is_clearly_smaller(errors: Floats, others: Floats) -> bool:
    """Whether these errors of some tasks are smaller by both a hundredth and a standard error."""
    gain = others - errors
    return bool(gain.mean() > max(gain.std() / len(gain) ** 0.5, LEAST_ERROR_SHARE * others.mean()))


def why_constant(
    opinions: Floats, truth: Indices, class_prior: Floats, *, tasks: str
) -> str | None:
    """Object to a classifier that does no better than one that never reads the text."""
    constant = np.broadcast_to(class_prior, opinions.shape)
    right, by_constant = credit(opinions, truth), credit(constant, truth)
    gains = (
        (log_losses(constant, truth) - log_losses(opinions, truth), 1, LEAST_LOG_LOSS_GAIN),
        (right - by_constant, 2, 0),
    )
    for gain, standard_errors, least in gains:
        if gain.mean() > max(standard_errors * gain.std() / np.sqrt(len(gain)), least):
            return None
    return (
        f"on {len(truth)} {tasks} it is no better than a constant answer: its accuracy is "
        f"{right.mean():.3f}, against {by_constant.mean():.3f} for the most common class"
    )
