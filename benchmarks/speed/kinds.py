"""Reads and posts of the other kinds of question, against those of classes."""

from pathlib import Path

import orjson

from benchmarks.big_crowd import PER_TASK, big_crowd, task_name
from benchmarks.crowd_data import print_header, print_row
from benchmarks.speed import routes
from benchmarks.speed.load import Pace, Target
from benchmarks.structured import by_task, read_set
from harness import servers
from harness.kinds import SETTINGS, crowd
from harness.project import ProjectClient
from labelfuse_models.kinds.registry import KINDS

TASKS, GOLD, ROUNDS, BATCHES = 3_000, 100, 3, 20
REAL_SETS = {
    "spans/ner-mturk": "spans",
    "boxes/braylan": "boxes",
    "transcripts/crowdspeech-clean": "transcript",
}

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


def measure_parts(postgres: servers.Postgres, folder: Path, data: Path) -> None:
    """Read real tasks at random, once the updater has cached their labels."""
    classes = big_crowd(TASKS * PER_TASK, n_annotators=12)
    with routes.service(postgres, folder / "parts", classes) as service:
        service.fill(classes)
        projects = [(service.project, TASKS)]
        for name, kind in REAL_SETS.items():
            people = read_set(data / name, kind)
            number = {task: task_name(at) for at, task in enumerate(by_task(people))}
            names = {it for one in people.truth.values() for it in KINDS[kind].classes_in(one)}
            project = ProjectClient.create(service.project.http, sorted(names), kind=kind)
            texts = [{"task": task, "text": text} for task, text in people.texts.items()]
            for route, items in (("tasks", texts), ("annotations", people.annotations)):
                project.post_all(route, [one | {"task": number[one["task"]]} for one in items])
            projects.append((project, len(number)))
        for project, _ in projects:
            project.train("auto")
            project.settled()
        rounds = [
            [Target.of(project).read("auto", size, routes.SECONDS) for project, size in projects]
            for _ in range(ROUNDS)
        ]
        first, *others = zip(*rounds, strict=True)
        print_header(["work", "classes, a second", *(f"{name}, as a ratio" for name in REAL_SETS)])
        print_row(["read", routes.rate(first), *(routes.ratio(one, first) for one in others)])


def measure_questions(postgres: servers.Postgres, folder: Path) -> None:
    """Read tasks that have five questions, each with the answers of the project that has one."""
    classes = big_crowd(TASKS * PER_TASK, n_annotators=12)
    with routes.service(postgres, folder / "questions", classes) as service:
        service.fill(classes)
        one, names = service.project, [f"q{n}" for n in range(5)]
        said = orjson.loads(classes.body(0, service.size))["annotations"]
        asked = {"classes": classes.classes}
        body = {"name": "five", "questions": dict.fromkeys(names, asked), "auto_retrain": False}
        one.http.post("/v1/projects", json=body).raise_for_status()
        five = ProjectClient(one.http, "five")
        five.post_all("annotations", [row | {"question": name} for name in names for row in said])
        for project in (one, five):
            project.train("auto")
            project.settled()
        rounds = [[_read(Target.of(it), "class", 0) for it in (one, five)] for _ in range(ROUNDS)]
        alone, together = zip(*rounds, strict=True)
        print_header(["work", "one question, a second", "five, as a ratio"])
        print_row(["read", routes.rate(alone), routes.ratio(together, alone)])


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
