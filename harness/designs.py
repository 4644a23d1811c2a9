"""Ways in which projects collect gold and second opinions, applied to a crowd with known truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from labelfuse_models.core.data import (
    Annotations,
    Assumptions,
    Dataset,
    Floats,
    Indices,
    Mask,
    Picked,
)
from labelfuse_models.core.probability import normalise

MACHINES = Assumptions(machines=("llm:*",))


@dataclass(frozen=True)
class Pool:
    """The tasks that may get gold, in a random order."""

    truth: Indices
    shares: Floats
    """Of the votes."""
    auto: Floats
    """What `auto` says with no gold."""

    def where(self, wanted: Mask, count: int, *, after: int = 0) -> Indices:
        return after + np.flatnonzero(wanted[after:])[:count]

    def lowest(self, values: Floats, count: int, *, after: int = 0) -> Indices:
        return after + np.argsort(values[after:], kind="stable")[:count]

    @property
    def is_wrong(self) -> Mask:
        return np.asarray(self.shares.argmax(axis=1) != self.truth)

    @property
    def lead_of_truth(self) -> Floats:
        is_true = self.truth[:, None] == np.arange(self.shares.shape[1])
        return np.asarray(self.shares[is_true] - np.where(is_true, 0, self.shares).max(axis=1))

    @property
    def classes(self) -> Indices:
        """Those that occur, from the rarest to the most common."""
        found, counts = np.unique(self.truth, return_counts=True)
        return found[np.argsort(counts, kind="stable")]

    def evenly(self, count: int) -> Indices:
        each = count // len(self.classes)
        return np.concatenate([self.where(self.truth == one, each) for one in self.classes])


GOLD_DESIGNS: dict[str, tuple[int, Callable[[Pool], Indices]]] = {
    "50 at random": (50, lambda pool: np.empty(0, dtype=np.intp)),
    "50 corrections": (0, lambda pool: pool.where(pool.is_wrong, 50)),
    "10 corrections": (0, lambda pool: pool.where(pool.is_wrong, 10)),
    "50 of the rarest class": (0, lambda pool: pool.where(pool.truth == pool.classes[0], 50)),
    "50 disputes": (0, lambda pool: pool.lowest(pool.shares.max(axis=1), 50)),
    "50 easy tasks": (0, lambda pool: pool.lowest(-pool.lead_of_truth, 50)),
    "50 at random and 25 corrections": (50, lambda pool: pool.where(pool.is_wrong, 25, after=50)),
    "50 that auto doubts most": (0, lambda pool: pool.lowest(pool.auto.max(axis=1), 50)),
    "50 corrections of auto": (
        0,
        lambda pool: pool.where(pool.auto.argmax(axis=1) != pool.truth, 50),
    ),
    "50 of the commonest class": (0, lambda pool: pool.where(pool.truth == pool.classes[-1], 50)),
    "44 of one class and 6 of another": (
        0,
        lambda pool: np.append(
            pool.where(pool.truth == pool.classes[0], 44),
            pool.where(pool.truth == pool.classes[-1], 6),
        ),
    ),
    "50 confirmations": (0, lambda pool: pool.where(~pool.is_wrong, 50)),
    "60 spread evenly over classes": (0, lambda pool: pool.evenly(60)),
    "300 spread evenly over classes": (0, lambda pool: pool.evenly(300)),
    "300 at random and 150 corrections": (
        300,
        lambda pool: pool.where(pool.is_wrong, 150, after=300),
    ),
    "200 disputes": (0, lambda pool: pool.lowest(pool.shares.max(axis=1), 200)),
    "50 at random and 50 disputes": (
        50,
        lambda pool: pool.lowest(pool.shares.max(axis=1), 50, after=50),
    ),
}
"""How many tasks are drawn at random, and how the others are chosen."""


def without_gold(crowd: Dataset) -> Dataset:
    return crowd.hiding_gold(np.ones(len(crowd.tasks), dtype=np.bool_))


def with_gold(crowd: Dataset, design: str, auto: Floats, seed: int) -> tuple[Dataset, Mask]:
    """Take declared gold from one half of the tasks with a known truth. The mask is the other."""
    known = np.random.default_rng(seed).permutation(np.flatnonzero(crowd.has_gold))
    tasks, scored = np.array_split(known, 2)
    pool = Pool(crowd.gold[tasks], normalise(crowd.annotations.take(tasks).votes()), auto[tasks])
    n_random, choose = GOLD_DESIGNS[design]
    picked = np.full(len(crowd.tasks), Picked.UNSTATED.value)
    picked[tasks[:n_random]], picked[tasks[choose(pool)]] = Picked.RANDOM, Picked.CHOSEN
    shown = replace(crowd.hiding_gold(picked == Picked.UNSTATED), picked=picked)
    return shown, np.isin(np.arange(len(picked)), scored)


def undeclared(dataset: Dataset) -> Dataset:
    return replace(dataset, picked=None)


OVERLAP_DESIGNS: dict[str, Callable[[Mask, Mask, Floats], Indices]] = {
    "review": lambda differ, _, __: np.where(differ, 3, 1),
    "third on disputes": lambda differ, _, __: np.where(differ, 3, 2),
    "tenth overlap": lambda _, __, lot: np.where(lot < 0.1, 2, 1),
    "no overlap": lambda _, __, lot: np.ones(len(lot), dtype=np.intp),
    "objections left unsettled": lambda differ, _, __: np.where(differ, 2, 1),
    "review of a third of the tasks": lambda differ, _, lot: np.where(differ & (lot < 1 / 3), 3, 1),
    "review, and a little overlap": lambda differ, _, lot: np.where(differ, 3, 1 + (lot < 0.15)),
    "three unless the first is common": lambda _, is_common, __: np.where(is_common, 1, 3),
    "three each": lambda _, __, lot: np.full(len(lot), 3),
}
"""How many annotations a task keeps, from whether its first two differ, whether its first is the
most common label, and a number drawn between 0 and 1."""


def with_overlap(crowd: Dataset, design: str, seed: int) -> Dataset:
    """Thin the people's annotations. Models keep all of theirs."""
    given, random = crowd.annotations, np.random.default_rng(seed)
    by_person, arrival = ~given.is_machine[given.annotator], np.full(len(given), -1)
    arrival[by_person] = given.where(by_person).random_arrival(random)
    first_two, is_early = np.full((given.n_tasks, 2), -1), by_person & (arrival < 2)
    first_two[given.task[is_early], arrival[is_early]] = given.label[is_early]
    first, second = first_two.T
    is_common = first == np.bincount(given.label).argmax()
    kept = OVERLAP_DESIGNS[design](
        (first != second) & (second >= 0), is_common, random.random(given.n_tasks)
    )
    return replace(crowd, annotations=given.where(arrival < kept[given.task]))


