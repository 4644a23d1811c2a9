"""Erased means gone, whatever else is going on and whatever is left of someone."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from threading import Event

import pytest

from harness.project import ProjectClient
from labelfuse.engine.labels import keeping
from tests.support.crowds import load_mixed_crowd, post
from tests.support.storage import tables_holding


def traces(deployment, project, name):
    project.settled()
    return tables_holding(deployment, project.http.get(project.path).json()["id"], name)


@contextmanager
def edits(deployment, project, items):
    def keep_editing(replica):
        editor = ProjectClient(deployment.client(replica=replica), project.name)
        for label in cycle("xyz"):
            editor.post("annotations", annotations=[one | {"label": label} for one in items])
            if stop.is_set():
                return

    stop = Event()
    with ThreadPoolExecutor(2) as threads:
        running = [threads.submit(keep_editing, replica) for replica in (0, 1)]
        try:
            yield
        finally:
            stop.set()
    for one in running:
        one.result()


@pytest.mark.parametrize("n_tasks", [5, 40])
def test_an_erasure_beside_edits_leaves_nothing_that_a_later_one_cannot_find(production, n_tasks):
    project, who = ProjectClient.create(production.client()), secrets.token_hex(8)
    items = [{"task": n, "annotator": who} for n in range(n_tasks)]
    with edits(production, project, items):
        for _ in range(15):
            assert project.send("annotators/erase", annotator=who).status_code in (200, 404)
    project.send("annotators/erase", annotator=who)
    assert traces(production, project, who) == set()


def test_a_deletion_beside_edits_takes_the_history_with_the_annotations(production):
    project = ProjectClient.create(production.client())
    for task in (f"t{n}" for n in range(10)):
        with edits(production, project, [{"task": task, "annotator": n} for n in range(30)]):
            project.get("labels")
            project.post("tasks/delete", tasks=[{"task": task}])
        history = project.get("history", task=task, limit=10_000)["history"]
        firsts = {one["annotator"]: one["action"] for one in reversed(history)}
        assert set(firsts.values()) <= {"created"}
        assert sum(one["action"] == "created" for one in history) == len(firsts)


@pytest.mark.slow
@pytest.mark.parametrize("trace", ["gold", "lease", "exclusion"])
def test_someone_with_no_annotation_can_be_erased(deployment, project, trace):
    who = secrets.token_hex(8)
    post(project, "t:a=x,b=y")
    project.settled()
    if trace == "gold":
        project.post("gold", gold=[{"task": "t", "label": "x", "by": who}])
    elif trace == "lease":
        assert project.post("next-tasks", annotator=who)["tasks"]
    else:
        post(project, f"u:{who}=x")
        project.post("annotators/exclude", annotator=who)
        project.post("tasks/delete", tasks=[{"task": "u"}])
    assert traces(deployment, project, who)
    assert project.post("annotators/erase", annotator=who)["tasks"] == 0
    assert traces(deployment, project, who) == set()
    assert who not in project.http.get(project.path).text
    assert project.send("annotators/erase", annotator=who).status_code == 404


@pytest.mark.slow
def test_someone_whose_tasks_were_deleted_leaves_the_models(deployment, project):
    who = secrets.token_hex(8)
    load_mixed_crowd(project, 40, 0)
    post(project, f"u:{who}=x,b=x v:{who}=y,b=y")
    project.train("auto")
    project.post("tasks/delete", tasks=[{"task": "u"}, {"task": "v"}])
    for job in project.post("annotators/erase", annotator=who)["jobs"]:
        project.finished(job)
    assert traces(deployment, project, who) == set()
    assert project.label("task-000001")["model_version"]


def test_a_pool_forgets_someone_who_was_erased_from_their_only_project(in_process):
    http, pool, who = in_process.client(), secrets.token_hex(4), secrets.token_hex(8)
    first, second = (ProjectClient.create(http, kind="tags", pool=pool) for _ in range(2))
    for project in (first, second):
        project.post("annotations", annotations=[{"task": "t", "annotator": who, "label": []}])
    http.post(f"/v1/pools/{pool}/annotators/exclude", json={"annotator": who}).raise_for_status()

    first.post("annotators/erase", annotator=who)
    assert http.get(f"/v1/pools/{pool}").json()["excluded_annotators"] == [who]
    second.post("annotators/erase", annotator=who)
    assert (
        who
        not in http.get(f"/v1/pools/{pool}").text + http.get("/v1/audit").raise_for_status().text
    )


def test_a_task_that_is_deleted_during_its_first_read_keeps_no_label(in_process, monkeypatch):
    project = ProjectClient.create(in_process.client(), "xy", keep_done=True, target_confidence=0.6)
    backend = in_process.backend
    monkeypatch.setattr(
        "labelfuse.engine.labels.service.keep_those_done", lambda _, labelled: labelled
    )
    post(project, "t:a=x,b=x,c=x")
    read = backend.labels.labelled(backend.projects.read(project.name), "auto", ["t"])
    assert read.labels()["t"]["status"] == "done"
    project.post("tasks/delete", tasks=[{"task": "t"}])
    post(project, "t:a=y,b=y,c=y,d=y,e=y,f=y")
    keeping.keep_those_done(backend.database, read)
    assert project.label("t")["label"] == "y"


def test_gold_for_a_task_that_was_deleted_while_on_the_screen_is_refused(project):
    post(project, "t:a=x")
    project.post("tasks/delete", tasks=[{"task": "t"}])
    refused = project.send("gold", gold=[{"task": "t", "label": "x", "expected": None}])
    assert (refused.status_code, "has been deleted" in refused.text) == (409, True)
    project.post("gold", gold=[{"task": "new", "label": "x", "expected": None}])
    assert [one["task"] for one in project.all_pages("tasks")] == ["new"]
