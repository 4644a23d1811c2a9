"""Lopsided data, each against even data of the same size."""

import time
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.big_crowd import PER_TASK, big_crowd, task_name
from benchmarks.crowd_data import print_header, print_row
from benchmarks.speed import routes
from benchmarks.speed.load import Target
from harness import servers
from harness.project import ProjectClient

SHAPES: dict[str, dict[str, Any]] = {
    "even": {},
    "arriving in random order": {"shuffled": True},
    "one annotator does a third": {"busiest_share": 1 / 3},
    "one task has 5,000": {"longest_task": 5_000},
    "200 classes": {"n_classes": 200},
}


def measure(postgres: servers.Postgres, folder: Path, size: int) -> None:
    columns = ["loaded a second", "`auto` job", "reads a second", "post and read the longest task"]
    print_header([f"{size:,} annotations", *columns])
    for number, (name, shape) in enumerate(SHAPES.items()):
        crowd = big_crowd(size, **shape)
        with routes.service(postgres, folder / f"shape-{number}", crowd) as service:
            loading = service.fill(crowd)
            service.project.post_all("gold", crowd.gold(routes.LEAST_GOLD)[1:])
            job = service.job("auto")
            round_trip = _round_trip(service.project)
            reads = Target.of(service.project).read("auto", size // PER_TASK, routes.SECONDS)
        print_row([name, f"{loading.per_second:,.0f}", job, f"{reads.per_second:,.0f}", round_trip])


def _round_trip(project: ProjectClient) -> str:
    seconds = []
    for number in range(21):
        began = time.perf_counter()
        item = {"task": task_name(0), "annotator": f"late-{number}", "label": "class-0"}
        project.post("annotations", annotations=[item])
        project.label(task_name(0))
        seconds.append(time.perf_counter() - began)
    return f"{1000 * median(seconds):.0f} ms"
