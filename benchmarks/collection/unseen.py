"""With no gold, on sets of other kinds that are recast as classes, and on simulated crowds."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.collection.scoring import by_vote, history_of, mean, right, rows_of
from benchmarks.crowd_data import print_header, print_row
from benchmarks.public import probabilities
from harness import designs
from labelfuse_models.core.data import Dataset, Floats

RATINGS = ("movie-reviews", "politifact-s6", "snow-emotions")
TAGS = ("sonyc-coarse", "sonyc-fine")
COMPARISONS = ("light-fields", "reading-difficulty", "us-presidents")
SIMULATED_SEEDS = range(10_000, 10_200)
CLEARLY_WORSE = -3


def _as_thirds(folder: Path) -> Iterator[Dataset]:
    """Ratings, cut where the true ones divide into three equal parts."""
    truth = {row["task"]: float(row["label"]) for row in rows_of(folder / "gold.csv")}
    cuts = np.quantile(list(truth.values()), [1 / 3, 2 / 3])
    rows = rows_of(folder / "annotations.csv")
    votes = [
        (one["task"], one["annotator"], str((float(one["label"]) > cuts).sum())) for one in rows
    ]
    yield history_of(votes, {task: str((value > cuts).sum()) for task, value in truth.items()})


def _as_yes_or_no(folder: Path) -> Iterator[Dataset]:
    """A project for each tag."""
    rows, gold = (rows_of(folder / name) for name in ("annotations.csv", "gold.csv"))
    for tag in sorted({tag for one in gold for tag in one["label"].split("|") if tag}):
        votes = [
            (one["task"], one["annotator"], str(tag in one["label"].split("|"))) for one in rows
        ]
        yield history_of(votes, {one["task"]: str(tag in one["label"].split("|")) for one in gold})


def _as_pairs(folder: Path) -> Iterator[Dataset]:
    """Whether the item that sorts first wins. Pairs of equal score have no truth."""
    scores = {row["item"]: float(row["score"]) for row in rows_of(folder / "gold.csv")}
    votes, truth = [], {}
    for row in rows_of(folder / "annotations.csv"):
        first, second = sorted((row["left"], row["right"]))
        votes.append((task := f"{first} | {second}", row["annotator"], str(row["label"] == first)))
        if scores[first] != scores[second]:
            truth[task] = str(scores[first] > scores[second])
    yield history_of(votes, truth)


def _accuracies(crowds: list[Dataset]) -> Floats:
    """Of the vote, Dawid-Skene and `auto`."""

    def each(crowd: Dataset) -> list[Floats]:
        blind = designs.without_gold(crowd)
        tables = (
            by_vote(blind),
            probabilities(blind, "dawid_skene"),
            probabilities(blind),
        )
        return [right(table, crowd) for table in tables]

    return np.asarray(np.hstack(list(map(each, crowds))).mean(axis=1))


def run(data: Path) -> None:
    print_header(["set", "vote", "dawid_skene", "auto"])
    kinds = (
        ("ratings", RATINGS, _as_thirds),
        ("tags", TAGS, _as_yes_or_no),
        ("comparisons", COMPARISONS, _as_pairs),
    )
    real = {
        name: _accuracies(list(recast(data / kind / name)))
        for kind, names, recast in kinds
        for name in names
    }
    simulated = np.array([_accuracies([designs.varied_crowd(seed)]) for seed in SIMULATED_SEEDS])
    means = {
        "mean of these": np.mean(list(real.values()), axis=0),
        f"{len(simulated)} simulated crowds": simulated.mean(axis=0),
    }
    for name, row in (real | means).items():
        print_row([name, *(f"{one:.1f}" for one in row)])
    for name, gaps in zip(
        ("dawid_skene", "auto"), (simulated[:, 1:] - simulated[:, :1]).T, strict=True
    ):
        share = mean(gaps < CLEARLY_WORSE)
        print(
            f"\n{name} is over 3 points under the vote on {share:.1%} of the simulated "
            f"crowds, at worst by {-gaps.min():.1f}"
        )
