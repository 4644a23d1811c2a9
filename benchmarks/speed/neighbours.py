"""What one project's heaviest work does to another project's reads and statuses."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path

import httpx
import numpy as np
import psutil

from benchmarks.big_crowd import big_crowd, task_name
from benchmarks.crowd_data import print_header, print_row
from benchmarks.speed import memory, routes
from benchmarks.speed.load import Target
from harness import servers
from harness.project import ProjectClient
from labelfuse.limits import MAX_CLASSES, MAX_PAGE_ITEMS, MAX_TEXT_CHARACTERS

QUIET_SECONDS, READ_GAP_SECONDS = 10, 0.02
LONG_TASK, CROWDED_POST = 5_000, 10_000
SURVEY = 1_000
"""Its tasks, and the annotators who each answer all of them."""

_numbers = count()


def measure(postgres: servers.Postgres, folder: Path, size: int) -> None:
    small, large = big_crowd(6_000, n_annotators=60), big_crowd(size)
    with routes.service(postgres, folder / "neighbours", small) as service:
        service.fill(small)
        service.project.post_all("gold", small.gold(100))
        service.job("auto")
        client, pid = service.deployment.client, service.deployment.processes[1].pid
        bodies = [large.body(at, at + 5_000) for at in range(0, size, 5_000)]
        importer = ProjectClient.create(client(), large.classes)
        wide, long = _many_classes(client, MAX_CLASSES), _many_classes(client, 100)
        wide.post_all("annotations", _answers(wide, 3 * MAX_PAGE_ITEMS, per_task=3, people=300))
        long.post_all("annotations", _answers(long, LONG_TASK, per_task=LONG_TASK))
        wide.settled()
        long.settled()
        crowded, survey = _many_classes(client, MAX_CLASSES), _survey(client)

        def answer_the_survey() -> None:
            answers = _answers(survey, SURVEY, per_task=1)
            survey.post_all("annotations", [one | {"annotator": "late"} for one in answers])
            survey.settled()

        def post_crowded() -> None:
            crowded.post_all("annotations", _answers(crowded, CROWDED_POST, per_task=5))
            crowded.settled()

        def export_four() -> None:
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(partial(_download, importer), ["export/labels"] * 4))

        loads: dict[str, Callable[[], object]] = {
            "nothing": partial(time.sleep, QUIET_SECONDS),
            f"importing {size:,} annotations": lambda: Target.of(importer).post_batches(
                bodies, size
            ),
            "four exports of their labels": export_four,
            f"a page of {MAX_PAGE_ITEMS:,} labels with {MAX_CLASSES} classes": partial(
                _download, wide, f"labels?limit={MAX_PAGE_ITEMS}"
            ),
            f"one post by {CROWDED_POST:,} annotators, with {MAX_CLASSES} classes": post_crowded,
            f"explaining {LONG_TASK:,} annotations, with 100 classes": partial(
                _download, long, "explanation?task=t0"
            ),
            f"adding to {SURVEY:,} tasks with {SURVEY:,} annotations each": answer_the_survey,
            "reading their labels": partial(_download, survey, f"labels?limit={SURVEY}"),
            "listing them with the longest texts": partial(
                _download, survey, f"tasks?limit={SURVEY}"
            ),
        }
        columns = ["its time and the API's memory", "reads' p99, ms", "times the quiet p99"]
        print_header(["one project is", *columns, "slowest status, s"])
        quiet = 0.0
        for name, load in loads.items():
            # Or what the last load set off in the background would count toward this one.
            servers.wait_until(lambda: psutil.Process(pid).cpu_percent(interval=4) < 10)
            cost, p99, lag = _beside(service.project, partial(memory.during, load, pid))
            quiet = quiet or p99
            print_row([name, cost, f"{p99:.0f}", f"{p99 / quiet:.1f}", f"{lag:.1f}"])


def _many_classes(client: Callable[[], httpx.Client], n_classes: int) -> ProjectClient:
    return ProjectClient.create(client(), [f"class-{n}" for n in range(n_classes)])


def _survey(client: Callable[[], httpx.Client]) -> ProjectClient:
    survey, text = _many_classes(client, 3), "語" * MAX_TEXT_CHARACTERS
    for start in range(0, SURVEY, 20):
        survey.post("tasks", tasks=[{"task": f"t{start + n}", "text": text} for n in range(20)])
    survey.post_all("annotations", _answers(survey, SURVEY**2, per_task=SURVEY, people=SURVEY))
    survey.settled()
    return survey


def _answers(
    project: ProjectClient, size: int, *, per_task: int, people: int | None = None
) -> list[dict[str, str]]:
    classes = project.http.get(project.path).json()["classes"]
    labels = np.random.default_rng(0).choice(classes, size).tolist()
    return [
        {"task": f"t{n // per_task}", "annotator": f"a{n % (people or size)}", "label": label}
        for n, label in enumerate(labels)
    ]


def _download(project: ProjectClient, route: str) -> None:
    with project.http.stream("GET", f"{project.path}/{route}", timeout=600) as reply:
        reply.raise_for_status()
        sum(map(len, reply.iter_raw()))


def _beside(
    neighbour: ProjectClient, load: Callable[[], memory.Cost]
) -> tuple[memory.Cost, float, float]:
    """Give the load's cost, the neighbour's p99 of reads, and its longest wait for a status."""

    def read() -> float:
        seconds: list[float] = []
        while not running.done() or not seconds:
            began = time.perf_counter()
            neighbour.label(task_name(len(seconds) % 1_000))
            seconds.append(time.perf_counter() - began)
            time.sleep(READ_GAP_SECONDS)
        return 1_000 * float(np.percentile(seconds, 99))

    def post() -> float:
        waits, page = [0.0], neighbour.get("changes", limit=10_000)
        while not running.done():
            item = {"task": f"new{next(_numbers)}", "annotator": "worker-0", "label": "class-0"}
            neighbour.post("annotations", annotations=[item])
            began = time.perf_counter()
            while item["task"] not in (one["task"] for one in page["changes"]):
                time.sleep(0.1)
                page = neighbour.get("changes", cursor=page["next_cursor"])
            waits.append(time.perf_counter() - began)
        return max(waits)

    with ThreadPoolExecutor(3) as pool:
        running = pool.submit(load)
        reads, posts = pool.submit(read), pool.submit(post)
    return running.result(), reads.result(), posts.result()
