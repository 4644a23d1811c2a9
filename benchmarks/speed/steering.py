"""Handing out tasks and following statuses, in a small project and one of a million tasks."""

import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks.crowd_data import print_header, print_row
from harness import servers
from harness.project import ProjectClient

SMALL = 10_000
ROUNDS = 60
BATCH = 10_000


def fill(project: ProjectClient, size: int) -> None:
    """Every task has one answer. Nine in ten are the veteran's, and one in a hundred has gold."""
    for start in range(0, size, BATCH):
        numbers = range(start, start + BATCH)
        answers = [
            {"task": n, "annotator": "veteran" if n % 10 else f"a{n % 997}", "label": "xyz"[n % 3]}
            for n in numbers
        ]
        project.post("annotations", annotations=answers)
        project.post("gold", gold=[{"task": n, "label": "xyz"[n % 3]} for n in numbers[::100]])


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _next_tasks(project: ProjectClient, annotator: str) -> float:
    """The answers are posted too, but not timed."""
    began, tasks = time.perf_counter(), list[dict[str, str]]()
    while not tasks:
        tasks = project.post("next-tasks", annotator=annotator, count=10)["tasks"]
    spent = time.perf_counter() - began
    answers = [{"task": one["task"], "annotator": annotator, "label": "x"} for one in tasks]
    project.post("annotations", annotations=answers)
    return spent


def measure(postgres: servers.Postgres, folder: Path, large: int) -> None:
    with servers.production(folder, postgres, replicas=1, workers=1) as deployment:
        projects = []
        print_header(["tasks", "loaded, with statuses", "a new target", "`report` job"])
        for size in (SMALL, large):
            projects.append(project := ProjectClient.create(deployment.client(), min_annotations=2))
            loading = _seconds(partial(fill, project, size)) + _seconds(project.settled)
            project.change(target_confidence=0.95)
            times = (loading, _seconds(project.settled), _seconds(partial(project.train, "report")))
            print_row([f"{size:,}", *(f"{one:.1f} s" for one in times)])

        names = (f"newcomer-{number}" for number in count())
        work: dict[str, Callable[[ProjectClient], float]] = {
            "10 next tasks": lambda one: _next_tasks(one, next(names)),
            "the same, having answered 90%": lambda one: _next_tasks(one, "veteran"),
            "10 gold suggestions": lambda one: _seconds(partial(one.post, "gold/suggestions")),
            "100 done labels": lambda one: _seconds(
                partial(one.get, "labels", status="done", limit=100)
            ),
            "1,000 changes": lambda one: _seconds(partial(one.get, "changes")),
            "progress": lambda one: _seconds(partial(one.get, "progress")),
        }
        print_header(["median ms (and the slowest)", f"{SMALL:,} tasks", f"{large:,}", "ratio"])
        for name, run in work.items():
            small, big = zip(*([run(one) for one in projects] for _ in range(ROUNDS)), strict=True)
            cells = (f"{1e3 * median(one):.0f} ({1e3 * max(one):.0f})" for one in (small, big))
            print_row([name, *cells, f"{median(big) / median(small):.2f}"])