def with_model(crowd: Dataset, *, accuracy: float, copies: int, noise: float, seed: int) -> Dataset:
    """Add copies of one simulated model, each of which changes a share `noise` of its answers."""
    given, random = crowd.annotations, np.random.default_rng(seed)
    n_tasks, n_classes = given.n_tasks, given.n_classes

    def spoiled(labels: Indices, share: float) -> Indices:
        slips = (random.random(n_tasks) < share) * random.integers(1, n_classes, n_tasks)
        return (labels + slips) % n_classes

    model = spoiled(
        np.where(crowd.has_gold, crowd.gold, given.votes().argmax(axis=1)), 1 - accuracy
    )
    names = [*given.annotators, *(f"llm:{len(given.annotators) + n}" for n in range(copies))]
    annotations = Annotations.build(
        classes=given.classes,
        annotators=names,
        n_tasks=n_tasks,
        task=np.append(given.task, np.tile(np.arange(n_tasks), copies)),
        annotator=np.append(
            given.annotator, np.repeat(len(given.annotators) + np.arange(copies), n_tasks)
        ),
        label=np.concatenate([given.label, *(spoiled(model, noise) for _ in range(copies))]),
        assumptions=MACHINES,
    )
    return replace(crowd, annotations=annotations)


def varied_crowd(seed: int, *, n_tasks: int | None = None, per_task: int | None = None) -> Dataset:
    """A simulated crowd of random size, skew, skill, habits, workload and shared error."""
    random = np.random.default_rng(seed)
    n_classes = int(random.choice([2, 2, 2, 3, 4, 6, 12]))
    n_tasks = n_tasks or int(random.choice([60, 150, 400, 1500]))
    per_task = per_task or int(random.choice([2, 3, 3, 5, 9]))
    n_people = max(per_task, int(random.choice([3, 6, 15, 50, 200])))
    prior = normalise(random.choice([1, 0.6, 0.25, 0.1]) ** np.minimum(np.arange(n_classes), 2))
    truth = random.choice(n_classes, n_tasks, p=prior)

    skill = random.normal(random.uniform(0.45, 0.85), random.choice([0.03, 0.1, 0.2]), n_people)
    skill = skill.clip(0.05, 0.98) * (random.random(n_people) >= random.choice([0, 0, 0.15, 0.3]))
    lean = random.choice([0, 0.5, 1])
    usual = lean * prior + (1 - lean) / n_classes
    habits = random.dirichlet(usual * n_classes * random.choice([1, 5, 50]) + 0.05, n_people)
    eagerness = random.normal(0, random.choice([0, 1, 1.5]), n_people)
    who = (
        (eagerness + random.gumbel(size=(n_tasks, n_people))).argsort(axis=1)[:, -per_task:].ravel()
    )
    task = np.repeat(np.arange(n_tasks), per_task)

    ease = 1 - random.choice([0, 0.5, 1]) * random.beta(1, 3, n_tasks)
    misleads = random.random(n_tasks) < random.choice([0, 0.03, 0.08])
    seen = np.where(misleads, random.integers(n_classes, size=n_tasks), truth)
    ease *= np.where(seen == 0, 1, random.choice([1, 1, 0.7]))
    guess = (habits[who].cumsum(axis=1)[:, :-1] < random.random(len(task))[:, None]).sum(axis=1)
    return Dataset.build(
        classes=[f"class-{n:02}" for n in range(n_classes)],
        annotators=[f"annotator-{n:03}" for n in range(n_people)],
        tasks=[f"task-{n:05}" for n in range(n_tasks)],
        gold=dict(enumerate(truth.tolist())),
        picked=dict.fromkeys(range(n_tasks), Picked.RANDOM),
        task=task,
        annotator=who,
        label=np.where(random.random(len(task)) < skill[who] * ease[task], seen[task], guess),
    )
