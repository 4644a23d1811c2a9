"""Tags: the public sets, gold and overlap as projects really collect them, and simulated crowds.

python -m benchmarks.tags DATA/tags
"""

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from benchmarks import public
from benchmarks.crowd_data import FOLDS, argument_parser, print_header, print_row, set_folders
from labelfuse_models.core.answers import Answers, Truths
from labelfuse_models.core.data import Floats, Indices, Mask, Picked
from labelfuse_models.kinds import tags
from labelfuse_models.kinds.tags.tasks import of_tasks

N_GOLD = 50
NO_TASKS = np.array([], dtype=np.intp)


@dataclass(frozen=True)
class TagSet:
    answers: Answers
    truth: Mask
    """(tasks, tags)"""
    known: Indices
    """The tasks whose truth is known."""

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(f"tag{tag:03}" for tag in range(self.truth.shape[1]))

    def gold(self, tasks: Indices = NO_TASKS, picked: Picked = Picked.UNSTATED) -> Truths:
        tasks = np.sort(tasks)
        return Truths(tasks, self.truth[tasks], np.full(len(tasks), picked))

    def predict(self, gold: Indices = NO_TASKS, picked: Picked = Picked.UNSTATED) -> Floats:
        truths, names = self.gold(gold, picked), np.array(self.classes)
        given, true = ([list(names[row]) for row in one.value] for one in (self.answers, truths))
        table = public.estimates(
            self.answers, {"label": given}, public.truths_table(truths, true), kind="tags"
        )
        table = table.reindex(index=range(len(self.truth)), columns=[f"p_{one}" for one in names])
        return np.asarray(table.fillna(0), dtype=np.float64)

    def f1(self, rows: Floats, tasks: Indices | None = None) -> float:
        tasks = self.known if tasks is None else tasks
        given, true = rows[tasks] > 0.5, self.truth[tasks]
        return float(200 * (given & true).sum() / max(given.sum() + true.sum(), 1))

    def tags_per_true_tag(self, rows: Floats) -> float:
        return float((rows[self.known] > 0.5).sum() / self.truth[self.known].sum())

    def keeping(self, keep: Mask) -> "TagSet":
        return replace(self, answers=self.answers.where(keep))

    def joined_by(self, values: Sequence[Mask], *, are_machines: bool = False) -> "TagSet":
        """Add annotators who answer every task."""
        old, size = self.answers, len(values)
        task = np.concatenate([old.task, np.tile(np.arange(old.n_tasks), size)])
        newcomer = len(old.annotators) + np.arange(size).repeat(old.n_tasks)
        joined = Answers(
            old.annotators + tuple(f"~{one}" for one in range(size)),
            np.append(old.is_machine, [are_machines] * size),
            old.n_tasks,
            task,
            np.concatenate([old.annotator, newcomer]),
            np.concatenate([old.value, *values]),
        )
        return replace(self, answers=joined.where(np.argsort(task, kind="stable")))


def read_set(folder: Path) -> TagSet:
    """A set with one class to an answer is read as one tag to an answer."""

    def read(name: str) -> list[dict[str, str]]:
        with (folder / name).open(newline="") as file:
            return list(csv.DictReader(file))

    given, gold = read("annotations.csv"), read("gold.csv")
    given.sort(key=lambda row: (row["task"], row["annotator"]))
    tasks, task = np.unique([row["task"] for row in given], return_inverse=True)
    answered = set(tasks.tolist())
    gold = [row for row in gold if row["task"] in answered]
    names, annotator = np.unique([row["annotator"] for row in given], return_inverse=True)
    sets = [set(row["label"].split("|")) - {""} for row in given + gold]
    classes = sorted(set().union(*sets))
    value = np.array([[tag in one for tag in classes] for one in sets])
    known = np.searchsorted(tasks, [row["task"] for row in gold])
    truth = np.zeros((len(tasks), len(classes)), dtype=np.bool_)
    truth[known] = value[len(given) :]
    people = np.zeros(len(names), dtype=np.bool_)
    answers = Answers(tuple(names), people, len(tasks), task, annotator, value[: len(given)])
    return TagSet(answers, truth, np.sort(known))


