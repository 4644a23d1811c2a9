"""Finds annotators who share a source: a model, a suggested answer, or each other.

Two people who work alone agree through the truth, so their agreement beyond chance is the product
of their two skills. Each one's agreement with everyone else shows that skill. A group that agrees
within itself far more than those products allow has a source in common.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from labelfuse_models.core.data import NO_CLASS, Annotations, Floats, Indices, Mask, distinct, tally
from labelfuse_models.core.probability import normalise

NO_SOURCE, DECLARED = -1, 0
"""The declared models and the suggestions are one source. Those that are found follow it."""
MOST_SOURCES, SEEDS, ROUNDS = 12, 6, 8
MOST_PAIRS = 300_000
"""Of answers to the same task. A larger dataset is searched in a sample of its tasks."""

MODEL_RATE, WITNESSED_TASKS = 0.8, 100
"""Models are taken to repeat each other this often, until people have answered such tasks too."""
LEAST_RATE = 0.3
"""Honest people share some mistakes too, so a source must save this share of disagreements."""
STANDARD_ERRORS = 3
MUCH_OF_THE_WORK = 0.4
MEMBER_PRIOR = 0.25
USUAL_KAPPA = 0.7
"""What skill alone is taken to explain, where no outsider shows a group's skill."""
PRIOR_ANSWERS = 5


class Sources(NamedTuple):
    """Which source each annotator repeats, and how often."""

    source: Indices
    rate: Floats
    """The chance that an answer of theirs is the source's, and not their own."""


class _Group(NamedTuple):
    """Each annotator's counts on the tasks that they share with one group."""

    membership: Floats
    disagreements: Floats
    expected: Floats
    """The disagreements that there would be if they worked alone."""

    def surely_saved(self) -> float:
        """A lower bound on the share of its expected disagreements that the group does not have."""
        # Each member was picked for agreeing, which explains half a disagreement.
        found = (self.disagreements + 1) @ self.membership / 2
        return 1 - float(_at_most(found, STANDARD_ERRORS)) / max(self._expected_in_all(), 1e-9)

    def rates(self) -> Floats:
        """A disagreement is saved when both copy, so the saved share is a product of two rates."""
        found = self.disagreements @ self.membership / 2
        usual = 1 - (found + 2 * (1 - MODEL_RATE**2)) / (self._expected_in_all() + 2)
        saved = 1 - (self.disagreements + 2 * (1 - usual)) / (self.expected + 2)
        return np.asarray(np.clip(saved * self.membership / max(float(usual), 0.1) ** 0.5, 0, 0.99))

    def _expected_in_all(self) -> float:
        return float(self.expected @ self.membership / 2)


def find_sources(given: Annotations, least_saved: float = LEAST_RATE) -> Sources:
    n_annotators = len(given.annotators)
    is_declared = np.append(given.is_machine, given.suggested is not None)
    search = _Search(_with_suggestions(_sample(given)))
    source, rate = np.full(n_annotators + 1, NO_SOURCE), np.zeros(n_annotators + 1)
    for number in range(DECLARED + (not is_declared.any()), MOST_SOURCES):
        group = (
            search.grown(is_declared * 1.0, is_declared)
            if number == DECLARED
            else search.best(least_saved)
        )
        if group is None:
            break
        is_member = (group.rates() > LEAST_RATE) | (is_declared & (number == DECLARED))
        source[is_member], rate[is_member] = number, group.rates()[is_member]
        search.set_aside(group.membership > 0)
    # Only people can show that two models agree through skill.
    witnessed = np.bincount(given.annotator, given.people_per_task[given.task] > 1, n_annotators)
    least = given.is_machine * MODEL_RATE * WITNESSED_TASKS / (WITNESSED_TASKS + witnessed)
    return Sources(source[:-1], np.maximum(rate[:-1], least))


def _sample(given: Annotations) -> Annotations:
    pairs = given.per_task * (given.per_task - 1 + 2 * (given.suggested is not None))
    order = np.random.default_rng(0).permutation(np.flatnonzero((pairs > 0) & (pairs < MOST_PAIRS)))
    return given.take(np.sort(order[np.cumsum(pairs[order]) <= MOST_PAIRS]))


