"""SuperLA through the whole service: HTTP, Postgres, a worker, and labels read from ONNX.

Each fold is a project that gets every annotation, and the gold of the other three folds.
"""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks import crowd_data
from benchmarks.crowd_data import FOLDS, CrowdSet, print_header, print_row
from harness import servers
from harness.project import ProjectClient
from labelfuse_models.core.data import Floats
from labelfuse_models.core.metrics import score

METHODS = ("superla", "majority")


def label_fold(deployment: servers.Deployment, crowd: CrowdSet, fold: int) -> Floats:
    """(methods, the fold's tasks, classes)"""
    classes = crowd.dataset.annotations.classes
    project = ProjectClient.create(deployment.client(), classes)
    project.post_all("annotations", crowd.annotation_rows())
    project.post_all("gold", crowd.gold_rows(crowd.scored & (crowd.fold != fold)))
    (trained,) = project.train("superla")["result"]["models"]
    if trained["held_back"]:
        print(f"{crowd.name}, fold {fold}, is promoted by hand: {trained['held_back']}")
        project.post(f"models/{trained['version']}/promote")
    tasks = [one["task"] for one in crowd.gold_rows(crowd.fold == fold)]
    return np.array([project.probabilities(tasks, classes, method) for method in METHODS])


def main() -> None:
    parser = crowd_data.argument_parser(__doc__)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.postgres() as postgres,
        servers.production(
            Path(folder), postgres, replicas=1, workers=arguments.workers
        ) as running,
        ThreadPoolExecutor(len(FOLDS)) as pool,
    ):
        print(f"Served by {running.client().get('/healthz').json()['execution_provider']}")
        print_header(["set", "majority", "superla", "log loss", "ECE"])
        figures = []
        for path in crowd_data.set_folders(arguments):
            crowd = crowd_data.read_set(path)
            folds = [pool.submit(label_fold, running, crowd, fold) for fold in FOLDS]
            probabilities = np.concatenate([fold.result() for fold in folds], axis=1)
            gold = np.concatenate([crowd.dataset.gold[crowd.fold == fold] for fold in FOLDS])
            ours, vote = (score(table, gold) for table in probabilities)
            figures.append([100 * vote.accuracy, 100 * ours.accuracy, ours.log_loss, ours.ece])
            print_figures(crowd.name, figures[-1])
        print_figures("mean", np.mean(figures, axis=0).tolist())


def print_figures(name: str, figures: list[float]) -> None:
    print_row([name, *(f"{x:.2f}" for x in figures[:2]), *(f"{x:.3f}" for x in figures[2:])])


if __name__ == "__main__":
    main()
