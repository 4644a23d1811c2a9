"""Simulated projects of pairwise comparisons, and how to score them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from labelfuse_models.core.answers import Answers, Truths
from labelfuse_models.core.data import Floats, Indices, Picked
from labelfuse_models.core.model import Training
from labelfuse_models.kinds.comparisons import (
    FIRST,
    SECOND,
    TIE,
    Pairs,
    Ranking,
    fit,
    load,
    rank,
    share,
    suggest,
)
from labelfuse_models.kinds.comparisons.ranking import INTERVAL_IN_DEVIATIONS

NO_GOLD = Truths(*np.zeros((3, 0), dtype=np.intp))
DRAWS = 5


@dataclass(frozen=True)
class Project:
    answers: Answers
    pairs: Pairs
    true_score: Floats
    group: Indices
    """True scores are comparable only within a group."""
    true_outcome: Indices


def outcomes(lead: Floats, tie_margin: float = 0) -> Indices:
    return np.where(np.abs(lead) <= tie_margin, TIE, np.where(lead > 0, FIRST, SECOND))


@dataclass(frozen=True)
class World:
    """A simulated project. Its noise is normal, unlike the method's."""

    n_items: int = 60
    """With 0, each task has two items of its own."""
    n_tasks: int = 600
    per_task: int = 3
    n_people: int = 20
    spread: float = 1.0
    task_spread: float = 0.0
    """Of a task's true lead around the difference of its items' scores."""
    noise: float = 1.0
    tie_margin: float = 0.0
    shared_bias: float = 0.0
    spammers: tuple[str, ...] = ()
    """The habits of the first annotators: "random", "left", "reversed" or "tie"."""
    copies: int = 0
    """Near-copies of one model, which answer every task."""
    copies_declared: bool = True
    model_noise: float = 3.0
    cyclic: bool = False
    """The items stand on a circle, and each beats those just behind it."""
    sides: str = "shuffled"
    """Or "fixed" for each task, or "winner left"."""
    second_opinions: str = "always"
    """Or "on a tenth", "review", "third on disputes" or "on doubts"."""

    def project(self, seed: int) -> Project:
        random = np.random.default_rng(seed)
        n_items = self.n_items or 2 * self.n_tasks
        score = self.spread * random.standard_normal(n_items)
        if self.n_items:
            one = random.integers(n_items, size=self.n_tasks)
            other = (one + random.integers(1, n_items, self.n_tasks)) % n_items
        else:
            one, other = np.arange(n_items).reshape(-1, 2).T
        pairs = Pairs(numbered("item", n_items), np.minimum(one, other), np.maximum(one, other))
        lead = score[pairs.first] - score[pairs.second]
        if self.cyclic:
            lead = 2 * np.sin(2 * np.pi * (pairs.first - pairs.second) / n_items + 1e-9)
        lead += self.task_spread * random.standard_normal(self.n_tasks)
        group = np.zeros(n_items, dtype=np.intp) if self.n_items else np.arange(n_items) // 2
        truth = outcomes(lead, self.tie_margin)
        answers = self._thinned(self._answers(lead, random), pairs, random)
        return Project(answers, pairs, score, group, truth)

    def _thinned(self, answers: Answers, pairs: Pairs, random: np.random.Generator) -> Answers:
        if self.second_opinions == "always":
            return answers
        place = random.random((self.n_tasks, self.per_task)).argsort().ravel()
        differ = answers.value[place == 0, 0] != answers.value[place == 1, 0]
        if self.second_opinions == "on doubts":
            lone = answers.where(place == 0)
            confidence = load(fit(lone, pairs, NO_GOLD, Training()))(lone, pairs).max(axis=1)
            kept = 1 + 2 * (confidence <= np.quantile(confidence, 1 / 3))
        else:
            kept = {
                "on a tenth": 1 + (np.arange(self.n_tasks) % 10 == 0),
                "review": 1 + 2 * differ,
                "third on disputes": 2 + differ,
            }[self.second_opinions]
        return answers.where(place < kept[answers.task])

    def _answers(self, lead: Floats, random: np.random.Generator) -> Answers:
        n_tasks, n_people = self.n_tasks, self.n_people
        if self.per_task == 1:
            people = random.integers(n_people, size=(n_tasks, 1))
        else:
            people = np.sort(random.random((n_tasks, n_people)).argsort()[:, : self.per_task])
        who = np.hstack([people, np.tile(n_people + np.arange(self.copies), (n_tasks, 1))])
        side = {
            "shuffled": random.choice([-1, 1], who.shape),
            "fixed": random.choice([-1, 1], (n_tasks, 1)) * np.ones_like(who),
            "winner left": np.where(lead > 0, 1, -1)[:, None] * np.ones_like(who),
        }[self.sides]
        n_annotators = n_people + self.copies
        noise = self.noise * np.exp(0.4 * random.standard_normal(n_annotators))
        bias = self.shared_bias + 0.2 * random.standard_normal(n_annotators)
        seen = lead[:, None] + noise[who] * (random.standard_normal(who.shape) + bias[who] * side)
        model = lead + self.model_noise * random.standard_normal(n_tasks)
        variations = self.model_noise / 3 * random.normal(size=(n_tasks, self.copies))
        seen[:, self.per_task :] = model[:, None] + variations
        for spammer, habit in enumerate(self.spammers):
            guesses = random.standard_normal(who.shape)
            instead = {"random": guesses, "left": side, "reversed": -seen, "tie": 0 * seen}[habit]
            seen = np.where(who == spammer, instead, seen)
        return Answers(
            numbered("annotator", n_annotators),
            (np.arange(n_annotators) >= n_people) & self.copies_declared,
            n_tasks,
            np.repeat(np.arange(n_tasks), who.shape[1]),
            who.ravel(),
            np.stack([outcomes(seen, self.tie_margin).ravel(), side.ravel() > 0], axis=1),
        )


