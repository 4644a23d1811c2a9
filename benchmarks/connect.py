"""Measures a connection to a large project in a real Label Studio, which runs on loopback.

    python -m benchmarks.connect .venv/label-studio FOLDER

`scripts/test --label-studio` installs that environment. `FOLDER` keeps both databases, so a
second run goes on from where the first one was.
"""

import argparse
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from harness import servers
from harness.label_studio import LabelStudio, label_studio
from harness.project import ProjectClient

_LOAD = """
from projects.models import Project
from tasks.models import Annotation, Task
from users.models import User
people = list(User.objects.order_by("id"))
if not (project := Project.objects.filter(title=f"big-{n}").first()):
    config = '''<View><Text name="t" value="$text"/><Rating name="cute" toName="t"/>
        <Choices name="animal" toName="t"><Choice value="cat"/><Choice value="dog"/></Choices>
        </View>'''
    project = Project.objects.create(
        title=f"big-{n}", label_config=config, created_by=people[0],
        organization=people[0].active_organization)
    tasks = Task.objects.bulk_create(
        [Task(project=project, inner_id=i + 1, data={"text": f"Pet {i}. " + "It purrs. " * 20},
              total_annotations=2 * (i % 10 == 0), is_labeled=i % 10 == 0) for i in range(n)], 1000)
    result = [
        {"from_name": "animal", "to_name": "t", "type": "choices", "value": {"choices": ["cat"]}},
        {"from_name": "cute", "to_name": "t", "type": "rating", "value": {"rating": 4}}]
    Annotation.objects.bulk_create(
        [Annotation(task=task, project=project, completed_by=who, result=result, lead_time=3)
         for task in tasks[::10] for who in people[:2]], 1000)
some = list(project.tasks.order_by("id").values_list("id", flat=True))[::n // 20]
print(json.dumps([project.id, some]))
"""
_SERVED = re.compile(rb'(.+"[A-Z]+ /api/\S+ HTTP/1.1" \d+) (\d+)\n')
_FOREVER = 24 * 3600


@contextmanager
def measured(what: str, studio: LabelStudio, service: servers.Deployment) -> Iterator[None]:
    """The bytes are those of the replies' bodies, which Label Studio logs, each line twice."""
    log, server = studio.folder / "log", psutil.Process(service.processes[-1].pid)
    offset, sizes, ended = log.stat().st_size, [server.memory_info().rss], threading.Event()

    def watch() -> None:
        while not ended.wait(0.05):
            sizes.append(server.memory_info().rss)

    def processor_seconds() -> list[float]:
        return [sum(one.cpu_times()[:2]) for one in (server, psutil.Process(studio.server.pid))]

    threading.Thread(target=watch, daemon=True).start()
    began, before = time.monotonic(), processor_seconds()
    try:
        yield
    finally:
        ended.set()
        ours, theirs = (now - old for now, old in zip(processor_seconds(), before, strict=True))
        replies = [int(size) for _, size in set(_SERVED.findall(log.read_bytes()[offset:]))]
        print(
            f"{what}: {time.monotonic() - began:.1f} s (processor: {ours:.1f} s here, "
            f"{theirs:.1f} s there), {len(replies):,} requests, {sum(replies):,} bytes, "
            f"memory from {sizes[0] >> 20} to at most {max(sizes) >> 20} MiB",
            flush=True,
        )


def until(project: ProjectClient, condition: Callable[[Any], bool]) -> Any:
    def met() -> Any:
        (now,) = project.get("connections")["connections"]
        return now if condition(now) else None

    return servers.wait_until(met, seconds=_FOREVER, every=1)


def sync(project: ProjectClient) -> None:
    project.post("connections/sync")
    synced(project)


def synced(project: ProjectClient) -> None:
    if error := until(project, lambda now: not now["is_syncing"])["last_error"]:
        raise RuntimeError(error)


def outage(studio: LabelStudio, service: servers.Deployment, name: str, tasks: list[int]) -> None:
    """Ten answers and three deletions happen while the service is dead."""
    service.processes[-1].kill()
    answer = {"from_name": "animal", "type": "choices", "value": {"choices": ["dog"]}}
    for task in tasks[3:13]:
        body = {"result": [answer | {"to_name": "t"}], "lead_time": 1}
        studio.client("Cy").post(f"/api/tasks/{task}/annotations/", json=body).raise_for_status()
    for task in tasks[:20:7]:
        studio.client().delete(f"/api/tasks/{task}/").raise_for_status()

    service.add_replica()
    project = ProjectClient(service.client(replica=-1), name)

    def is_healed(task: int) -> bool:
        reply = project.http.get(
            f"{project.path}/tasks", params={"task": task, "question": "animal"}
        )
        if task in tasks[:20:7]:
            return reply.status_code == 404
        return "3" in {one["annotator"] for one in reply.json()["tasks"][0]["annotations"]}

    with measured("healing after an outage", studio, service):
        for task in (*tasks[3:13], *tasks[:20:7]):
            while not is_healed(task):
                time.sleep(0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", type=int, default=100_000, help="a tenth get two annotations")
    parser.add_argument("--delete-all", action="store_true", help="end by emptying the project")
    given = parser.parse_args()
    (given.folder / "studio").mkdir(parents=True, exist_ok=True)
    settings = {"webhook_hosts": "127.0.0.1", "auto_retrain": "false"}
    with (
        label_studio(given.environment.resolve(), given.folder.resolve() / "studio") as studio,
        servers.embedded(given.folder.resolve(), **settings) as service,
    ):
        number, tasks = studio.run(f"n = {given.tasks}{_LOAD}")

        def connect(*, write_back: bool) -> ProjectClient:
            http = service.client(replica=-1)
            body = {"platform": "label-studio", "url": studio.url, "remote_project": number}
            body |= {"token": studio.personal_token, "write_back": write_back}
            made = http.post("/v1/connections", json=body).raise_for_status().json()
            return ProjectClient(http, made["project"])

        with measured("the first sync", studio, service):
            synced(project := connect(write_back=False))
        sync(project)  # it lists again what changed in the minute before the last one
        project.settled()
        for _ in range(3):
            with measured("a sync with nothing new", studio, service):
                sync(project)
        outage(studio, service, project.name, tasks)
        project = connect(write_back=True)
        with measured("a sync that writes back", studio, service):
            synced(project)
        if given.delete_all:
            project = connect(write_back=False)
            studio.client().delete(f"/api/projects/{number}/tasks/").raise_for_status()
            with measured("healing after deleting all", studio, service):
                until(project, lambda now: not now["tasks"])


if __name__ == "__main__":
    main()
