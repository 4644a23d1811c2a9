"""What a small project of ratings or tags gains from its pool, through `labelfuse aggregate`.

Each set is cut into a new project, with three answers a task and no gold, and the other members.
"""

import argparse
import io
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import public
from benchmarks.crowd_data import print_header, print_row

DRAWS, VOTES, MOST_NEW_TASKS = 5, 3, 150
POOLS = ("alone", "one member", "two members", "one with false gold", "one with mixed-up names")
Part = tuple[pd.DataFrame, pd.DataFrame]
"""Annotations and gold."""


def pools_of(votes: pd.DataFrame, gold: pd.DataFrame, draw: int) -> tuple[Part, list[list[Part]]]:
    """Give the new project, and the other members in each of `POOLS`."""
    random = np.random.default_rng(draw)
    chosen = gold["task"].sample(min(len(gold) // 4, MOST_NEW_TASKS), random_state=draw)

    def part(tasks: Sequence[str]) -> Part:
        return votes[votes["task"].isin(tasks)], gold[gold["task"].isin(tasks)]

    said, truth = part(chosen.tolist())
    new = said.sample(frac=1, random_state=draw).groupby("task").head(VOTES), truth
    rest = sorted(set(votes["task"]) - set(chosen))
    theirs, known = part(rest)
    names = theirs["annotator"].unique()
    renamed = theirs["annotator"].map(dict(zip(names, random.permutation(names), strict=True)))
    return new, [
        [],
        [(theirs, known)],
        [part(rest[::2]), part(rest[1::2])],
        [(theirs, known.assign(label=known["label"].max()))],
        [(theirs.assign(annotator=renamed), known)],
    ]


def score(kind: str, new: Part, members: Sequence[Part]) -> float:
    """Give the RMSE of ratings, or the micro-F1 of tags in per cent."""
    said = [one.assign(project=f"member {n}") for n, (one, _) in enumerate(members)]
    frame = pd.concat([new[0].assign(project="new"), *said])
    gold = pd.concat([new[1][:0], *(one for _, one in members)])
    options = ("--kind", kind, "--project-field", "project", "--picked", "random")
    printed = public.run("aggregate", frame, gold, *options)
    labels = pd.read_csv(io.StringIO(printed), dtype={"task": str}).set_index("task")
    labels, truth = labels.loc[new[1]["task"]], new[1]["label"]
    if kind == "rating":
        return float(np.sqrt(np.mean((labels["label"].to_numpy() - truth.to_numpy(float)) ** 2)))
    pairs = [
        (set(json.loads(one)), set(it.split("|")) - {"[]"})
        for one, it in zip(labels["labels"], truth, strict=True)
    ]
    return 200 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds ratings/ and tags/")
    data = parser.parse_args().data
    print_header(["set", *POOLS])
    for kind, folder in (("rating", "ratings"), ("tags", "tags")):
        for path in sorted((data / folder).glob("*/gold.csv")):
            votes, gold = (
                pd.read_csv(one, dtype=str, keep_default_na=False).replace("", "[]")
                for one in (path.with_name("annotations.csv"), path)
            )
            draws = (pools_of(votes, gold, draw) for draw in range(DRAWS))
            means = np.mean(
                [[score(kind, new, it) for it in pools] for new, pools in draws], axis=0
            )
            cells = means / means[0] if kind == "rating" else means
            digits = 3 if kind == "rating" else 1
            print_row([f"{path.parent.name}, {folder}", *(f"{one:.{digits}f}" for one in cells)])


if __name__ == "__main__":
    main()