def numbered(stem: str, count: int) -> tuple[str, ...]:
    return tuple(f"{stem} {number:07}" for number in range(count))


SPAMMERS = ("random", "left", "reversed") * 2
WORLDS = {
    "three answers a task": World(),
    "one answer a task": World(per_task=1),
    "each item in one pair": World(n_items=0),
    "each item in one pair, one answer": World(n_items=0, per_task=1),
    "each item in one pair, spammers": World(n_items=0, spammers=SPAMMERS),
    "each item in one pair, winner on the left": World(n_items=0, sides="winner left"),
    "winner on the left": World(sides="winner left"),
    "everyone favours the left": World(shared_bias=0.7, sides="fixed"),
    "spammers": World(spammers=SPAMMERS),
    "ties": World(tie_margin=0.5, noise=0.6, spammers=("tie",)),
    "ties, one answer": World(tie_margin=0.5, noise=0.6, per_task=1),
    "cycles": World(cyclic=True, n_items=15),
    "cycles, one answer": World(cyclic=True, n_items=15, per_task=1),
    "leaderboard": World(n_items=6, task_spread=2),
    "leaderboard, one careful answer": World(n_items=6, task_spread=2, per_task=1, noise=0.3),
    "five copies of a model": World(copies=5),
    "five copies, each item in one pair": World(copies=5, n_items=0),
    "five undeclared copies": World(copies=5, copies_declared=False),
    "five undeclared copies, each item in one pair": World(
        copies=5, n_items=0, copies_declared=False
    ),
    "five copies of a strong model": World(copies=5, model_noise=0.3),
    "tiny": World(n_items=5, n_tasks=8, per_task=2, n_people=3),
}
WORLDS |= {
    f"{prefix}second opinions: {design}": replace(world, second_opinions=design)
    for prefix, world in {
        "": World(),
        "leaderboard, ": World(n_items=6, task_spread=2, noise=0.6),
        "each item in one pair, ": World(n_items=0),
    }.items()
    for design in ("on a tenth", "review", "third on disputes", "on doubts")
}


