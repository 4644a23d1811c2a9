"""Ratings: RMSE as a share of the plain mean's, and how often the 90% intervals hold the truth."""

import argparse
import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator, default_rng

from benchmarks import public
from benchmarks.crowd_data import FOLDS, print_header, print_row
from labelfuse_models.core.answers import Answers, Truths
from labelfuse_models.core.data import Floats, Indices, Mask, Picked
from labelfuse_models.kinds import ratings

SCALES = {
    "ratings/movie-reviews": (-1.0, 11.0),
    "ratings/politifact-s6": (0.0, 5.0),
    "ratings/snow-emotions": (0.0, 100.0),
    "ratings/snow-valence": (-100.0, 100.0),
    "ratings/snow-wordsim": (0.0, 10.0),
}
ORDERED_CLASSES = {
    "crowd/adult": (0.0, 3.0),
    "crowd/relevance": (0.0, 3.0),
    "crowd/web": (0.0, 4.0),
}
GOLD_TASKS = 50


@dataclass(frozen=True)
class RatedSet:
    name: str
    scale: ratings.Scale
    answers: Answers
    truth: Floats
    """For each task, and NaN where it is unknown."""

    @property
    def plain_mean(self) -> Floats:
        return ratings.mean(self.answers, self.scale)[:, 0]

    @property
    def disagreement(self) -> Floats:
        return ratings.mean(self.answers, self.scale)[:, 1]


class Score(NamedTuple):
    share: float
    coverage: float


def answers_of(
    task: Indices, names: Sequence[str], value: Floats, n_tasks: int | None = None
) -> Answers:
    annotators, annotator = np.unique(names, return_inverse=True)
    order = np.lexsort((annotator, task))
    return Answers(
        tuple(annotators.tolist()),
        np.char.startswith(annotators, "llm:"),
        n_tasks or int(task.max()) + 1,
        task[order],
        annotator[order],
        value[order],
    )


