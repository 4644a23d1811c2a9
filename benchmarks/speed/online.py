"""One new annotation and its task's new label, against crowd-kit fitting Dawid-Skene again."""

import time
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import crowd_data
from benchmarks.crowd_data import print_header, print_row
from harness import servers
from harness.project import ProjectClient

ARRIVALS = 300
REFITS = 3


def measure(postgres: servers.Postgres, folder: Path, data: Path) -> None:
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    crowd = crowd_data.read_set(data)
    rows = crowd.annotation_rows(
        np.random.default_rng(0).permutation(len(crowd.dataset.annotations))
    )
    with servers.production(folder, postgres, replicas=1, workers=1) as deployment:
        project = ProjectClient.create(deployment.client(), crowd.dataset.annotations.classes)
        project.post_all("annotations", rows[ARRIVALS:])
        project.post_all("gold", crowd.gold_rows(crowd.scored & (crowd.fold != 0)))
        project.train("auto")
        ours = []
        for row in rows[:ARRIVALS]:
            began = time.perf_counter()
            project.post("annotations", annotations=[row])
            project.label(row["task"])
            ours.append(time.perf_counter() - began)

    frame, theirs = pd.DataFrame(rows).rename(columns={"annotator": "worker"}), []
    for _ in range(REFITS):
        began = time.perf_counter()
        iterations = len(DawidSkene().fit(frame).loss_history_)
        theirs.append(time.perf_counter() - began)
    print_header([data.name, "labelfuse, over HTTP", "crowd-kit", "times faster"])
    refit = f"{median(theirs):.2f} s, for {iterations} iterations"
    speed_up = f"{median(theirs) / median(ours):,.0f}"
    print_row(["post one and read its label", f"{1000 * median(ours):.1f} ms", refit, speed_up])
