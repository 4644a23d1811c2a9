"""Replays past tasks an annotation at a time, to show what a stop rule would have bought."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from labelfuse_models.counts import CountsSource, counts_in
from labelfuse_models.data import Annotations, Floats, History, Indices
from labelfuse_models.errors import TooLittleData
from labelfuse_models.evaluation import FOLDS, LEAST_GOLD
from labelfuse_models.methods.auto import gold_needed
from labelfuse_models.methods.voting import majority
from labelfuse_models.metrics import accuracy_interval, credit
from labelfuse_models.model import Predictor, Training
from labelfuse_models.offline import trained_on
from labelfuse_models.stopping import DONE, NEEDS_ANNOTATIONS, StopRule

TARGETS = (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.925, 0.95, 0.975, 0.99)
ORDERS = 3
MOST_STEPS = 100


@dataclass(frozen=True)
class Outcome:
    target: float
    annotations_per_task: float
    share_bought: float
    accuracy: float
    share_done: float
    done_accuracy: float | None
    """Of the labels that the rule called done, the share that were right."""


@dataclass(frozen=True)
class Replay:
    """What a method said of each task after each of its annotations, task after task."""

    bought: Indices
    is_last: Indices
    confidence: Floats
    right: Floats

    @classmethod
    def of(
        cls,
        predictor: Predictor,
        annotations: Annotations,
        gold: Indices,
        counts: CountsSource,
        seed: int,
    ) -> Self:
        """The annotations of each task, which must have some, come in a random order."""
        arrival = annotations.random_arrival(np.random.default_rng(seed))
        sizes = annotations.per_task
        # Past so many steps, only a task's whole size is one.
        steps = np.union1d(np.arange(1, min(sizes.max(), MOST_STEPS) + 1), sizes)
        parts = []
        for step in steps.tolist():
            going = np.flatnonzero(sizes >= step if step <= MOST_STEPS else sizes == step)
            table = predictor(annotations.where(arrival < step).take(going), counts)
            bought = np.full(len(going), step)
            parts.append((going, bought, table.max(axis=1), credit(table, gold[going])))
        task, bought, confidence, right = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort((bought, task))
        return cls(bought[order], (bought == sizes[task])[order], confidence[order], right[order])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, one.name) for p in parts]) for one in fields(cls)))

    def under(self, rule: StopRule) -> Outcome:
        """A task whose annotations run out stops there, and is not done."""
        status = rule.statuses(self.confidence, self.bought)
        stops = np.flatnonzero((status != NEEDS_ANNOTATIONS) | self.is_last)
        task = np.cumsum(self.is_last) - self.is_last
        first = stops[np.unique(task[stops], return_index=True)[1]]
        done = first[status[first] == DONE]
        return Outcome(
            rule.target,
            float(self.bought[first].mean()),
            float(self.bought[first].sum() / (self.bought * self.is_last).sum()),
            float(self.right[first].mean()),
            len(done) / len(first),
            float(self.right[done].mean()) if len(done) else None,
        )

    def with_fixed(self, per_task: int) -> Outcome:
        return self.under(StopRule(target=2, most=per_task))


@dataclass(frozen=True)
class Simulation:
    gold_tasks: int
    by_target: list[Outcome]
    majority: list[Outcome]
    """With 1, 2 and so on up to all of each task's annotations."""
    warnings: list[str]


def simulate(history: History, least: int, most: int | None, training: Training) -> Simulation:
    """Each fold of the gold is replayed under a model that saw neither its gold nor its answers."""
    tasks = history.gold_order(training.seed)
    if len(tasks) < LEAST_GOLD:
        raise TooLittleData.of_gold("a simulation", needed=LEAST_GOLD, present=len(tasks))
    given, ours, votes = history.annotations, [], []
    for number in range(FOLDS):
        fold = np.isin(np.arange(given.n_tasks), tasks[number::FOLDS])
        past = replace(history.hiding_gold(fold), annotations=given.where(~fold[given.task]))
        step = training.between(number / FOLDS, (number + 1) / FOLDS)
        predictor = trained_on(past, "auto", step, "cpu")
        replayed = (given.of_tasks(fold), history.gold[fold], counts_in(past))
        for seed in range(training.seed, training.seed + ORDERS):
            ours.append(Replay.of(predictor, *replayed, seed))
            votes.append(Replay.of(majority, *replayed, seed))
    replay, vote = Replay.join(ours), Replay.join(votes)
    outcomes = [replay.under(StopRule(target, least, most)) for target in TARGETS]
    fixed = [vote.with_fixed(count) for count in np.unique(vote.bought).tolist()]
    return Simulation(len(tasks), outcomes, fixed, _warnings(outcomes, len(tasks)))


def falls_short(accuracy: float, n_tasks: int, target: float) -> bool:
    """Whether so many done tasks were right less often than promised, and not by bad luck."""
    return n_tasks > 0 and accuracy_interval(accuracy, n_tasks)[1] < target


def _warnings(outcomes: Sequence[Outcome], n_gold: int) -> list[str]:
    warnings = [
        f"at target {one.target:g}, only {one.done_accuracy:.1%} of the done tasks were right"
        for one in outcomes
        if one.done_accuracy is not None
        and falls_short(one.done_accuracy, round(one.share_done * n_gold), one.target)
    ]
    if gold_needed(n_gold):
        warnings.append(
            f"{n_gold} gold tasks give only a rough picture; add {gold_needed(n_gold)} more"
        )
    return warnings
