"""What the parts of the collection benchmark share."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from labelfuse_models.core.data import Dataset, Floats, Mask, positions
from labelfuse_models.core.metrics import credit
from labelfuse_models.core.probability import normalise

TEN_SETS = ("dog", "face", "ms", "product", "relevance", "rte", "sp", "tweet", "web", "zencrowd_us")
DRAWS = 3


def by_vote(dataset: Dataset) -> Floats:
    return normalise(dataset.annotations.votes())


def right(table: Floats, crowd: Dataset, scored: Mask | None = None) -> Floats:
    """In per cent, for each scored task, which by default are all with a known truth."""
    scored = crowd.has_gold if scored is None else scored
    return 100 * credit(table[scored], crowd.gold[scored])


def worst(gaps: Mapping[str, float]) -> str:
    name = min(gaps, key=gaps.__getitem__)
    return f"{gaps[name]:+.1f} ({name})"


def mean(values: Iterable[float]) -> float:
    return float(np.mean(list(values)))


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def history_of(votes: Sequence[tuple[str, str, str]], truth: Mapping[str, str]) -> Dataset:
    """From (task, annotator, label). Of a repeated task and annotator, the last counts."""
    current = {(task, who): label for task, who, label in votes}
    tasks, people = (positions(dict.fromkeys(side)) for side in zip(*current, strict=True))
    classes = positions(sorted({*current.values(), *truth.values()}))
    if len(classes) == 1:
        classes["never given"] = 1
    return Dataset.build(
        classes=list(classes),
        annotators=list(people),
        tasks=list(tasks),
        gold={tasks[task]: classes[label] for task, label in truth.items() if task in tasks},
        task=[tasks[task] for task, _ in current],
        annotator=[people[who] for _, who in current],
        label=[classes[label] for label in current.values()],
    )
