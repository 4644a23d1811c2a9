"""Making a release of a small and of a large project, while another caller keeps posting."""

import threading
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from benchmarks.crowd_data import print_header, print_row
from benchmarks.speed import memory
from benchmarks.speed.steering import SMALL, fill
from harness import servers
from harness.project import ProjectClient

QUIET_SECONDS = 10


def _posts_during(project: ProjectClient, action: Callable[[], object]) -> str:
    """Time single posts to the same project, twenty a second at most."""
    done, times = threading.Event(), list[float]()

    def keep_posting() -> None:
        for number in count():
            began = time.perf_counter()
            answer = {"task": number, "annotator": f"late-{began}", "label": "x"}
            project.post("annotations", annotations=[answer])
            times.append(time.perf_counter() - began)
            if done.wait(0.05):
                return

    (poster := threading.Thread(target=keep_posting)).start()
    try:
        action()
    finally:
        done.set()
        poster.join()
    return "{:.0f}, {:.0f}, {:.0f}".format(*1e3 * np.percentile(times, [50, 99, 100]))


def _row(deployment: servers.Deployment, size: int) -> list[str]:
    project, pid = ProjectClient.create(deployment.client()), deployment.processes[0].pid
    project.http.timeout = None
    fill(project, size)
    project.settled()
    poster, costs = ProjectClient(deployment.client(), project.name), list[memory.Cost]()
    release = partial(project.post, "releases", name="v1")
    wait = partial(time.sleep, QUIET_SECONDS)
    quiet = _posts_during(poster, lambda: costs.append(memory.during(wait, pid)))
    busy = _posts_during(poster, lambda: costs.append(memory.during(release, pid)))
    drawn = memory.during(partial(project.post, "spot-checks", release="v1"), pid)
    idle, made = costs
    return [f"{size:,}", f"{idle.megabytes:,.0f} MB", str(made), quiet, busy, str(drawn)]


def measure(postgres: servers.Postgres, folder: Path, large: int) -> None:
    with servers.production(folder, postgres, replicas=1, workers=0) as deployment:
        posts = "posts {}: median, p99 and slowest ms"
        timed = map(posts.format, ("before", "meanwhile"))
        print_header(["tasks", "memory before", "release", *timed, "spot check"])
        for size in (SMALL, large):
            print_row(_row(deployment, size))
