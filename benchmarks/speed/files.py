"""`labelfuse aggregate` on a large file, against pandas and crowd-kit doing the same."""

import sys
from pathlib import Path

from benchmarks.big_crowd import BigCrowd, big_crowd, task_name
from benchmarks.crowd_data import print_header, print_row
from benchmarks.speed import memory
from harness.servers import LABELFUSE
from labelfuse.files.labelling.datasets import dataset_of
from labelfuse.files.read import ReadOptions, read_and_account
from labelfuse_models.core.model import Training
from labelfuse_models.kinds.classes import registry

# No loss ever improves by less than this tolerance, so it does every iteration.
_PEER = """
import sys
import pandas
from crowdkit.aggregation import DawidSkene

source, output, iterations = sys.argv[1:]
model = DawidSkene(n_iter=int(iterations), tol=float("-inf")).fit(pandas.read_csv(source))
assert len(model.loss_history_) == int(iterations)
pandas.concat([model.labels_, model.probas_], axis=1).to_csv(output)
"""


def measure(folder: Path, size: int, most_iterations: int) -> None:
    source, output = folder / "annotations.csv", folder / "labels.csv"

    def ours(method: str) -> memory.Cost:
        options = ["--method", method, "--max-iterations", str(most_iterations), "-o", str(output)]
        return memory.of_command([*LABELFUSE, "aggregate", str(source), *options])

    big_crowd(size // 10).write_csv(source)
    tenth = {method: ours(method) for method in ("dawid_skene", "auto")}
    (crowd := big_crowd(size)).write_csv(source)
    iterations = _iterations_needed(source, most_iterations)
    peer = memory.of_command(
        [sys.executable, "-c", _PEER, str(source), str(output), str(iterations)]
    )
    header = [f"{size:,} annotations", "whole process", "times faster", "of its memory", "right"]
    print_header([*header, "a tenth of the data"])
    print_row([f"crowd-kit, {iterations} iterations", peer, "", "", _accuracy(output, crowd), ""])
    for method, smaller in tenth.items():
        cost = ours(method)
        ratios = (f"{peer.seconds / cost.seconds:.1f}", f"{cost.megabytes / peer.megabytes:.2f}")
        print_row([f"`{method}`", cost, *ratios, _accuracy(output, crowd), smaller])


def _iterations_needed(source: Path, most: int) -> int:
    """Ours stops once it has settled, and the peer must not be made to do more."""
    steps: list[float] = []
    history = dataset_of(read_and_account(source, None, ReadOptions(), print))
    registry.fit("dawid_skene", history, Training(progress=steps.append, max_iterations=most))
    return len(steps)


def _accuracy(output: Path, crowd: BigCrowd) -> str:
    with output.open() as file:
        labels = dict(line.split(",", 2)[:2] for line in file)
    truth = enumerate(crowd.truth.tolist())
    right = sum(labels[task_name(task)] == crowd.classes[label] for task, label in truth)
    return f"{right / len(crowd.truth):.2%}"
