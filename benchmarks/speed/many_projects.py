"""Reads and posts that are spread over many trained projects, against those on one."""

import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import psutil
import psycopg

from benchmarks.big_crowd import PER_TASK, big_crowd
from benchmarks.crowd_data import print_header, print_row
from benchmarks.speed import routes
from benchmarks.speed.load import Pace, Target
from harness import servers
from harness.project import ProjectClient

ANNOTATIONS, ANNOTATORS, GOLD = 900, 18, 60
ROUNDS, IDLE_SECONDS = 3, 10
BURST_POSTS, BURST_PROJECTS = 950, 500
STEADY_RATES, STEADY_SECONDS = (100, 200), 10

_OLDEST_WAITING = """
    SELECT (SELECT min(created_at) FROM outbox), (SELECT min(created_at) FROM status_queue)
"""
_IS_SWEEPING = """
    SELECT count(*) FROM projects LEFT JOIN project_progress AS kept ON kept.project_id = id
    WHERE coalesce(kept.revision, 0) <> projects.revision
    OR swept_to IS NOT NULL OR sweep_due_at > 0
"""


class Platform:
    """Every project has the same annotations, and its own copy of the first one's model."""

    def __init__(self, service: routes.Service, size: int) -> None:
        self._session = psycopg.connect(
            service.deployment.settings["database_url"], autocommit=True
        )
        self.api = psutil.Process(service.deployment.processes[1].pid)
        http, crowd = service.project.http, big_crowd(ANNOTATIONS, n_annotators=ANNOTATORS)
        self.projects = [
            ProjectClient.create(http, crowd.classes, name=f"p{n}") for n in range(size)
        ]
        body = crowd.body(0, ANNOTATIONS)
        with ThreadPoolExecutor(2) as pool:
            list(
                pool.map(lambda one: Target(http, one.path).post_batches([body], 1), self.projects)
            )
        first = self.projects[0]
        first.post_all("gold", [one | {"picked": "random"} for one in crowd.gold(GOLD)])
        first.train("auto")
        self._copy_models()
        self.settle()
        anywhere = f'/v1/projects/p" .. math.random(1, {size - 1}) .. "'
        self.one, self.all = Target(http, self.projects[1].path), Target(http, anywhere)
        self._posted = 0

    def _copy_models(self) -> None:
        described = self._session.execute("SELECT * FROM model_versions LIMIT 0").description or ()
        columns = ", ".join(one.name for one in described if one.name != "project_id")
        self._session.execute(
            f"""
            INSERT INTO model_versions (project_id, {columns})
            SELECT others.id, {columns} FROM model_versions,
            (SELECT id FROM projects WHERE name ~ '^p[1-9][0-9]{{0,4}}$') AS others;
            UPDATE projects SET revision = revision + 1,
            promotions = (SELECT promotions FROM projects WHERE name = 'p0')
            WHERE name ~ '^p[1-9][0-9]{{0,4}}$'
            """.encode()
        )

    def seconds_to_statuses(self) -> float:
        began = time.perf_counter()
        while any(self._session.execute(_OLDEST_WAITING).fetchall()[0]):
            time.sleep(0.02)
        return time.perf_counter() - began

    def settle(self) -> None:
        self.seconds_to_statuses()
        while self._session.execute(_IS_SWEEPING).fetchall()[0][0]:
            time.sleep(0.2)

    def post(self, projects: Sequence[ProjectClient], count: int, *, gap: float = 0) -> None:
        """Post single annotations of new tasks, by annotators whom the models know."""
        began, first = time.perf_counter(), self._posted
        self._posted += count

        def post_one(number: int) -> None:
            time.sleep(max(began + number * gap - time.perf_counter(), 0))
            item = {"task": f"new{first + number}", "annotator": "worker-0", "label": "class-0"}
            random.choice(projects).post("annotations", annotations=[item])

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(post_one, range(count)))

    def idle_share(self) -> float:
        self.settle()
        time.sleep(2)
        self.api.cpu_percent()
        time.sleep(IDLE_SECONDS)
        return self.api.cpu_percent() / 100


def measure(postgres: servers.Postgres, folder: Path, size: int) -> None:
    with routes.service(postgres, folder / "projects", big_crowd(PER_TASK)) as service:
        api = psutil.Process(service.deployment.processes[1].pid)
        api.cpu_percent()
        time.sleep(IDLE_SECONDS)
        empty = f"{api.cpu_percent():.1f}% of a core and {api.memory_info().rss / 2**20:.0f} MB"
        platform = Platform(service, size)
        idle = f"{platform.idle_share():.1%} and {api.memory_info().rss / 2**20:.0f} MB"
        print(f"Idle, the API takes {empty} with one project, and {idle} with {size:,}.")
        _compare(platform, size)
        print_header(["single posts", "seconds from the last post to its status"])
        platform.post(platform.projects[1 : BURST_PROJECTS + 1], BURST_POSTS)
        print_row([f"{BURST_POSTS} at once", f"{platform.seconds_to_statuses():.1f}"])
        for rate in STEADY_RATES:
            platform.settle()
            platform.post(platform.projects[1:], rate * STEADY_SECONDS, gap=1 / rate)
            print_row([f"{rate} a second", f"{platform.seconds_to_statuses():.1f}"])


def _compare(platform: Platform, size: int) -> None:
    lags: dict[Target, list[float]] = {platform.one: [], platform.all: []}

    def read(method: str, target: Target, _turn: int) -> Pace:
        return target.read(method, ANNOTATIONS // PER_TASK, routes.SECONDS)

    def post(target: Target, turn: int) -> Pace:
        first = 10_000 * (1 + 2 * turn + (target is platform.all))
        pace = target.post_singly(first, routes.SECONDS, ANNOTATORS)
        lags[target].append(platform.seconds_to_statuses())
        platform.settle()
        return pace

    for project in platform.projects:  # so that every model has been loaded
        project.get("labels", limit=1, method="dawid_skene")
    print_header(["work", "on one project, a second", f"on {size:,}", "ratio"])
    work: dict[str, Callable[[Target, int], Pace]] = {
        "read": partial(read, "auto"),
        "read `dawid_skene`, which is never cached": partial(read, "dawid_skene"),
        "post one": post,
    }
    for name, run in work.items():
        one, spread = zip(*([run(it, turn) for it in lags] for turn in range(ROUNDS)), strict=True)
        print_row([name, routes.rate(one), routes.rate(spread), routes.ratio(spread, one)])
    print_row(["seconds until the statuses", *(f"{median(one):.1f}" for one in lags.values()), ""])
