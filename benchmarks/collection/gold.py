"""What each way of picking true gold gains over having none."""

from collections.abc import Sequence

import numpy as np

from benchmarks.collection.scoring import DRAWS, TEN_SETS, mean, right, worst
from benchmarks.crowd_data import CrowdSet, print_header, print_row
from benchmarks.public import probabilities
from harness import designs
from labelfuse_models.core.data import Dataset, Floats


def _gains(crowd: Dataset, design: str, blind: Floats, draw: int) -> list[float]:
    """The points gained over no gold, undeclared and then declared."""
    declared, scored = designs.with_gold(crowd, design, blind, draw)
    tables = (blind, probabilities(designs.undeclared(declared)), probabilities(declared))
    before, *after = (right(one, crowd, scored).mean() for one in tables)
    return [one - before for one in after]


def run(crowds: Sequence[CrowdSet]) -> None:
    sets = {crowd.name: crowd.dataset for crowd in crowds if crowd.name in TEN_SETS}
    blind = {name: probabilities(designs.without_gold(one)) for name, one in sets.items()}
    print_header(["gold", "undeclared", "worst set", "declared", "worst set"])
    for design in designs.GOLD_DESIGNS:
        by_set = {
            name: np.mean([_gains(crowd, design, blind[name], n) for n in range(DRAWS)], axis=0)
            for name, crowd in sets.items()
        }
        cells = [design]
        for side in range(2):
            points = {name: one[side] for name, one in by_set.items()}
            cells += [f"{mean(points.values()):+.2f}", worst(points)]
        print_row(cells)
