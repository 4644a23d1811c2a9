"""Pools: what a project gains or loses by the other members, through `labelfuse aggregate`."""

import argparse
import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator, default_rng

from benchmarks import public
from benchmarks.collection.scoring import by_vote, history_of, right, rows_of
from benchmarks.crowd_data import FOLDS, print_header, print_row, read_set
from labelfuse_models.core.data import Annotations, Dataset, Floats, Indices, Picked

VOTES = 3
MEMBER_VOTES, MEMBER_GOLD, MOST_TASKS, LEAST_TASKS = 10, 150, 1_600, 800
"""With fewer than the least, a single label would be worth over a point."""
OWN_GOLD = (0, 60)

Projects = Mapping[str, Dataset]


def read_pool(folder: Path) -> dict[str, Dataset]:
    votes: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
    truth: dict[str, dict[str, str]] = defaultdict(dict)
    for row in rows_of(folder / "annotations.csv"):
        votes[row["project"]].append((row["task"], row["annotator"], row["label"]))
    for row in rows_of(folder / "gold.csv"):
        truth[row["project"]][row["task"]] = row["label"]
    return {name: history_of(votes[name], truth[name]) for name in sorted(votes)}


def thinned(crowd: Dataset, votes: int, random: Generator) -> Dataset:
    given = crowd.annotations
    return replace(crowd, annotations=given.where(given.random_arrival(random) < votes))


def keeping_gold(crowd: Dataset, count: int, random: Generator) -> Dataset:
    """So many gold tasks, declared as random."""
    hidden = np.ones(len(crowd.gold), dtype=np.bool_)
    hidden[random.permutation(np.flatnonzero(crowd.has_gold))[:count]] = False
    return replace(crowd.hiding_gold(hidden), picked=~hidden * Picked.RANDOM.value)


def in_a_pool(projects: Projects) -> dict[str, Floats]:
    """Each one's probabilities. They all have the same classes."""
    tables = [
        [one.assign(project=name) for one in public.tables_of(p)] for name, p in projects.items()
    ]
    classes = range(next(iter(projects.values())).annotations.n_classes)
    frame, gold = map(pd.concat, zip(*tables, strict=True))
    printed = public.run("aggregate", frame, gold, *(f"--class={one}" for one in classes))
    labels = pd.read_csv(io.StringIO(printed), dtype={"project": str})
    labels["project"] = labels.get("project", next(iter(projects)))
    labels = labels.set_index(["project", "task"])[[f"p_{one}" for one in classes]]
    return {
        name: labels.loc[name].reindex(range(len(one.gold))).to_numpy()
        for name, one in projects.items()
    }


def new_projects(folder: Path, draws: int, member_gold: int) -> None:
    """In each draw, every project is new once."""
    projects, by_draw = read_pool(folder), []
    for random in map(default_rng, range(draws)):
        order, scores = random.permutation(list(projects)).tolist(), []
        for fold in FOLDS:
            new = {n: thinned(projects[n], VOTES, random) for n in order[fold :: len(FOLDS)]}
            for classes in sorted({one.annotations.classes for one in new.values()}):
                shown = {
                    name: keeping_gold(new.get(name, one), member_gold * (name not in new), random)
                    for name, one in projects.items()
                    if one.annotations.classes == classes
                }
                pooled = in_a_pool(shown)
                for name in (one for one in shown if one in new and new[one].has_gold.any()):
                    tables = (by_vote(new[name]), public.probabilities(shown[name]), pooled[name])
                    scores.append([right(table, new[name]) for table in tables])
        by_draw.append(np.hstack(scores).mean(axis=1))
    gains = np.diff(by_draw)[:, 1]
    error = gains.std() / np.sqrt(max(draws - 1, 1))
    cells = [
        *(f"{one:.1f}" for one in np.mean(by_draw, axis=0)),
        f"{gains.mean():+.1f} ± {error:.1f}",
    ]
    print_row([folder.name, "yes" if member_gold else "no", *cells])


