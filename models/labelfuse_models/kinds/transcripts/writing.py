"""Turns the chosen words into a text that reads as a person wrote it."""

import numpy as np

from labelfuse_models.core.data import Floats, Indices, Mask, sums
from labelfuse_models.kinds.structured.ballot import Ballot, Hearing, Learned
from labelfuse_models.kinds.transcripts.words import Word, distance

LEAST_AGREEMENT = 0.48
"""Answers are merged if, on average, so many of the others share each of their words."""


def learn(ballot: Ballot) -> Learned:
    """A project of translations is unlike throughout, and a hard recording only by itself."""
    agreeing, words = _agreement(ballot)
    return {"agreement": np.array(agreeing.sum() / words.sum())} if words.any() else {}


def whole_where_unlike(hearing: Hearing, is_chosen: Mask, is_displaced: Mask) -> tuple[Mask, Mask]:
    """Where a merged text would be nobody's sentence, take the answer most like the others."""
    if not (is_unlike := _are_unlike(hearing)).any():
        return is_chosen, is_displaced
    ballot, answers = hearing.ballot, hearing.ballot.answers
    is_best = np.zeros(len(answers), dtype=np.bool_)
    for task in np.flatnonzero(is_unlike).tolist():
        rows = slice(*answers.task.searchsorted([task, task + 1]))
        texts, merit = answers.value[rows], hearing.merit[rows]
        apart = np.array([[distance(one, other) for other in texts] for one in texts])
        is_best[rows.start + (apart @ merit).round(9).argmin()] = True
    is_theirs = sums(ballot.candidate, is_best[ballot.answer] & ballot.is_for, len(ballot)) > 0
    is_chosen, group = np.where(is_unlike[ballot.task], is_theirs, is_chosen), ballot.rivals.group
    return is_chosen, (sums(group, is_chosen) > 0)[group] & ~is_chosen


def as_written(hearing: Hearing, candidates: Indices, is_chosen: Mask) -> list[Word]:
    """Take the spelling that most of a word's writers gave.

    Where they are split, one answer's style is followed throughout, so that a full stop and the
    capital after it come from the same hand. A label that is one whole answer is all in its style.
    """
    ballot, marks = hearing.ballot, hearing.ballot.marks
    is_in = np.zeros(len(ballot), dtype=np.bool_)
    is_in[candidates[is_chosen]] = True
    backing = ballot.is_for & is_in[ballot.candidate]
    spelling = np.array([hash(one[1]) for one in marks], np.int64)[ballot.mark]
    _, alike, uses = np.unique(
        (spelling << 1 | ballot.is_for) + 2 * ballot.candidate,
        return_inverse=True,
        return_counts=True,
    )
    share = uses[alike] / sums(ballot.candidate, ballot.is_for)[ballot.candidate]
    size = len(ballot.answers)
    typical, shared = (sums(ballot.answer, one, size) for one in (share * backing, backing))
    is_whole = (shared == sums(ballot.mark_answer, None, size)) & (
        shared == sums(ballot.task, is_in, ballot.answers.n_tasks)[ballot.answers.task]
    )
    is_unlike = _are_unlike(hearing)[ballot.answers.task[ballot.answer]]
    leads = np.where(is_unlike, is_whole[ballot.answer], share > 0.5)
    keys = (ballot.mark, -typical[ballot.answer].round(9), ~leads, ~ballot.is_for, ballot.candidate)
    best = np.lexsort(keys)[ballot.candidate.searchsorted(candidates)]
    return [marks[one] for one in ballot.mark[best].tolist()]


def _are_unlike(hearing: Hearing) -> Mask:
    agreeing, words = _agreement(hearing.ballot)
    own = np.where(words > 0, agreeing / np.maximum(words, 1), -1)  # a lone answer stays whole
    return np.asarray(
        (own + hearing.learned.get("agreement", own) < 2 * LEAST_AGREEMENT)
        & (hearing.ballot.answers.per_task > 0)
    )


def _agreement(ballot: Ballot) -> tuple[Floats, Floats]:
    """For each task, how many pairs of answers share a word, and how many could have."""
    backers = sums(ballot.candidate, ballot.is_for, len(ballot))
    others, n_tasks = ballot.answers.per_task[ballot.task] - 1, ballot.answers.n_tasks
    return (
        sums(ballot.task, backers * (backers - 1), n_tasks),
        sums(ballot.task, backers * others, n_tasks),
    )
