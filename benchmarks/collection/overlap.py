"""`auto` against the vote with no gold: under each overlap design, and on small projects."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.collection.scoring import (
    DRAWS,
    by_vote,
    history_of,
    mean,
    right,
    rows_of,
    worst,
)
from benchmarks.crowd_data import CrowdSet, print_header, print_row
from benchmarks.public import probabilities
from harness import designs
from labelfuse_models.core.data import Dataset

POOL_DRAWS = 10


def against_vote(crowds: Sequence[Dataset]) -> tuple[float, float]:
    """The accuracy of `auto` and of the vote, over all of these crowds' tasks together."""
    ours = [right(probabilities(designs.without_gold(one)), one) for one in crowds]
    votes = [right(by_vote(one), one) for one in crowds]
    return float(np.concatenate(ours).mean()), float(np.concatenate(votes).mean())


def run(crowds: Sequence[CrowdSet]) -> None:
    print_header(["annotations kept", "auto", "vote", "worst set"])
    for design in designs.OVERLAP_DESIGNS:
        by_set = {
            crowd.name: against_vote(
                [designs.with_overlap(crowd.dataset, design, draw) for draw in range(DRAWS)],
            )
            for crowd in crowds
        }
        means = (f"{mean(side):.2f}" for side in zip(*by_set.values(), strict=True))
        print_row([design, *means, worst({n: ours - vote for n, (ours, vote) in by_set.items()})])


def projects_in(folder: Path) -> list[Dataset]:
    """Those that have gold."""
    votes, truths = defaultdict(list), defaultdict[str, dict[str, str]](dict)
    for row in rows_of(folder / "annotations.csv"):
        votes[row["project"]].append((row["task"], row["annotator"], row["label"]))
    for row in rows_of(folder / "gold.csv"):
        truths[row["project"]][row["task"]] = row["label"]
    return [history_of(votes[name], truth) for name, truth in truths.items()]


def run_pools(data: Path) -> None:
    print_header(
        ["collection", "three votes: auto", "vote", "worst draw", "all votes: auto", "vote"]
    )
    for folder in sorted(one.parent for one in data.glob("*/gold.csv")):
        projects = projects_in(folder)
        draws = [
            against_vote(
                [
                    designs.with_overlap(one, "three each", 100 * draw + n)
                    for n, one in enumerate(projects)
                ]
            )
            for draw in range(POOL_DRAWS)
        ]
        thinned, whole = (
            [f"{one:.1f}" for one in pair]
            for pair in (np.mean(draws, axis=0), against_vote(projects))
        )
        print_row(
            [folder.name, *thinned, f"{min(ours - vote for ours, vote in draws):+.1f}", *whole]
        )