def read_set(folder: Path, scale: ratings.Scale) -> RatedSet:
    with (folder / "annotations.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    with (folder / "gold.csv").open(newline="") as file:
        gold = {row["task"]: float(row["label"]) for row in csv.DictReader(file)}
    tasks, task = np.unique([row["task"] for row in rows], return_inverse=True)
    value = np.array([float(row["label"]) for row in rows])
    answers = answers_of(task, [row["annotator"] for row in rows], value)
    return RatedSet(folder.name, scale, answers, np.array([gold.get(t, np.nan) for t in tasks]))


def simulated(
    name: str,
    *,
    n_tasks: int = 600,
    n_annotators: int = 30,
    per_task: int = 5,
    variety: float = 1.0,
    squeeze: float = 1.0,
    bias: float = 0.0,
    noise: float = 0.6,
    in_steps: bool = False,
    in_teams: bool = False,
    seed: int = 0,
) -> RatedSet:
    """A crowd on a scale of 1 to 5. Teams of `per_task` people get ever better batches of tasks."""
    random = default_rng(seed)
    truth = np.clip(random.normal(3.2, 1.0, n_tasks), 1, 5)
    task = np.repeat(np.arange(n_tasks), per_task)
    first = random.integers(n_annotators, size=n_tasks)
    if in_teams:
        truth.sort()
        first = np.arange(n_tasks) * (n_annotators // per_task) // n_tasks * per_task
    stride = 1 if in_teams else random.integers(1, n_annotators // per_task + 1, n_tasks)[task]
    annotator = (first[task] + stride * np.tile(np.arange(per_task), n_tasks)) % n_annotators
    offset, use, clumsiness = variety * random.normal(size=(3, n_annotators))[:, annotator]
    value = 3 + bias + 0.4 * offset + squeeze * (1 + 0.25 * use) * (truth[task] - 3)
    value = np.clip(value + random.normal(0, noise * np.exp(0.4 * clumsiness)), 1, 5)
    names = [f"w{one}" for one in annotator.tolist()]
    answers = answers_of(task, names, value.round() if in_steps else value)
    return RatedSet(name, (1.0, 5.0), answers, truth)


def simulated_crowds() -> list[RatedSet]:
    return [
        simulated("varied"),
        simulated("steps", in_steps=True),
        simulated("all alike", variety=0),
        simulated("timid", squeeze=0.6),
        simulated("generous", bias=0.6, noise=0.3),
        simulated("teams", in_teams=True),
        simulated("pairs", per_task=2),
        simulated("passers-by", n_annotators=1000),
    ]


Picker = Callable[[RatedSet], Floats]
"""Gold goes to the tasks with the highest values."""

PICKERS: dict[str, Picker] = {
    "most wrong": lambda one: np.abs(one.plain_mean - one.truth),
    "least wrong": lambda one: -np.abs(one.plain_mean - one.truth),
    "most underrated": lambda one: one.truth - one.plain_mean,
    "highest": lambda one: one.truth,
    "lowest": lambda one: -one.truth,
    "most disputed": lambda one: one.disagreement,
    "least disputed": lambda one: -one.disagreement,
}


def score(
    one: RatedSet,
    n_gold: int = 0,
    *,
    picker: Picker | None = None,
    picked: Picked = Picked.RANDOM,
    repeats: int = 1,
) -> Score:
    """Score each of four folds with gold from the other three, which is random with no picker."""
    known = np.flatnonzero(~np.isnan(one.truth) & (one.answers.per_task > 0))
    squares, held = [], []
    for seed in range(repeats if n_gold else 1):
        order = default_rng(seed).permutation(known)
        for scored in [order[fold :: len(FOLDS)] for fold in FOLDS] if n_gold else [order]:
            pool = default_rng([seed, scored[0]]).permutation(np.setdiff1d(order, scored))
            if picker:
                pool = pool[np.argsort(-picker(one)[pool], kind="stable")][: len(pool) // 3]
            task = np.sort(pool[:n_gold])
            gold = Truths(task, one.truth[task], np.full(len(task), picked))
            table = public.estimates(
                one.answers,
                {"label": one.answers.value},
                public.truths_table(gold, gold.value),
                kind="rating",
                scale=one.scale,
            )
            label, low, high = table.loc[scored].to_numpy().T
            squares.append((label - one.truth[scored]) ** 2)
            held.append((low <= one.truth[scored]) & (one.truth[scored] <= high))
    plain = np.mean((one.plain_mean - one.truth)[known] ** 2)
    share = np.sqrt(np.concatenate(squares).mean() / plain)
    return Score(float(share), float(np.concatenate(held).mean()))


def _thinned(one: RatedSet, keep: Callable[[Indices, Mask], Mask]) -> RatedSet:
    """`keep` is given each answer's random place in its task, and whether the first two differ."""
    answers = one.answers
    order = np.lexsort((default_rng(0).random(len(answers)), answers.task))
    start = np.searchsorted(answers.task, answers.task)
    place = np.empty(len(answers), np.intp)
    place[order] = np.arange(len(answers)) - start
    second = start + (answers.per_task[answers.task] > 1)
    gap = np.abs(answers.value[order[start]] - answers.value[order[second]])
    return replace(one, answers=answers.where(keep(place, gap > 0.15 * np.ptp(one.scale))))


def _joined(one: RatedSet, newcomers: dict[str, Floats]) -> RatedSet:
    """Add annotators who rate every task."""
    answers, n_tasks = one.answers, one.answers.n_tasks
    task = np.concatenate([answers.task, np.tile(np.arange(n_tasks), len(newcomers))])
    names = [answers.annotators[annotator] for annotator in answers.annotator]
    names += np.repeat(list(newcomers), n_tasks).tolist()
    value = np.clip(np.concatenate([answers.value, *newcomers.values()]), *one.scale)
    return replace(one, answers=answers_of(task, names, value))


def _first(one: RatedSet, most: int) -> RatedSet:
    return _thinned(one, lambda place, _: place < most)


def _guess(one: RatedSet, error: float, random: Generator) -> Floats:
    truth = np.where(np.isnan(one.truth), one.plain_mean, one.truth)
    return truth + random.normal(0, error * np.ptp(one.scale), len(truth))


def with_spammers(one: RatedSet, kind: str) -> RatedSet:
    random, (low, high) = default_rng(1), one.scale
    spam: dict[str, Callable[[], Floats]] = {
        "constant": lambda: np.full(len(one.truth), high),
        "random": lambda: random.uniform(low, high, len(one.truth)),
        "reversed": lambda: low + high - _guess(one, 0.15, random),
    }
    return _joined(_first(one, 5), {f"spammer{n}": spam[kind]() for n in range(2)})


def with_copies(one: RatedSet, prefix: str, error: float, people: int = 3) -> RatedSet:
    random = default_rng(2)
    machine = _guess(one, error, random)
    copies = random.normal(machine, 0.04 * np.ptp(one.scale), (5, len(machine)))
    return _joined(_first(one, people), {f"{prefix}{n}": copy for n, copy in enumerate(copies)})


DESIGNS: dict[str, Callable[[RatedSet], RatedSet]] = {
    "one rating a task": lambda one: _first(one, 1),
    "two on a tenth": lambda one: _thinned(
        one, lambda place, _: place <= (one.answers.task % 10 == 0)
    ),
    "two a task": lambda one: _first(one, 2),
    "a second on disagreement": lambda one: _thinned(one, lambda place, differ: place <= differ),
    "review": lambda one: _thinned(one, lambda place, differ: place <= 2 * differ),
    "a third on disputes": lambda one: _thinned(one, lambda place, differ: place <= 1 + differ),
    "constant spammers": lambda one: with_spammers(one, "constant"),
    "random spammers": lambda one: with_spammers(one, "random"),
    "reversed spammers": lambda one: with_spammers(one, "reversed"),
    "copies of a weak machine": lambda one: with_copies(one, "llm:", 0.25),
    "the same, undeclared": lambda one: with_copies(one, "copy", 0.25),
    "the same, with one person": lambda one: with_copies(one, "llm:", 0.25, people=1),
    "copies of a strong machine": lambda one: with_copies(one, "llm:", 0.05),
}


def tiny_projects(one: RatedSet, n_tasks: int, n_projects: int = 30) -> float:
    """The share of the plain mean's RMSE, over projects of a few tasks each, with no gold."""
    random, known = default_rng(0), np.flatnonzero(~np.isnan(one.truth))
    squares = np.zeros(2)
    for _ in range(n_projects):
        task = random.choice(known, n_tasks, replace=False)
        small = replace(one, answers=one.answers.where(np.isin(one.answers.task, task)))
        plain = np.sum((small.plain_mean - one.truth)[task] ** 2)
        squares += score(small).share ** 2 * plain, plain
    return float(np.sqrt(squares[0] / squares[1]))


def _print_figures(name: str, figures: Sequence[float]) -> None:
    print_row([name, *(f"{figure:.3f}" for figure in [*figures, np.mean(figures)])])


def _print_summary(name: str, *columns: Sequence[float]) -> None:
    print_row([name, *(f"{np.mean(one):.3f} ({np.max(one):.2f})" for one in columns)])


def report_accuracy(sets: Sequence[RatedSet]) -> None:
    print_header(["", *(one.name for one in sets), "mean"])
    for n_gold in (0, GOLD_TASKS):
        scores = [score(one, n_gold, picked=Picked.RANDOM, repeats=5) for one in sets]
        _print_figures(f"RMSE, {n_gold} gold", [one.share for one in scores])
        _print_figures(f"coverage, {n_gold} gold", [one.coverage for one in scores])


def report_designs(sets: Sequence[RatedSet]) -> None:
    print_header(["design", "no gold", f"{GOLD_TASKS} gold"])
    for name, design in DESIGNS.items():
        changed = [design(one) for one in sets]
        _print_summary(name, *([score(one, n).share for one in changed] for n in (0, GOLD_TASKS)))
    for n_tasks in (3, 10):
        _print_summary(
            f"projects of {n_tasks} tasks", [tiny_projects(one, n_tasks) for one in sets]
        )


def main() -> None:
    parts = ["sets", "classes", "simulated", "designs"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds `ratings` and `crowd`")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()

    def read(scales: dict[str, ratings.Scale]) -> list[RatedSet]:
        return [read_set(arguments.data / name, scale) for name, scale in scales.items()]

    reports: dict[str, Callable[[], None]] = {
        "sets": lambda: report_accuracy(read(SCALES)),
        "classes": lambda: report_accuracy(read(ORDERED_CLASSES)),
        "simulated": lambda: report_accuracy(simulated_crowds()),
        "designs": lambda: report_designs(read(SCALES)),
    }
    for part in arguments.parts:
        reports[part]()


if __name__ == "__main__":
    main()
