"""Finds the stretches of an annotator's work in which they only guessed.

Along their own answers, each annotator is attentive or guessing, and seldom switches. An attentive
one knows the answer with a chance that is their *skill*. Every other answer is a guess.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from labelfuse_models.core.data import (
    NO_CLASS,
    Annotations,
    Floats,
    Indices,
    Lapses,
    Mask,
    distinct,
    tally,
)
from labelfuse_models.core.probability import normalise

SWITCH = math.log(1 / 0.004)
"""The log odds against a switch between two answers."""
USUAL_SKILL, PRECISION, MOST_SKILL = 0.6, 10, 0.9
"""The mean and the precision of the prior on skill, and its bound."""
ROUNDS = 5


class Witnesses:
    """What each answer's gold, or else the other answers to its task, make of it."""

    def __init__(self, given: Annotations, gold: Indices, independence: Floats) -> None:
        self._given, self._independence = given, independence
        n_classes, size = given.n_classes, len(given.annotators)
        votes, self._vote = distinct(
            given.task * n_classes + given.label, below=given.n_tasks * n_classes
        )
        self._task, label = np.divmod(votes, n_classes)
        shares = normalise(np.bincount(given.label, minlength=n_classes).astype(np.float64) + 1)
        habits = normalise(tally(given.annotator, given.label, (size, n_classes)) + 10 * shares)
        self._prior, self._habit = shares[label], habits[given.annotator, given.label]
        self._truth = gold[given.task]
        self._is_witnessed = (given.per_task[given.task] > 1) | (self._truth != NO_CLASS)

    def lift(self, skill: Floats, attention: Floats) -> Floats:
        """How much likelier each answer is from someone who knows than from someone who guesses."""
        given, own = self._given, skill[self._given.annotator]
        say = np.log1p(own / (1 - own) / self._habit) * self._independence * attention
        by_vote = np.bincount(self._vote, say, len(self._task))
        top = np.zeros(given.n_tasks)
        np.maximum.at(top, self._task, by_vote)
        mass = self._prior * np.exp(by_vote - top[self._task])
        unchosen = np.maximum(1 - np.bincount(self._task, self._prior, given.n_tasks), 0)
        total = np.bincount(self._task, mass, given.n_tasks) + unchosen * np.exp(-top)
        rivals, mass = total[given.task] - mass[self._vote], mass[self._vote] * np.exp(-say)
        support = np.where(
            self._truth == NO_CLASS, mass / (mass + rivals), self._truth == given.label
        )
        return np.where(self._is_witnessed, support / self._habit, 1)

    def skills(self, known: Floats, attention: Floats) -> Floats:
        """Fill in the NaNs by Fisher scoring, from the answers that were given with attention."""
        who, skill = self._given.annotator, np.nan_to_num(known, nan=USUAL_SKILL)
        for _ in range(ROUNDS):
            gain = self.lift(skill, attention) - 1
            score = attention * gain / (1 + skill[who] * gain)
            slope, information = (np.bincount(who, one, len(skill)) for one in (score, score**2))
            step = (slope + (USUAL_SKILL - skill) * PRECISION) / (information + PRECISION)
            skill = np.where(np.isnan(known), np.clip(skill + step, 0, MOST_SKILL), known)
        return skill

    def guessing(self, skill: Floats, attention: Floats) -> Floats:
        """The log likelihood ratio of a guesser to the attentive annotator, for each answer."""
        return -np.log1p(skill[self._given.annotator] * (self.lift(skill, attention) - 1))


def find_lapses(
    given: Annotations, guessing: Floats, least: float = 0
) -> dict[str, list[tuple[float, float]]]:
    """The likeliest path of each annotator's chain. Answers of one moment share their state.

    A lapse is left out unless its answers have the `least` evidence in all.
    """
    if given.moment is None or not len(timed := np.flatnonzero(~np.isnan(given.moment))):
        return {}
    timed = timed[np.lexsort((given.moment[timed], given.annotator[timed]))]
    who, moment = given.annotator[timed], given.moment[timed]
    firsts = np.flatnonzero(np.append(True, (np.diff(who) != 0) | (np.diff(moment) != 0)))
    who, moment, evidence = who[firsts], moment[firsts], np.add.reduceat(guessing[timed], firsts)
    starts = np.flatnonzero(np.diff(who, prepend=-1)).tolist()
    found = {}
    for start, end in zip(starts, [*starts[1:], len(who)], strict=True):
        if end - start > 1 and _rises_far(evidence[start:end]):
            moments = [*moment[start:end].tolist(), math.inf]
            theirs = evidence[start:end].tolist()
            if runs := [(a, b) for a, b in _guessing_runs(theirs) if sum(theirs[a:b]) >= least]:
                found[given.annotators[who[start]]] = [(moments[a], moments[b]) for a, b in runs]
    return found


def _rises_far(evidence: Floats) -> bool:
    """Whether any run of answers outweighs a switch, which is quick to rule out."""
    total = np.cumsum(evidence)
    return bool((total - np.minimum(np.minimum.accumulate(total), 0)).max() > SWITCH)


def _guessing_runs(evidence: Sequence[float]) -> Iterator[tuple[int, int]]:
    """Viterbi's algorithm, which for two states follows one number: the lead of guessing."""
    lead, leads = -SWITCH, []
    for one in evidence:
        leads.append(lead := min(max(lead, -SWITCH), SWITCH) + one)
    is_guessing, states = lead > 0, []
    for lead in reversed(leads):
        states.append(is_guessing := lead > (-SWITCH if is_guessing else SWITCH))
    edges = np.flatnonzero(np.diff([False, *reversed(states), False])).tolist()
    return zip(edges[::2], edges[1::2], strict=True)


def is_lapsed(given: Annotations, *known: Lapses) -> Mask:
    lapsed = np.zeros(len(given), dtype=np.bool_)
    if given.moment is None or not any(known):
        return lapsed
    spans = [
        (who, *span)
        for who, name in enumerate(given.annotators)
        for lapses in known
        for span in lapses.get(name, ())
    ]
    theirs = np.flatnonzero(np.isin(given.annotator, [one[0] for one in spans]))
    annotator, moment = given.annotator[theirs], given.moment[theirs]
    for who, start, end in spans:
        lapsed[theirs[(annotator == who) & (moment >= start) & (moment < end)]] = True
    return lapsed


def as_table(lapses: Lapses, rows: Mapping[str, int]) -> Floats:
    spans = [(rows[name], *span) for name, theirs in lapses.items() for span in theirs]
    return np.array(spans, dtype=np.float64).reshape(-1, 3)


def from_table(table: Floats, annotators: Sequence[str]) -> Lapses:
    lapses: dict[str, list[tuple[float, float]]] = {}
    for row, start, end in table.tolist():
        lapses.setdefault(annotators[int(row)], []).append((start, end))
    return lapses
