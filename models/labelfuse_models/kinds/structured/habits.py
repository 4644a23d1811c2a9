"""How each annotator misses, alters and invents parts, and what that says of a candidate.

The story: a true part is easy or hard. Each annotator misses it at their rate for such parts of
its class, or else marks it in one of the kind's shapes and names a class. They also invent parts,
at their own rate for each that is usually marked. Every rate is drawn towards the crowd's, and the
crowd's towards the kind's.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from labelfuse_models.core.data import Floats, Indices, sum_rows, sums
from labelfuse_models.kinds.structured.ballot import Ballot

MOST_KINS = 12
"""The commonest classes each have habits of their own, and the rest share one *kin*."""
CROWD_PRIOR, OWN_PRIOR = 30.0, 5.0
"""How many parts the kind's rates are worth to a crowd, and the crowd's to an annotator."""
RIGHT_CLASS = 0.85
LEAST_RATE = 1e-4


@dataclass(frozen=True)
class Story:
    """What a kind assumes of a crowd that it has not seen."""

    misses: tuple[float, float]
    """Of easy parts and of hard ones."""
    hard: float
    invention: float
    shapes: tuple[float, ...]
    rarities: tuple[float, ...]
    """For each shape, the log of how much likelier a slip gives that very mark than invention."""
    prior: float
    """The log odds of a candidate before anyone is heard."""
    damping: float
    """People err together, so n answers weigh n to the power of 1 minus this."""
    parts_per_task: float


class Habits(NamedTuple):
    """The first four go by annotator, with a last row for a stranger."""

    misses: Floats
    """(annotators, kins, easy or hard)"""
    inventions: Floats
    """(annotators, kins)"""
    shapes: Floats
    naming: Floats
    """(annotators, true kin, 1 + named kin), where column 0 is the true class itself."""
    prevalence: Floats
    """(kins, easy or hard), summing to 1."""
    parts_per_task: Floats

    @classmethod
    def usual(cls, story: Story, sizes: Floats) -> Self:
        """`sizes` says how many classes each kin has."""
        kins, shares = len(sizes), sizes / sizes.sum()
        wrong = (sizes - np.eye(kins)) * (1 - RIGHT_CLASS) / max(sizes.sum() - 1, 1)
        naming = np.column_stack([1 - wrong.sum(axis=1), wrong])
        return cls(
            np.tile(story.misses, (1, kins, 1)),
            story.invention * shares[None],
            np.array([story.shapes]),
            naming[None],
            np.outer(shares, [1 - story.hard, story.hard]),
            np.array(story.parts_per_task),
        )

    @property
    def recall(self) -> Floats:
        return np.asarray(1 - (self.misses * self.prevalence).sum(axis=(1, 2)))

    @property
    def right_class(self) -> Floats:
        return np.asarray(self.naming[:, :, 0] @ self.prevalence.sum(axis=1))

    @property
    def merit(self) -> Floats:
        """About the F1 of their answers."""
        right = self.recall * self.right_class * self.shapes[:, 0]
        return np.asarray(2 * right / (1 + self.recall + self.inventions.sum(axis=1)))


class Cast(NamedTuple):
    """A ballot, with its annotators and classes as the habits number them."""

    ballot: Ballot
    who: Indices
    """Each answer's row."""
    kin: Indices
    """Each candidate's."""
    mark_kin: Indices
    naming: Indices
    """Each vote's column."""
    sizes: Floats

    @classmethod
    def of(cls, ballot: Ballot, rows: Indices, kin_of: Indices, kins: int) -> Self:
        mark_kin, sizes = kin_of[ballot.mark_class], np.maximum(sums(kin_of, None, kins), 1)
        differs = ballot.mark_class[ballot.mark] != ballot.class_[ballot.candidate]
        naming = differs * (1 + mark_kin[ballot.mark])
        who = rows[ballot.answers.annotator]
        return cls(ballot, who, kin_of[ballot.class_], mark_kin, naming, sizes)


class Evidence(NamedTuple):
    log_odds: Floats
    """Of each candidate, against there being nothing in its place."""
    hardness: Floats
    """The chance that it is a hard one, if it is true."""
    unseen: Floats
    """For each task, the chance that everyone misses a true part."""