def _with_suggestions(given: Annotations) -> Annotations:
    """Add a last annotator, who gives the answer that was suggested on each task."""
    suggested = np.full(len(given), NO_CLASS) if given.suggested is None else given.suggested
    shown = np.flatnonzero(suggested != NO_CLASS)
    shown = shown[np.unique(given.task[shown], return_index=True)[1]]
    return replace(
        given,
        annotators=(*given.annotators, ""),
        task=np.append(given.task, given.task[shown]),
        annotator=np.append(given.annotator, np.full(len(shown), len(given.annotators))),
        label=np.append(given.label, suggested[shown]),
    )


def _at_most(count: Floats | float, errors: float) -> Floats:
    """The upper end of a score interval for a Poisson mean."""
    return np.asarray(count + errors * np.sqrt(count + errors**2 / 4) + errors**2 / 2)


class _Search:
    """Tables of pairs of annotators, and the annotators who have no source yet."""

    def __init__(self, given: Annotations) -> None:
        from scipy.sparse import csr_array

        size, ones = len(given.annotators), np.ones(len(given))
        votes, vote = distinct(
            given.task * given.n_classes + given.label, below=given.n_tasks * given.n_classes
        )
        took_part = csr_array((ones, (given.annotator, given.task)), (size, given.n_tasks))
        gave = csr_array((ones, (given.annotator, vote)), (size, len(votes)))
        self._task, self._annotator = given.task, given.annotator
        self._shared = shared = took_part @ took_part.T
        shared.setdiag(0)
        shared.eliminate_zeros()
        shared.sort_indices()
        self._one, self._other = shared.tocoo().coords
        habits = tally(given.annotator, given.label, (size, given.n_classes))
        habits = normalise(habits + 2 * normalise(habits.sum(axis=0) + 1))
        # Disagreements, as they are and as they would be by chance.
        self._found, self._by_chance = shared.copy(), shared.copy()
        if shared.nnz:
            agreed = gave @ gave.T
            agreed.sort_indices()
            self._found.data -= agreed[self._one, self._other]
        for column in np.ascontiguousarray(habits.T):
            self._by_chance.data -= shared.data * column[self._one] * column[self._other]
        self._beyond_chance = self._by_chance - self._found
        self._is_free = np.ones(size, dtype=np.bool_)

    def set_aside(self, members: Mask) -> None:
        self._is_free &= ~members

    def best(self, least_saved: float) -> _Group | None:
        """The closest goes first. While a ring is among the outsiders, the honest look like one."""
        # Of two blocs the larger is taken to be the honest crowd, so it is tried last.
        for seeds in (self._seeds(), [self._closest_circle()]):
            group = max(map(self.grown, seeds), key=_Group.surely_saved, default=None)
            if group and group.surely_saved() > least_saved:
                return group
        return None

    def _seeds(self) -> list[Floats]:
        """The pairs who lack the most disagreements, going by their agreement with all others."""
        free, one, other = self._is_free * 1.0, self._one, self._other
        found, by_chance = self._found.data, self._by_chance.data
        beyond, possible = self._beyond_chance @ free, self._by_chance @ free
        own = by_chance - found
        kappas = [
            (beyond[a] - own) / np.maximum(possible[a] - by_chance, 1e-9) for a in (one, other)
        ]
        among_rest = [
            total @ free - 2 * (total[one] + total[other] - pair)
            for total, pair in ((beyond, own), (possible, by_chance))
        ]
        skill = np.maximum(kappas, 0).prod(axis=0) / _kappa_at_least(*among_rest)
        expected = by_chance * (1 - np.minimum(skill, 1))
        surprise = (expected - _at_most(found, 1)) * (expected - found).clip(0)
        surprise *= free[one] * free[other] / (expected + 1) ** 1.5
        seeds: list[Floats] = []
        while len(seeds) < SEEDS and surprise.max(initial=0) > 0:
            pair = [one[surprise.argmax()], other[surprise.argmax()]]
            seeds.append(np.bincount(pair, minlength=len(free)).astype(np.float64))
            surprise[seeds[-1][one] + seeds[-1][other] > 0] = 0
        return seeds

    def _closest_circle(self) -> Floats:
        """The two who agree most, and whoever is nearer to them than to the usual agreement.

        Where copies do much of the work, they vouch for each other, and no pair stands out.
        """
        free, by_chance = self._is_free * 1.0, self._by_chance.data
        kappa = 1 - _at_most(self._found.data, 1) / np.maximum(by_chance, 1e-9)
        kappa *= free[self._one] * free[self._other]
        if kappa.max(initial=0) <= 0:
            return np.zeros(len(free))
        pair = np.zeros(len(free))
        pair[[self._one[kappa.argmax()], self._other[kappa.argmax()]]] = 1
        own = self._beyond_chance @ pair / np.maximum(self._by_chance @ pair, 1e-9)
        usual = free @ self._beyond_chance @ free / (free @ self._by_chance @ free)
        circle = free * np.maximum(pair, own > (usual + kappa.max()) / 2)
        return np.asarray(circle * (circle[self._annotator].mean() > MUCH_OF_THE_WORK))

    def grown(self, membership: Floats, is_certain: Mask | np.bool_ = np.False_) -> _Group:
        """Let in whoever disagrees with the group about as seldom as its members do."""
        for step in range(ROUNDS):
            mates = np.bincount(self._task, membership[self._annotator])[self._task]
            mates = np.minimum(mates - membership[self._annotator], 1)
            tasks = np.bincount(self._annotator, mates, len(membership))
            per_task = tasks / np.maximum(self._shared @ membership, 1e-9)
            found, by_chance = (
                one @ membership * per_task for one in (self._found, self._by_chance)
            )
            group = _Group(membership, found, self._expected(membership) * per_task)

            recruits = membership * ~is_certain if step else membership
            usual = (found @ recruits + 0.4) / (by_chance @ recruits + 2)
            alone = np.clip(group.expected / np.maximum(tasks, 1e-9), 1e-3, 0.99)
            copying = np.maximum(usual * by_chance / np.maximum(tasks, 1e-9), 1e-4)
            copying = np.minimum(copying, alone * (1 - LEAST_RATE))
            log_odds = found * np.log(copying / alone)
            log_odds += (tasks - found) * np.log((1 - copying) / (1 - alone))
            # Everyone can see a declared source, so the clear cases show how many give in to it.
            clarity = np.tanh(np.abs(log_odds) / 2) * ~is_certain * is_certain.any()
            prior = np.clip(clarity @ (log_odds > 0) / max(clarity.sum(), 1e-9), MEMBER_PRIOR, 0.5)
            log_odds += np.log(prior / (1 - prior))
            joins = (log_odds > 0) & self._is_free
            membership = np.where(is_certain, 1, joins * (1 + np.tanh(log_odds / 2)) / 2)
            if membership.sum() < 1 or np.abs(membership - group.membership).max() < 0.01:
                break
        return group

    def _expected(self, membership: Floats) -> Floats:
        """Each one's disagreements with the group, from the skills that the outsiders see."""
        outside = self._is_free * (1 - membership)
        beyond, possible = self._beyond_chance @ outside, self._by_chance @ outside
        total = max(float(possible @ outside), 1e-9)
        kappa = max(float(beyond @ outside) / total, 1e-3)
        skill = np.full(len(outside), usual := np.sqrt(kappa))
        for _ in range(3):
            seen = self._by_chance @ (outside * skill) + PRIOR_ANSWERS * usual
            skill = np.sqrt(skill * np.clip((beyond + PRIOR_ANSWERS * kappa) / seen, 0.02, 1))
        # Outsiders who agree less than they seem to would make everyone else more skilled.
        seen = self._by_chance @ (outside * skill)
        seen *= np.sqrt(_kappa_at_least(beyond @ outside, total) / kappa)
        of_group = beyond @ membership / max(seen @ membership, 1e-9)
        skill = (beyond + PRIOR_ANSWERS * usual * of_group) / (seen + PRIOR_ANSWERS * usual)
        skill = np.maximum(skill, 0)
        # Outsiders who hardly agree with each other show nobody's skill.
        clarity = (seen @ membership / max(possible @ membership, 1e-9)) ** 2
        trust = clarity / (clarity + 0.02)
        by_chance = self._by_chance @ membership
        explained = skill * (self._by_chance @ (membership * skill))
        explained = trust * explained + (1 - trust) * USUAL_KAPPA * by_chance
        return np.asarray(np.maximum(by_chance - explained, 0))


def _kappa_at_least(beyond: Floats | float, possible: Floats | float) -> Floats:
    """Agreement beyond chance, less a standard error."""
    possible = np.maximum(possible, 1e-9)
    return np.asarray(np.maximum(beyond / possible - 1 / np.sqrt(possible), 1e-6))
