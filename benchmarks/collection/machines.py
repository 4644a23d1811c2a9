"""Models beside three people a task: real language models, and simulated copies of one model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.collection.scoring import DRAWS, TEN_SETS, by_vote, mean, right, worst
from benchmarks.crowd_data import CrowdSet, print_header, print_row
from benchmarks.public import probabilities
from harness import designs
from labelfuse.files.labelling.datasets import dataset_of
from labelfuse.files.read import ReadOptions, read_and_account
from labelfuse_models.core.data import Dataset, Mask, Picked

REAL_DRAWS = 10
SIMULATED = {
    "five copies of a model that is 60% right": {"accuracy": 0.6, "copies": 5, "noise": 0.1},
    "five copies of a model that is 70% right": {"accuracy": 0.7, "copies": 5, "noise": 0.1},
    "one model that is 95% right": {"accuracy": 0.95, "copies": 1, "noise": 0},
}


def _shown(crowd: Dataset, n_gold: int, draw: int) -> tuple[Dataset, Mask]:
    """Random gold, and the tasks that are left to score."""
    tasks = np.random.default_rng(draw).permutation(np.flatnonzero(crowd.has_gold))[:n_gold]
    is_hidden = ~np.isin(np.arange(len(crowd.tasks)), tasks)
    shown = replace(crowd.hiding_gold(is_hidden), picked=~is_hidden * Picked.RANDOM.value)
    return shown, crowd.has_gold & is_hidden


def _real(whole: Dataset, n_gold: int, draw: int) -> list[float]:
    crowd = designs.with_overlap(whole, "three each", draw)
    dataset, scored = _shown(crowd, n_gold, draw)
    sides = [replace(crowd, annotations=one) for one in crowd.annotations.people_and_machines()]
    tables = [*map(by_vote, (*sides, crowd)), probabilities(dataset)]
    return [right(table, crowd, scored).mean() for table in tables]


def _gain(crowd: Dataset, model: Mapping[str, float], n_gold: int, draw: int) -> float:
    people = designs.with_overlap(crowd, "three each", draw)
    both = designs.with_model(
        people,
        accuracy=model["accuracy"],
        copies=int(model["copies"]),
        noise=model["noise"],
        seed=draw + DRAWS,
    )
    scored = _shown(people, n_gold, draw)[1]
    before, after = (
        right(probabilities(_shown(one, n_gold, draw)[0]), crowd, scored).mean()
        for one in (people, both)
    )
    return float(after - before)


def run(data: Path, crowds: Sequence[CrowdSet]) -> None:
    print_header(
        ["set", "gold", "people's vote", "models' vote", "joint vote", "auto", "worst draw"]
    )
    options = ReadOptions(machines=designs.MACHINES.machines)
    for gold in sorted(data.glob("*/gold.csv")):
        whole = dataset_of(
            read_and_account(gold.with_name("annotations.csv"), gold, options, lambda _: None)
        )
        for n_gold in (50, 0):
            draws = np.array([_real(whole, n_gold, draw) for draw in range(REAL_DRAWS)])
            cells = [f"{one:.1f}" for one in draws.mean(axis=0)]
            cells[0] = cells[0] if whole.annotations.people_per_task.any() else ""
            gap = (draws[:, 3] - draws[:, :2].max(axis=1)).min()
            print_row([gold.parent.name, n_gold, *cells, f"{gap:+.1f}"])

    print_header(["added to three people", "gold", "points gained", "worst set"])
    for title, model in SIMULATED.items():
        for n_gold in (0, 50):
            gains = {
                one.name: mean(_gain(one.dataset, model, n_gold, n) for n in range(DRAWS))
                for one in crowds
                if one.name in TEN_SETS
            }
            print_row([title, n_gold, f"{mean(gains.values()):+.2f}", worst(gains)])
