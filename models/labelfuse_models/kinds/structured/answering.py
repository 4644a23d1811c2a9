"""Answers tasks from their own annotations and a frozen model."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from labelfuse_models.core.answers import Answers
from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.data import Floats, Indices, Mask, look_up, positions, sums
from labelfuse_models.core.model import Model
from labelfuse_models.core.probability import TIE_TOLERANCE
from labelfuse_models.kinds.structured import habits
from labelfuse_models.kinds.structured.ballot import Ballot, Hearing, Learned, within_limits
from labelfuse_models.kinds.structured.calibration import Calibration, part_features, task_features
from labelfuse_models.kinds.structured.estimate import Estimate, objects
from labelfuse_models.kinds.structured.form import Form
from labelfuse_models.kinds.structured.habits import Cast, Habits

WORTH_SHOWING = 0.05
"""A candidate that is left out is kept in the estimate if it is so likely."""
DIGITS = 6
_OWN = "own_"


class Verdict(NamedTuple):
    """The first four go by candidate."""

    chances: Floats
    is_chosen: Mask
    is_displaced: Mask
    is_tie: Mask
    missed: Floats
    """For each task, how many true parts nobody is expected to have marked."""


@dataclass(frozen=True)
class Aggregator:
    form: Form
    annotators: tuple[str, ...]
    kin_of: Indices
    """For each class."""
    habits: Habits
    calibration: Calibration
    learned: Learned

    @classmethod
    def untrained(cls, form: Form, n_classes: int) -> Self:
        kin_of = np.zeros(max(n_classes, 1), np.intp)
        return cls(form, (), kin_of, Habits.usual(form.story, sums(kin_of)), form.calibration, {})

    @classmethod
    def stored_in(cls, model: Model, form: Form, classes: Sequence[str]) -> Self:
        """A class that the model has not met shares the habits of its rarest one."""
        arrays, known = model.arrays, positions(model.classes)
        kins = np.append(arrays["kins"], arrays["kins"].max())
        return cls(
            form,
            model.annotators,
            kins[look_up(classes or [""], known, missing=-1)],
            Habits(*(arrays[name] for name in Habits._fields)),
            Calibration(*(tuple(arrays[name].tolist()) for name in Calibration._fields)),
            {name[len(_OWN) :]: one for name, one in arrays.items() if name.startswith(_OWN)},
        )

    def arrays(self) -> dict[str, NDArray[np.generic]]:
        own = {_OWN + name: one for name, one in self.learned.items()}
        every = {"kins": self.kin_of} | self.habits._asdict() | self.calibration._asdict() | own
        return {name: np.asarray(one) for name, one in every.items()}

    def __call__(self, answers: Answers) -> NDArray[np.object_]:
        merit = self._merit[self._rows(answers)[answers.annotator]] * answers.weights
        hearing, verdict = self.judge(Ballot.of(within_limits(answers, merit), self.form.propose))
        verdict = self.calibrated(hearing.ballot, verdict)
        confidence = task_features(all_right(hearing.ballot, verdict)) @ self.calibration.of_tasks
        return estimates(self.form, hearing, verdict, expit(confidence))

    def cast(self, ballot: Ballot) -> tuple[Cast, Hearing]:
        cast = Cast.of(ballot, self._rows(ballot.answers), self.kin_of, len(self.habits.prevalence))
        merit = self._merit[cast.who] * ballot.answers.weights
        return cast, Hearing(ballot, cast.who, merit, self.learned)

    def judge(self, ballot: Ballot) -> tuple[Hearing, Verdict]:
        cast, hearing = self.cast(ballot)
        log_odds, _, unseen = habits.weigh(cast, self.habits, self.form.story)
        log_odds = log_odds + self.form.lean(ballot)
        chances = ballot.rivals.chances(log_odds)
        is_chosen, is_displaced = self.form.choose(hearing, log_odds, chances)
        # A task with many parts has many to miss, and one that looks empty may still have some.
        found = sums(ballot.task, chances, ballot.answers.n_tasks)
        usual = min(float(self.habits.parts_per_task), 1)
        missed = np.maximum(found, usual) * unseen / np.maximum(1 - unseen, 0.01)
        is_tie = _ties(ballot, chances, is_chosen, is_displaced)
        return hearing, Verdict(chances, is_chosen, is_displaced, is_tie, missed)

    def calibrated(self, ballot: Ballot, verdict: Verdict) -> Verdict:
        chances = expit(part_features(ballot, verdict.chances) @ self.calibration.of_parts)
        # What a chosen part leaves over is all that its rivals can have.
        group, is_chosen = ballot.rivals.group, verdict.is_chosen
        doubt, claimed = (
            sums(group, one)[group] for one in ((1 - chances) * is_chosen, chances * ~is_chosen)
        )
        room = np.minimum(doubt / np.maximum(claimed, TIE_TOLERANCE), 1)
        return verdict._replace(chances=chances * np.where(verdict.is_displaced, room, 1))

    def _rows(self, answers: Answers) -> Indices:
        """It has one more entry, for the gold that training adds."""
        return look_up((*answers.annotators, ""), self._row, missing=-1)

    @cached_property
    def _row(self) -> dict[str, int]:
        return positions(self.annotators)

    @cached_property
    def _merit(self) -> Floats:
        return self.habits.merit


def vote(form: Form, answers: Answers) -> NDArray[np.object_]:
    """A candidate's chance is its share of the answers. It must beat silence and its rivals."""
    ballot = Ballot.of(answers := within_limits(answers, answers.weights), form.propose)
    heard = ballot.heard[ballot.task]
    voting = sums(ballot.candidate, answers.weights[ballot.answer], len(ballot))
    shares = ballot.support / heard
    is_chosen, is_displaced = ballot.rivals.choose(shares, ballot.support > heard - voting)
    is_tie = _ties(ballot, shares, is_chosen, is_displaced)
    is_tie |= ~is_displaced & (ballot.support == heard - voting)
    verdict = Verdict(shares, is_chosen, is_displaced, is_tie, np.zeros(answers.n_tasks))
    hearing = Hearing(ballot, np.full(len(answers), -1), answers.weights, {})
    return estimates(form, hearing, verdict, all_right(ballot, verdict))