def renamed(crowd: Dataset, prefix: str) -> Dataset:
    """Number the classes, and the annotators in order of work, so that any two sets match."""
    given = crowd.annotations
    rank = np.argsort(np.argsort(-np.bincount(given.annotator, None, len(given.annotators))))
    annotations = Annotations.build(
        classes=[f"{number:03}" for number in range(given.n_classes)],
        annotators=[f"{prefix}{number}" for number in rank],
        n_tasks=given.n_tasks,
        task=given.task,
        annotator=given.annotator,
        label=given.label,
    )
    return replace(crowd, annotations=annotations)


def part_of(crowd: Dataset, tasks: Indices) -> Dataset:
    names = [crowd.tasks[task] for task in tasks.tolist()]
    picked = None if crowd.picked is None else crowd.picked[tasks]
    return Dataset(names, crowd.annotations.take(tasks), crowd.gold[tasks], picked)


def halved(member: Dataset) -> list[Dataset]:
    return [part_of(member, np.arange(half, len(member.gold), 2)) for half in range(2)]


def with_false_gold(member: Dataset, labels: Indices) -> Dataset:
    return replace(member, gold=labels, picked=np.full(len(labels), Picked.RANDOM.value))


def made_up_pools(folders: Sequence[Path]) -> None:
    """Cut each single-label set into members and a new project, and also pair them wrongly."""
    random, halves = default_rng(0), {}
    for folder in folders:
        crowd = read_set(folder).dataset
        tasks = random.permutation(np.flatnonzero(crowd.has_gold))[:MOST_TASKS]
        if len(tasks) >= LEAST_TASKS:
            crowd, cut = renamed(crowd, "w"), len(tasks) // len(FOLDS)
            member = thinned(part_of(crowd, tasks[cut:]), MEMBER_VOTES, random)
            halves[folder.name] = member, thinned(part_of(crowd, tasks[:cut]), VOTES, random)

    cases: dict[str, list[tuple[list[Dataset], Dataset]]] = defaultdict(list)
    for name, (whole, new) in halves.items():
        member, n_classes = keeping_gold(whole, MEMBER_GOLD, random), new.annotations.n_classes
        swapped = with_false_gold(whole, (whole.gold + 1) % n_classes)
        cases["one member"].append(([member], new))
        cases["two members"].append((halved(member), new))
        cases["one member with swapped gold"].append(([swapped], new))
        cases["the same, beside two honest ones"].append(([swapped, *halved(member)], new))
        cases["one member whose gold is all one class"].append(
            ([with_false_gold(whole, 0 * whole.gold)], new)
        )
        others = [one for n, (one, _) in halves.items() if n != name]
        others = [one for one in others if one.annotations.n_classes == n_classes]
        for at in random.permutation(len(others))[:2]:
            other = keeping_gold(others[at], MEMBER_GOLD, random)
            cases["one member with another question"].append(([other], new))
            cases["two members with that question"].append((halved(other), new))

    print_header(["the pool has", "pairs", *(f"{n} own gold" for n in OWN_GOLD)])
    for title, pairs in cases.items():
        gains = [[_gain(*pair, own_gold, random) for pair in pairs] for own_gold in OWN_GOLD]
        print_row([title, len(pairs), *(f"{np.mean(one):+.1f} ({min(one):+.1f})" for one in gains)])


def _gain(members: Sequence[Dataset], new: Dataset, own_gold: int, random: Generator) -> float:
    shown = keeping_gold(new, own_gold, random)
    pooled = in_a_pool({"new": shown} | {f"member {n}": one for n, one in enumerate(members)})
    tables = (pooled["new"], public.probabilities(shown))
    pool, alone = (right(one, new, new.has_gold & ~shown.has_gold) for one in tables)
    return float((pool - alone).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds pools/ and crowd/")
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--made-up", action="store_true", help="pools cut from the sets of crowd/")
    options = parser.parse_args()
    root = options.data / ("crowd" if options.made_up else "pools")
    if not (folders := sorted(one.parent for one in root.glob("*/gold.csv"))):
        raise SystemExit(f"{root} holds no folder with a gold.csv")
    if options.made_up:
        made_up_pools(folders)
        return
    print_header(["set", "the members' gold", "vote", "alone", "in the pool", "gain"])
    for folder in folders:
        for member_gold in (MOST_TASKS, 0):
            new_projects(folder, options.draws, member_gold)


if __name__ == "__main__":
    main()
