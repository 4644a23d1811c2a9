"""The public crowd-labelling sets: a folder each, with `annotations.csv` and `gold.csv`."""

import argparse
import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from labelfuse.files.labelling.datasets import dataset_of
from labelfuse.files.read import ReadOptions, read_and_account
from labelfuse_models.core.data import Dataset, Indices, Mask, Picked

FOLDS = range(4)
NO_FOLD = -1
SITUATIONS = ("none", "50 tasks", "three folds")
TUNING_SETS = {"bird", "dog", "duck", "face", "rte", "trec", "web"}
TUNING_SETS |= {"zencrowd_all", "zencrowd_in", "zencrowd_us"}
"""`auto`'s design and constants were chosen on these. The other ten are held out."""


@dataclass(frozen=True)
class CrowdSet:
    name: str
    dataset: Dataset
    """With all of its gold."""
    fold: Indices

    @property
    def scored(self) -> Mask:
        return np.asarray(self.fold != NO_FOLD)

    def splits(self, situation: str, draw: int = 0) -> Iterator[tuple[Mask, Mask]]:
        """Yield the tasks whose gold is shown, and those that are scored."""
        if situation == "none":
            yield np.zeros_like(self.scored), self.scored
            return
        for fold in FOLDS:
            shown = self.scored & (self.fold != fold)
            if situation == "50 tasks":
                random = np.random.default_rng(draw * len(FOLDS) + fold)
                drawn = random.choice(np.flatnonzero(shown), 50, replace=False)
                shown = np.isin(np.arange(len(shown)), drawn)
            yield shown, self.fold == fold

    def showing(self, tasks: Mask) -> Dataset:
        """With the gold of these tasks, declared as random."""
        return replace(self.dataset.hiding_gold(~tasks), picked=tasks * Picked.RANDOM.value)

    def annotation_rows(self, entries: Iterable[int] | None = None) -> list[dict[str, str]]:
        given = self.dataset.annotations
        return [
            {
                "task": self.dataset.tasks[given.task[entry]],
                "annotator": given.annotators[given.annotator[entry]],
                "label": given.classes[given.label[entry]],
            }
            for entry in (range(len(given)) if entries is None else entries)
        ]

    def gold_rows(self, tasks: Mask) -> list[dict[str, str]]:
        classes, gold = self.dataset.annotations.classes, self.dataset.gold
        return [
            {"task": self.dataset.tasks[task], "label": classes[gold[task]], "picked": "random"}
            for task in np.flatnonzero(tasks).tolist()
        ]


def _ignore(_note: str) -> None:
    pass


def read_set(folder: Path) -> CrowdSet:
    dataset = dataset_of(
        read_and_account(folder / "annotations.csv", folder / "gold.csv", ReadOptions(), _ignore)
    )
    with (folder / "gold.csv").open(newline="") as file:
        fold = {row["task"]: int(row["fold"]) for row in csv.DictReader(file)}
    return CrowdSet(folder.name, dataset, np.array([fold.get(t, NO_FOLD) for t in dataset.tasks]))


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the sets")
    parser.add_argument("--sets", nargs="+", help="only these sets")
    return parser


def set_folders(arguments: argparse.Namespace) -> list[Path]:
    names = arguments.sets or [one.parent.name for one in arguments.data.glob("*/gold.csv")]
    if not names:
        raise SystemExit(f"{arguments.data} holds no folder with a gold.csv")
    return [arguments.data / name for name in sorted(names)]


def print_row(cells: Sequence[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(cells: Sequence[str]) -> None:
    print()
    print_row(cells)
    print("|" + "---|" * len(cells))