def weigh(cast: Cast, habits: Habits, story: Story) -> Evidence:
    ballot, answers = cast.ballot, cast.ballot.answers
    weight = answers.weights * np.maximum(ballot.heard, 1)[answers.task] ** -story.damping
    silences = np.log(habits.misses[cast.who]) * weight[:, None, None]
    shape = (answers.n_tasks, *habits.prevalence.shape)
    flat = silences.reshape(len(answers), habits.prevalence.size)
    silence = sum_rows(answers.task, flat, answers.n_tasks).reshape(shape)
    silence += np.log(habits.prevalence)

    # A vote takes the place of its author's silence, and explains a mark that was else invented.
    who, kin, named = (
        cast.who[ballot.answer],
        cast.kin[ballot.candidate],
        cast.mark_kin[ballot.mark],
    )
    slip = habits.shapes[who, ballot.shape] * habits.naming[who, kin, cast.naming]
    invented = habits.inventions[who, named] / np.where(cast.naming, 1, cast.sizes[named])
    gain = np.log(slip / invented) + np.take(story.rarities, ballot.shape)
    misses, weight = habits.misses[who, kin], weight[ballot.answer]
    gains = (gain[:, None] + np.log(1 / misses - 1)) * weight[:, None]
    easy, hard = (sum_rows(ballot.candidate, gains, len(ballot)) + silence[ballot.task, cast.kin]).T
    either = np.logaddexp(easy, hard)
    log_odds = either + story.prior - np.log(cast.sizes[cast.kin])
    return Evidence(log_odds, np.exp(hard - either), np.exp(silence).sum(axis=(1, 2)))


def fit(cast: Cast, chances: Floats, hardness: Floats, counts: Floats, usual: Habits) -> Habits:
    """The M step of EM. `counts` says how much each answer teaches."""
    ballot, answers, kins = cast.ballot, cast.ballot.answers, len(cast.sizes)
    people = len(answers.annotators) + 1
    true = chances[:, None] * np.column_stack([1 - hardness, hardness])
    present = _table((answers.n_tasks, kins), (ballot.task, cast.kin), true)
    met = _table((people,), (cast.who,), present[answers.task] * counts[:, None, None])
    who, kin = cast.who[ballot.answer], cast.kin[ballot.candidate]
    votes = true[ballot.candidate] * counts[ballot.answer, None]
    missed = np.maximum(met - _table((people, kins), (who, kin), votes), 0)
    seen = votes.sum(axis=1)
    shapes = _table((people, usual.shapes.shape[1]), (who, ballot.shape), seen)
    naming = _table((people, kins, kins + 1), (who, kin, cast.naming), seen)
    explained = np.minimum(sums(ballot.mark, chances[ballot.candidate], len(ballot.marks)), 1)
    invented = (1 - explained) * counts[ballot.mark_answer]
    inventions = _table((people, kins), (cast.who[ballot.mark_answer], cast.mark_kin), invented)

    everyone = met.sum(axis=0)
    # By the task's marks, since by its true parts each doubt would raise the rate and breed more.
    marks = sums(answers.task[ballot.mark_answer], None, answers.n_tasks)
    per_answer = marks / np.maximum(answers.per_task, 1)
    openings = sums(cast.who, (1 + per_answer[answers.task]) * counts, people)
    return Habits(
        np.minimum(_by_class(missed, met, usual.misses), 1 - LEAST_RATE),
        _shrunk(inventions, openings[:, None], usual.inventions),
        _shrunk(shapes, shapes.sum(axis=1, keepdims=True), usual.shapes),
        _shrunk(naming, naming.sum(axis=2, keepdims=True), usual.naming),
        (everyone + CROWD_PRIOR * usual.prevalence) / (everyone.sum() + CROWD_PRIOR),
        (everyone.sum() + CROWD_PRIOR * usual.parts_per_task) / (counts.sum() + CROWD_PRIOR),
    )


def _crowd(events: Floats, trials: Floats, usual: Floats) -> Floats:
    return np.asarray(
        (events.sum(axis=0) + CROWD_PRIOR * usual) / (trials.sum(axis=0) + CROWD_PRIOR)
    )


def _shrunk(events: Floats, trials: Floats, usual: Floats, *, is_crowd: bool = False) -> Floats:
    prior = usual if is_crowd else _crowd(events, trials, usual)
    return np.maximum((events + OWN_PRIOR * prior) / (trials + OWN_PRIOR), LEAST_RATE)


def _by_class(missed: Floats, met: Floats, usual: Floats) -> Floats:
    """Someone who misses much of one class is expected to miss much of the others."""
    crowd = _crowd(missed, met, usual)
    own, expected = (one.sum(axis=1, keepdims=True) for one in (missed, met * crowd))
    total, base = met.sum(axis=1, keepdims=True), OWN_PRIOR * crowd.mean(axis=1, keepdims=True)
    ratio = (own + base) / (expected + base)
    ratio *= (total - expected + OWN_PRIOR - base) / (total - own + OWN_PRIOR - base)
    prior = crowd * ratio / (1 - crowd + crowd * ratio)
    return _shrunk(missed, met, prior, is_crowd=True)


def _table(shape: tuple[int, ...], places: tuple[Indices, ...], values: Floats) -> Floats:
    """Add up values, or arrays of them, in the cells of a table."""
    cell, size = np.ravel_multi_index(places, shape), int(np.prod(shape))
    columns = values.reshape(len(values), int(np.prod(values.shape[1:]))).T
    return np.column_stack([sums(cell, one, size) for one in columns]).reshape(
        *shape, *values.shape[1:]
    )