def simulate(
    errors: str = "alike",
    *,
    n_tasks: int = 1000,
    per_task: int = 3,
    n_tags: int = 10,
    n_annotators: int = 30,
    error_range: tuple[float, float] = (0.05, 0.3),
    seed: int = 0,
) -> TagSet:
    random = np.random.default_rng(seed)
    prevalence = np.geomspace(0.4, 0.03, n_tags)
    truth = random.random((n_tasks, n_tags)) < prevalence
    order = random.permutation(n_annotators)
    steps = random.integers(1, n_annotators // per_task + 1, (n_tasks, per_task)).cumsum(axis=1)
    seats = (random.integers(n_annotators, size=(n_tasks, 1)) + steps) % n_annotators
    task, annotator = np.arange(n_tasks).repeat(per_task), np.sort(order[seats]).ravel()
    error, other = random.uniform(*error_range, (2, n_annotators))[:, annotator, None]
    rates: dict[str, Callable[[], tuple[Floats, Floats]]] = {
        "alike": lambda: (error, error),
        "hard tags": lambda: (expit(logit(error) + random.normal(size=truth.shape)[task]),) * 2,
        "balanced": lambda: (1.5 * error, 1.5 * error * prevalence.sum() / (1 - prevalence).sum()),
        "balanced by tag": lambda: (1.5 * error, 1.5 * error * prevalence / (1 - prevalence)),
        "balanced on average": lambda: (1.5 * error, 1.5 * other * prevalence / (1 - prevalence)),
        "over-tagging": lambda: (error / 3, 0.1 + other),
        "under-tagging": lambda: (0.3 + error, other / 10),
    }
    missing, inventing = rates[errors]()
    chance = np.where(truth[task], missing, inventing)
    value = truth[task] ^ (random.random(chance.shape) < chance)
    names = tuple(f"w{one:06}" for one in range(n_annotators))
    answers = Answers(names, np.zeros(n_annotators, np.bool_), n_tasks, task, annotator, value)
    return TagSet(answers, truth, np.arange(n_tasks))


def gold_designs(crowd: TagSet, pool: Indices, size: int = N_GOLD) -> dict[str, Indices]:
    """Ways to pick gold from `pool`, which is in random order."""
    shares, truth = tags.vote(crowd.answers)[pool], crowd.truth[pool]
    wrong = ((shares > 0.5) != truth).sum(axis=1)
    counts = truth.sum(axis=0)
    rare = np.where(counts >= min(10, counts.max()), counts, len(pool) + 1).argmin()

    def top(score: Floats, most: int = size) -> Indices:
        return pool[np.argsort(-score, kind="stable")[:most]]

    return {
        "random": pool[:size],
        "vote most wrong": top(wrong, min(size, int(np.count_nonzero(wrong)))),
        "one rare tag": pool[truth[:, rare]][:size],
        "any tag present": pool[truth.any(axis=1)][:size],
        "most disputed": top((shares * (1 - shares)).sum(axis=1)),
        "easiest": top(-np.abs(shares - truth).sum(axis=1)),
        "random, and half as many wrong": np.union1d(pool[:size], top(wrong, size // 2)),
    }


def collection_designs(crowd: TagSet, seed: int = 0) -> dict[str, TagSet]:
    random, answers = np.random.default_rng(seed), crowd.answers
    order = np.lexsort((random.random(len(answers)), answers.task))
    first = np.searchsorted(answers.task, answers.task)
    turn = np.empty(len(answers), dtype=np.intp)
    turn[order] = np.arange(len(answers)) - first
    second = np.minimum(first + 1, first + answers.per_task[answers.task] - 1)
    differ = (answers.value[order[first]] != answers.value[order[second]]).any(axis=1)
    tenth = (random.random(answers.n_tasks) < 0.1)[answers.task]
    three, shape = crowd.keeping(turn < 3), crowd.truth.shape
    # Where the truth is not known, one of the answers stands in for it.
    seen = np.zeros(shape, dtype=np.bool_)
    seen[answers.task[turn == 0]] = answers.value[turn == 0]
    seen[crowd.known] = crowd.truth[crowd.known]
    weak = seen ^ (random.random(shape) < np.where(seen, 0.4, 0.4 * seen.mean() / (~seen).mean()))
    copies = [weak ^ (random.random(shape) < 0.1 * seen.mean()) for _ in range(5)]
    good = [seen ^ (random.random(shape) < 0.1 * seen.mean()) for _ in range(3)]
    spammers = [np.ones(shape, np.bool_), np.zeros(shape, np.bool_), random.random(shape) < 0.5]
    return {
        "one answer": crowd.keeping(turn < 1),
        "a second on a tenth": crowd.keeping(turn < 1 + tenth),
        "two answers": crowd.keeping(turn < 2),
        "three answers": three,
        "a third on disputes": crowd.keeping(turn < 2 + differ),
        "three on disputes, else one": crowd.keeping(turn < 1 + 2 * differ),
        "two on disputes, else one": crowd.keeping(turn < 1 + differ),
        "three, and three spammers": three.joined_by(spammers),
        "three, and two who tick all": three.joined_by(spammers[:1] * 2),
        "three, and two who tick none": three.joined_by(spammers[1:2] * 2),
        "two, and three good models": crowd.keeping(turn < 2).joined_by(good, are_machines=True),
        "three, and a weak model": three.joined_by(copies[:1], are_machines=True),
        "three, and five copies of it": three.joined_by(copies, are_machines=True),
        "the same, undeclared": three.joined_by(copies),
    }


def with_folds(crowd: TagSet, picked: Picked, seed: int) -> Floats:
    """Answer each fold with gold that is drawn from the other three."""
    random = np.random.default_rng(seed)
    shuffled, rows = random.permutation(crowd.known), np.zeros(crowd.truth.shape)
    for fold in FOLDS:
        scored = shuffled[fold :: len(FOLDS)]
        gold = random.permutation(np.setdiff1d(shuffled, scored))[:N_GOLD]
        rows[scored] = crowd.predict(gold, picked)[scored]
    return rows


def honesty(crowd: TagSet, rows: Floats) -> list[str]:
    chance, truth = rows[crowd.known], crowd.truth[crowd.known]
    bins = np.minimum(chance * 10, 9).astype(np.intp).ravel()
    ece = np.abs(np.bincount(bins, (chance - truth).ravel())).sum() / chance.size
    sure = np.maximum(chance, 1 - chance).prod(axis=1) >= 0.9
    right = ((chance > 0.5) == truth).all(axis=1)
    brier = ((chance - truth) ** 2).mean()
    return [f"{brier:.3f}", f"{ece:.3f}", f"{right[sure].sum()} of {sure.sum()}"]


def report_accuracy(crowds: dict[str, TagSet]) -> None:
    print_header(["micro-F1", *crowds, "mean"])
    runs: dict[str, Callable[[TagSet], list[Floats]]] = {
        "vote": lambda crowd: [tags.vote(crowd.answers)],
        "no gold": lambda crowd: [crowd.predict()],
        "50 gold, random": lambda crowd: [with_folds(crowd, Picked.RANDOM, s) for s in range(3)],
    }
    calibration = []
    for run, answer in runs.items():
        scores = []
        for name, crowd in crowds.items():
            draws = answer(crowd)
            scores.append(np.mean([crowd.f1(rows) for rows in draws]))
            calibration.append([name, run, *honesty(crowd, draws[0])])
        print_row([run, *(f"{score:.1f}" for score in [*scores, np.mean(scores)])])
    print_header(["set", "method", "Brier", "ECE", "whole set right, where 0.9 or more"])
    for row in sorted(calibration, key=lambda row: row[0]):
        print_row(row)


def report_collection(crowds: dict[str, TagSet]) -> None:
    print_header(["no gold: F1, and the vote's", *crowds])
    designs = [collection_designs(crowd) for crowd in crowds.values()]
    for design in designs[0]:
        thinned = [one[design] for one in designs]
        scores = [(one.f1(one.predict()), one.f1(tags.vote(one.answers))) for one in thinned]
        print_row([design, *(f"{ours:.1f} ({voted:.1f})" for ours, voted in scores)])
    for size in (5, 20, 50):
        scores = [in_small_projects(crowd, size) for crowd in crowds.values()]
        cells = [f"{ours:.1f} ({voted:.1f})" for ours, voted in scores]
        print_row([f"projects of {size} tasks", *cells])


def in_small_projects(crowd: TagSet, size: int) -> tuple[float, float]:
    """F1 where each project of `size` tasks is fitted alone, and the vote's."""
    rows, scored = (
        np.zeros(crowd.truth.shape),
        np.random.default_rng(0).permutation(crowd.known)[:200],
    )
    for project in map(np.sort, np.array_split(scored, max(len(scored) // size, 1))):
        alone = TagSet(of_tasks(crowd.answers, project), crowd.truth[project], NO_TASKS)
        rows[project] = alone.predict()
    return crowd.f1(rows, scored), crowd.f1(tags.vote(crowd.answers), scored)


def report_simulations() -> None:
    header = ["F1", "vote's F1", "tags per true tag", "the vote's", "Brier", "ECE", "whole set"]
    print_header(["simulated crowd", *header])
    kinds = ["alike", "hard tags", "balanced", "balanced by tag", "balanced on average"]
    kinds += ["over-tagging", "under-tagging"]
    crowds = {f"{kind}, {n} answers": simulate(kind, per_task=n) for kind in kinds for n in (3, 7)}
    for kind in ("alike", "balanced by tag"):
        crowds[f"{kind}, 3 equal annotators"] = simulate(kind, error_range=(0.15, 0.15))
        crowds[f"{kind}, 3 poor annotators"] = simulate(kind, error_range=(0.2, 0.3))
    for name, crowd in crowds.items():
        both = crowd.predict(), tags.vote(crowd.answers)
        scores = [f"{crowd.f1(rows):.1f}" for rows in both]
        amounts = [f"{crowd.tags_per_true_tag(rows):.2f}" for rows in both]
        print_row([name, *scores, *amounts, *honesty(crowd, both[0])])


def main() -> None:
    parts = ("accuracy", "collection", "simulations")
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    crowds = {folder.name: read_set(folder) for folder in set_folders(arguments)}
    with_simulated = crowds | {"simulated": simulate()}
    reports: dict[str, Callable[[], None]] = {
        "accuracy": lambda: report_accuracy(crowds),
        "collection": lambda: report_collection(with_simulated),
        "simulations": report_simulations,
    }
    for part in arguments.parts:
        reports[part]()


if __name__ == "__main__":
    main()