def draws(world: World) -> Iterator[Project]:
    """A tiny project is drawn more often, to score as many tasks."""
    return map(world.project, range(DRAWS * max(1, 100 // world.n_tasks)))


def in_order(score: Floats, project: Project) -> float:
    """The percentage of item pairs in the true order. Equal scores earn half."""
    truth = np.sign(project.true_score[:, None] - project.true_score)
    counted = (truth != 0) & (project.group[:, None] == project.group)
    return float(50 + 50 * (truth * np.sign(score[:, None] - score))[counted].mean())


def share_of_wins(project: Project) -> Floats:
    answers, pairs = project.answers, project.pairs
    won = np.array([1, 0, 0.5])[answers.value[:, 0]]
    item, n = np.append(pairs.first[answers.task], pairs.second[answers.task]), len(pairs.items)
    wins, played = np.bincount(item, np.append(won, 1 - won), n), np.bincount(item, minlength=n)
    return np.where(played > 0, wins / np.maximum(played, 1), 0.5)


def credit(rows: Floats, truth: Indices) -> Floats:
    """Each task's percentage right, with a draw between outcomes shared out."""
    best = rows >= rows.max(axis=1, keepdims=True) - 1e-9
    return np.asarray(100 * best[np.arange(len(truth)), truth] / best.sum(axis=1))


def calibration_error(confidence: Floats, right: Floats) -> float:
    bins = np.minimum(confidence * 10, 9).astype(np.intp)
    return float(np.abs(np.bincount(bins, confidence - right / 100)).sum() / len(right))


def results(project: Project, gold: Truths = NO_GOLD) -> tuple[Floats, Ranking]:
    """Each task's probabilities, and the ranking."""
    answers, pairs = project.answers, project.pairs
    model = fit(answers, pairs, gold, Training())
    return load(model)(answers, pairs), rank(model, answers, pairs, gold)


def gold_designs(project: Project, rows: Floats, count: int) -> dict[str, Truths]:
    """True gold for `count` tasks, as people pick it after looking at `rows`."""
    truth, confidence = project.true_outcome, rows.max(axis=1)
    voted_wrongly = credit(share(project.answers), truth) < 100
    picks = {
        "random": np.arange(len(truth)),
        "corrections": np.flatnonzero(rows.argmax(axis=1) != truth),
        "first item wins": np.flatnonzero(truth == FIRST),
        "corrections of the vote": np.flatnonzero(voted_wrongly),
        "disputes": np.argsort(confidence),
        "easy pairs": np.argsort(-confidence),
    }
    designs = {}
    for name, picked in picks.items():
        tasks = np.sort(picked[:count])
        how = Picked.RANDOM if name == "random" else Picked.UNSTATED
        designs[name] = Truths(tasks, truth[tasks], np.full(len(tasks), how))
    return designs


def coverage(ranking: Ranking, project: Project) -> float:
    """The percentage of intervals that hold the true score, put in the ranking's unit."""
    part, truth = ranking.component, project.true_score
    truth = truth - (np.bincount(part, truth) / np.bincount(part))[part]
    # No data fix the unit, so the true scores are given the spread that the ranking expects.
    deviation = (ranking.high - ranking.low) / (2 * INTERVAL_IN_DEVIATIONS)
    truth *= np.sqrt(np.mean(ranking.score**2 + deviation**2)) / truth.std()
    return float(100 * np.mean((ranking.low <= truth) & (truth <= ranking.high)))


def collected(n_items: int, batches: int, seed: int, *, suggested: bool) -> list[float]:
    """The item pairs in order after each batch, which is one comparison for every two items."""
    random = np.random.default_rng(seed)
    truth, noise = 1.5 * random.standard_normal(n_items), np.exp(random.normal(0, 0.4, 10))
    items, people = numbered("item", n_items), numbered("annotator", len(noise))
    nothing, size = np.zeros(0, dtype=np.intp), n_items // 2
    pairs, who, value = Pairs(items, nothing, nothing), nothing, np.zeros((0, 2), dtype=np.intp)
    curve = []
    for batch in range(batches + 1):
        tasks = np.arange(len(who))
        answers = Answers(people, np.zeros(len(people), np.bool_), len(who), tasks, who, value)
        ranking = rank(None, answers, pairs, NO_GOLD)
        project = Project(answers, pairs, truth, np.zeros(n_items, np.intp), nothing)
        curve.append(in_order(ranking.score, project))
        if suggested:
            first, second = np.array(suggest(ranking, pairs, answers.per_task, size, batch)).T
        else:
            one = random.integers(n_items, size=size)
            first, second = np.sort([one, (one + random.integers(1, n_items, size)) % n_items], 0)
        asked = random.integers(len(people), size=len(first))
        won = random.random(len(first)) < expit((truth[first] - truth[second]) * 1.7 / noise[asked])
        said = np.stack([np.where(won, FIRST, SECOND), random.integers(2, size=len(first))], axis=1)
        pairs = Pairs(items, np.append(pairs.first, first), np.append(pairs.second, second))
        who, value = np.append(who, asked), np.vstack([value, said])
    return curve


def biased_judges(
    seed: int, share_by_people: float, n_gold: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A truly wins 61% of 400 prompts, and three model judges share a bias toward B."""
    random = np.random.default_rng(seed)
    lead = random.normal(0.3, 1.1, 400)
    as_judged, is_asked = (
        lead + random.normal(-0.6, 0.55, 400),
        random.random(400) < share_by_people,
    )
    views = {f"llm:{n}": random.normal(as_judged, 0.5) for n in range(3)}
    views |= {f"person {n}": np.where(is_asked, random.normal(lead, 0.6), np.nan) for n in range(2)}
    rows = [
        (task, who, *random.permutation(["A", "B"]).tolist(), "A" if seen > 0 else "B")
        for who, view in views.items()
        for task, seen in enumerate(view)
        if not np.isnan(seen)
    ]
    gold = {"task": range(n_gold), "label": np.where(lead[:n_gold] > 0, "A", "B")}
    return pd.DataFrame(rows, columns=["task", "worker", "left", "right", "label"]), pd.DataFrame(
        gold
    )