def all_right(ballot: Ballot, verdict: Verdict) -> Floats:
    """The chance that each chosen part is true, and that nothing else is."""
    chances = np.where(verdict.is_chosen, verdict.chances, 1 - verdict.chances)
    logs = np.log(np.maximum(chances, TIE_TOLERANCE)) * ~verdict.is_displaced
    return np.asarray(np.exp(sums(ballot.task, logs, len(verdict.missed)) - verdict.missed))


def estimates(
    form: Form, hearing: Hearing, verdict: Verdict, confidence: Floats
) -> NDArray[np.object_]:
    ballot = hearing.ballot
    shown = np.flatnonzero(verdict.is_chosen | (verdict.chances >= WORTH_SHOWING))
    is_chosen, n_tasks = verdict.is_chosen[shown], ballot.answers.n_tasks
    chances = verdict.chances[shown].round(DIGITS).tolist()
    found = list(zip(form.parts(hearing, shown, is_chosen), chances, strict=True))
    edges = ballot.task[shown].searchsorted(np.arange(n_tasks + 1)).tolist()
    is_tie = (sums(ballot.task, verdict.is_tie, n_tasks) > 0) | (ballot.heard == 0)
    sides = is_chosen.tolist(), (~is_chosen).tolist()

    def side(start: int, end: int, is_on: list[bool]) -> tuple[tuple[object, ...], ...]:
        kept = compress(found[start:end], is_on[start:end])
        return tuple(zip(*sorted(kept, key=lambda one: form.order(one[0])), strict=True)) or (
            (),
            (),
        )

    columns = (pairwise(edges), (confidence * (ballot.heard > 0)).tolist(), is_tie.tolist())
    return objects(
        Estimate._make((*side(*among, sides[0]), sure, *side(*among, sides[1]), tie))
        for among, sure, tie in zip(*columns, strict=True)
    )


def _ties(ballot: Ballot, chances: Floats, is_chosen: Mask, is_displaced: Mask) -> Mask:
    """Mark the displaced candidates that are as likely as one that was chosen."""
    rivals = ballot.rivals
    least = np.minimum.reduceat(np.where(is_chosen, chances, np.inf), rivals.first)
    return np.asarray(is_displaced & (np.abs(chances - least[rivals.group]) <= TIE_TOLERANCE))
