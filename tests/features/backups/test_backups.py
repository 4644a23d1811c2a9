"""Backup, restore, and the move from SQLite to Postgres."""

import subprocess
from contextlib import ExitStack

import pytest

from harness import servers
from harness.project import ProjectClient
from harness.servers import Deployment
from tests.support import crowds

ROUTES = (
    "labels",
    "labels?method=bayes",
    "labels?method=dawid_skene",
    "tasks?limit=1000",
    "history?annotator=annotator-0001",
    "annotators",
    "gold/history",
    "models",
    "jobs",
    "keys",
)


def replies(http, name):
    project = ProjectClient(http, name)
    project.caught_up()
    found = {
        route: http.get(f"{project.path}/{route}").raise_for_status().json() for route in ROUTES
    }
    return found | {"": http.get(project.path).json() | {"id": None}}


@pytest.fixture(scope="module")
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="module")
def origin(stack, tmp_path_factory):
    """A running embedded service, with a project `kept` that has a little of everything."""
    deployment = stack.enter_context(servers.embedded(tmp_path_factory.mktemp("origin")))
    ProjectClient.create(deployment.client(), name="other")
    project = ProjectClient.create(deployment.client(), "zxy", name="kept", target_confidence=0.8)
    crowds.load_mixed_crowd(project, n_tasks=80, n_gold=30)
    edit = {"task": "ü/1", "annotator": "annotator-0001", "label": "x", "confidence": 0.1 + 0.2}
    project.post("annotations", annotations=[edit, edit | {"annotated_at": 5, "label": "y"}])
    project.post(
        "annotations/retract", annotations=[{"task": "ü/1", "annotator": "annotator-0001"}]
    )
    project.post("tasks", tasks=[{"task": "ü/1", "text": 'a "b"\n\\ 🐈'}])
    project.train("auto")
    deployment.key = project.post("keys", scopes=["admin"], rate_limit=5000)["key"]
    deployment.replies = replies(deployment.client(), "kept")
    return deployment


def on_postgres(stack, folder, url, updater="true"):
    return Deployment(stack, folder, {"database_url": url, "updater": updater})


@pytest.fixture(scope="module")
def moved(origin, stack, postgres, tmp_path_factory):
    target = on_postgres(stack, tmp_path_factory.mktemp("moved"), postgres.new_database())
    target.run("migrate").check_returncode()
    target.add_replica()
    ProjectClient.create(target.client(), name="already-here")
    run = target.run("restore", origin.settings["data_dir"], "--project", "kept")
    assert run.returncode == 0, run.stderr
    return target


def test_a_project_moves_from_sqlite_to_postgres_whole(origin, moved):
    assert replies(moved.client(key=origin.key), "kept") == origin.replies
    assert moved.client().get("/v1/projects/other").status_code == 404


def test_a_backup_of_postgres_restores_into_sqlite(origin, moved, stack, tmp_path):
    assert "the backup is complete" in moved.run("backup", str(tmp_path / "backup")).stderr
    assert [file.name for file in (tmp_path / "backup").iterdir()] == ["labelfuse.db"]
    restored = Deployment(stack, tmp_path, {})
    restored.run("restore", str(tmp_path / "backup")).check_returncode()
    restored.add_replica()
    project = ProjectClient(restored.client(key=origin.key), "kept")
    assert replies(project.http, "kept") == origin.replies

    given = project.get("tasks", task="task-000001")["tasks"][0]["annotations"][0]
    project.post(
        "annotations/retract",
        annotations=[{"task": "task-000001", "annotator": given["annotator"]}],
    )
    assert sum(one["annotations"] for one in project.annotators().values()) == 399
    assert project.train("auto")["result"]["models"][0]["version"] == 3


@pytest.mark.parametrize("on", ["sqlite", "postgres"])
def test_beside_other_gold_no_old_id_undoes_another_change(origin, postgres, stack, tmp_path, on):
    settings = {"database_url": postgres.new_database()} if on == "postgres" else {}
    target = Deployment(stack, tmp_path, settings)
    target.run("migrate").check_returncode()
    target.add_replica()
    ProjectClient.create(target.client()).post("gold", gold=[{"task": "t", "label": "x"}])
    target.run("restore", origin.settings["data_dir"], "--project", "kept").check_returncode()
    project = ProjectClient(target.client(), "kept")
    old = origin.replies["gold/history"]["changes"]
    assert {project.send(f"gold/history/{one['id']}/undo").status_code for one in old} == {404}
    newest = project.get("gold/history")["changes"][0]
    undone = project.post(f"gold/history/{newest['id']}/undo")
    assert (undone["task"], undone["id"] > newest["id"]) == (old[0]["task"], True)


def test_both_work_with_the_settings_of_an_api_beside_an_updater(origin, postgres, stack, tmp_path):
    target = on_postgres(stack, tmp_path, postgres.new_database(), updater="false")
    source, copy = origin.settings["data_dir"], str(tmp_path / "copy")
    for command in (["migrate"], ["restore", source], ["backup", copy]):
        run = target.run(*command)
        assert run.returncode == 0, run.stderr


def test_pg_dump_and_pg_restore_work_too(origin, moved, postgres, stack, tmp_path):
    url, dump = postgres.new_database(), tmp_path / "dump"
    source = moved.settings["database_url"]
    subprocess.run([servers.program("pg_dump"), "-Fc", "-f", dump, source], check=True)
    subprocess.run([servers.program("pg_restore"), "-d", url, dump], check=True)
    restored = on_postgres(stack, tmp_path, url)
    restored.add_replica()
    assert replies(restored.client(key=origin.key), "kept") == origin.replies


def test_a_restore_that_cannot_be_whole_does_nothing(origin, moved, tmp_path):
    data = origin.settings["data_dir"]
    assert "already has a project 'kept'" in moved.run("restore", data).stderr
    assert moved.client().get("/v1/projects/other").status_code == 404
    assert "there is no labelfuse.db" in moved.run("restore", str(tmp_path)).stderr

    assert "is not empty" in origin.run("backup", data).stderr
    assert "no project 'gone'" in origin.run("backup", str(tmp_path / "b"), "--project=gone").stderr
    assert list(tmp_path.iterdir()) == []
    origin.run("backup", str(tmp_path / "b")).check_returncode()
    with (tmp_path / "b" / "labelfuse.db").open("r+b") as file:
        file.truncate(60_000)
    run = moved.run("restore", str(tmp_path / "b"), "--project=other")
    assert (run.returncode, "cannot be restored" in run.stderr) == (1, True)
