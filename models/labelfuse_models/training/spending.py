"""Replays past tasks an annotation at a time, to show what a stop rule would have bought."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from labelfuse_models.core.counts import CountsSource, counts_in
from labelfuse_models.core.data import Dataset, Floats, Indices, Mask
from labelfuse_models.core.metrics import accuracy_interval
from labelfuse_models.core.model import Predictor, Training
from labelfuse_models.core.selection import gold_needed
from labelfuse_models.core.stopping import DONE, NEEDS_ANNOTATIONS, StopRule
from labelfuse_models.kinds.protocol import ModelPredictor, QuestionKind
from labelfuse_models.training.evaluation import FOLDS, gold_folds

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
    share_without_people: float = 0.0
    """The share of tasks that models settled before any person was asked."""


@dataclass(frozen=True)
class Replay:
    """What a method said of each task after each of its annotations, task after task."""

    bought: Indices
    is_last: Indices
    confidence: Floats
    right: Floats
    by_machines: Mask | None = None

    @classmethod
    def of(
        cls,
        kind: QuestionKind,
        predictor: Predictor,
        dataset: Dataset,
        counts: CountsSource,
        seed: int,
    ) -> Self:
        """The annotations of each task, which must have some, come in a random order.

        Models answer first and are not counted as bought.
        """
        annotations = dataset.annotations
        by_person, sizes = (
            ~annotations.is_machine[annotations.annotator],
            annotations.people_per_task,
        )
        by_machines, arrival = annotations.per_task > sizes, np.full(len(annotations), -1)
        arrival[by_person] = annotations.where(by_person).random_arrival(
            np.random.default_rng(seed)
        )
        # Past so many steps, only a task's whole size is one.
        steps = np.union1d(np.arange(min(sizes.max(), MOST_STEPS) + 1), sizes)
        parts = []
        for step in steps.tolist():
            is_going = sizes >= step if step <= MOST_STEPS else sizes == step
            if not len(going := np.flatnonzero(is_going if step else by_machines)):
                continue
            so_far = replace(dataset, annotations=annotations.where(arrival < step)).take(going)
            marks = kind.marks(so_far, predictor(so_far.annotations, counts))
            parts.append((going, np.full(len(going), step), marks.confidence, marks.right))
        task, bought, confidence, right = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort((bought, task))
        columns = (bought, bought == sizes[task], confidence, right, by_machines[task])
        return cls(*(one[order] for one in columns))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        columns = [[getattr(part, one.name) for part in parts] for one in fields(cls)]
        return cls(*(np.concatenate(one) for one in columns if one[0] is not None))

    def under(self, rule: StopRule) -> Outcome:
        """A task whose annotations run out stops there, and is not done."""
        by_machines = False if self.by_machines is None else self.by_machines
        status = rule.statuses(self.confidence, self.bought, by_machines)
        stops = np.flatnonzero((status != NEEDS_ANNOTATIONS) | self.is_last)
        task = np.cumsum(self.is_last) - self.is_last
        first = stops[np.unique(task[stops], return_index=True)[1]]
        done = first[status[first] == DONE]
        return Outcome(
            rule.target,
            float(self.bought[first].mean()),
            float(self.bought[first].sum() / max((self.bought * self.is_last).sum(), 1)),
            float(self.right[first].mean()),
            len(done) / len(first),
            float(self.right[done].mean()) if len(done) else None,
            float((self.bought[done] == 0).sum() / len(first)),
        )

    def with_fixed(self, per_task: int) -> Outcome:
        return self.under(StopRule(target=2, most=per_task))


@dataclass(frozen=True)
class Simulation:
    gold_tasks: int
    by_target: list[Outcome]
    majority: list[Outcome]
    """With 1, 2 and so on up to all of each task's people, beside any models."""
    warnings: list[str]
    machines: int = 0
    """How many models answered before the people."""


def simulate(
    kind: QuestionKind, dataset: Dataset, least: int, most: int | None, training: Training
) -> Simulation:
    """Each fold of the gold is replayed under a model that saw neither its gold nor its answers."""
    folds, given = gold_folds(dataset, training.seed, "a simulation"), dataset.annotations
    n_gold, ours, votes = int(np.sum(folds)), [], []
    for number, fold in enumerate(folds):
        past = replace(dataset.hiding_gold(fold), annotations=given.where(~fold[given.task]))
        step = training.between(number / FOLDS, (number + 1) / FOLDS)
        predictor = kind.trained_on("auto", past, step)
        replayed = (dataset.take(np.flatnonzero(fold)), counts_in(past))
        for seed in range(training.seed, training.seed + ORDERS):
            ours.append(Replay.of(kind, predictor, *replayed, seed))
            votes.append(Replay.of(kind, ModelPredictor(kind.baseline), *replayed, seed))
    replay, vote = Replay.join(ours), Replay.join(votes)
    outcomes = [replay.under(StopRule(target, least, most)) for target in TARGETS]
    fixed = [vote.with_fixed(count) for count in np.unique(vote.bought).tolist()]
    warnings = _warnings(outcomes, n_gold)
    if chosen := int(dataset.has_gold.sum()) - n_gold:
        warnings.append(f"{chosen} gold tasks were chosen and were not replayed")
    return Simulation(n_gold, outcomes, fixed, warnings, int(given.is_machine.sum()))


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
