"""Reads and posts of ratings, tags and comparisons, against those of classes."""

from pathlib import Path

import orjson

from benchmarks.big_crowd import PER_TASK, big_crowd, task_name
from benchmarks.crowd_data import print_header, print_row
from benchmarks.speed import routes
from benchmarks.speed.load import Pace, Target
from harness import servers
from harness.kinds import SETTINGS, crowd
from harness.project import ProjectClient

TASKS, GOLD, ROUNDS, BATCHES = 3_000, 100, 3, 20

ANSWERS: dict[str, dict[str, object]] = {
    "class": {"label": "class-1"},
    "rating": {"label": 4},
    "tags": {"label": ["art", "news"]},
    "comparison": {"left": "item1", "right": "item2", "label": "item2"},
}


def measure(postgres: servers.Postgres, folder: Path) -> None:
    classes = big_crowd(TASKS * PER_TASK, n_annotators=12)
    with routes.service(postgres, folder / "kinds", classes) as service:
        service.fill(classes)
        service.project.post_all("gold", classes.gold(GOLD))
        projects = {"class": service.project}
        for kind, settings in SETTINGS.items():
            projects[kind] = project = ProjectClient.create(service.project.http, **settings)
            people = crowd(kind, TASKS, PER_TASK)
            for route, items in (("annotations", people.annotations), ("gold", people.gold(GOLD))):
                renamed = [one | {"task": task_name(int(one["task"][1:]))} for one in items]
                project.post_all(route, renamed)
        for project in projects.values():
            project.train("auto")
            project.settled()
        print_header(["work", "classes, a second", *(f"{kind}, as a ratio" for kind in SETTINGS)])
        for name, run in (("read", _read), ("post one", _post), ("post 1,000s", _post_batches)):
            rounds = [
                [run(Target.of(project), kind, turn) for kind, project in projects.items()]
                for turn in range(ROUNDS)
            ]
            first, *others = zip(*rounds, strict=True)
            print_row([name, routes.rate(first), *(routes.ratio(one, first) for one in others)])


def _read(target: Target, _kind: str, _turn: int) -> Pace:
    return target.read("auto", TASKS, routes.SECONDS)


def _post(target: Target, kind: str, turn: int) -> Pace:
    answer = orjson.dumps(ANSWERS[kind]).decode().strip("{}")
    return target.post_singly(10_000 * (turn + 1), routes.SECONDS, 12, answer)


def _post_batches(target: Target, kind: str, turn: int) -> Pace:
    items = [
        {"task": f"b{turn}-{n // PER_TASK}", "annotator": f"a{n % 12}", **ANSWERS[kind]}
        for n in range(1_000 * BATCHES)
    ]
    starts = range(0, len(items), 1_000)
    bodies = [orjson.dumps({"annotations": items[at : at + 1_000]}) for at in starts]
    return target.post_batches(bodies, len(items))
