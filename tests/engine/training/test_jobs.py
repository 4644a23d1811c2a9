"""Jobs and model versions, under both runners."""

import csv
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.project import ProjectClient
from harness.servers import wait_until
from labelfuse.methods import Method
from tests.support import crowds

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("deployment", ["production"], indirect=True)
def test_superla_from_job_to_rollback(deployment, project, other_replica):
    truth = crowds.load_mixed_crowd(project)
    task = next(iter(truth))

    def right(method):
        labels = other_replica.get("labels", task=list(truth), method=method)["labels"]
        return sum(one["label"] == truth[one["task"]] for one in labels)

    job = project.train("superla")
    assert (job["progress"], job["error"]) == (1, None)
    assert right("superla") > right("majority")

    seen, stop = [], threading.Event()

    def read_all_along():
        while not stop.wait(0.05):
            seen.append(other_replica.label(task, "superla")["model_version"])

    def is_served(version):
        assert other_replica.label(task, "superla")["model_version"] == version
        wait_until(lambda: reader.done() or seen[-1:] == [version])

    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(read_all_along)
        try:
            started = deployment.run(
                "jobs", "start", project.name, "superla", "--max-epochs", "1", "--wait"
            )
            assert "superla version 2 was held back: on " in started.stderr
            is_served(1)
            assert deployment.run("models", "promote", project.name, "2").returncode == 0
            is_served(2)
            assert deployment.run("models", "rollback", project.name, "superla").returncode == 0
            is_served(1)
        finally:
            stop.set()
        reader.result()  # no request failed during the switches

    worse, better = project.get("models")["models"]
    assert (worse["live"], better["live"]) == (False, True)
    assert worse["held_out"]["log_loss"] > better["held_out"]["log_loss"]
    assert (better["annotations"], better["gold_tasks"]) == (2000, 300)
    table = deployment.run("models", "list", project.name).stdout.splitlines()
    assert table[2].split()[:3] == ["1", "superla", "live"]
    assert project.send("models/rollback", kind="superla").status_code == 409
    for process in deployment.processes:
        if (maps := Path(f"/proc/{process.pid}/maps")).exists():
            assert "libtorch" not in maps.read_text()


@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
@pytest.mark.parametrize("superla", [False, pytest.param(True, marks=pytest.mark.long)])
def test_the_command_line_and_the_service_agree(deployment, http, command, tmp_path, superla):
    annotations, gold = crowds.as_rows(crowds.mixed_crowd(n_tasks=150))
    annotations = [one | {"confidence": 1 + n % 5} for n, one in enumerate(annotations)]
    crowds.write_csv(tmp_path / "annotations", annotations)
    crowds.write_csv(tmp_path / "gold", gold[:100])
    project = ProjectClient.create(http, "zxy", confidence_scale=[1, 5])
    project.post_all("annotations", annotations[::-1])
    project.post_all("gold", gold[:100])
    project.train("auto")
    if superla:
        project.train("superla")
    project.annotators()

    for method in (one for one in Method if superla or one != "superla"):
        files = [str(tmp_path / "annotations"), "--gold", str(tmp_path / "gold")]
        run = command("aggregate", *files, "--method", method, "--confidence-scale", "1", "5")
        served = project.all_pages("labels", method=method.value)
        for row, label in zip(csv.DictReader(io.StringIO(run.out)), served, strict=True):
            assert (row["task"], row["label"]) == (label["task"], label["label"])
            from_file = {name: float(row[f"p_{name}"]) for name in "xyz"}
            assert from_file == pytest.approx(label["probabilities"], abs=1e-6), method


def test_too_little_gold_fails_with_the_amount_needed(deployment, project):
    crowds.load_mixed_crowd(project, n_tasks=50, n_gold=5)
    run = deployment.run("jobs", "start", project.name, "superla", "--wait")
    assert run.returncode == 1
    assert "at least 20 annotated tasks with gold and there are 5; add gold for 15" in run.stderr
    assert project.get(f"jobs/{run.stdout.strip()}")["status"] == "failed"
    assert project.get("models")["models"] == []


def test_an_empty_project_cannot_be_trained(project):
    job = project.finished(project.post("jobs", kind="auto")["id"])
    assert (job["status"], "no annotations" in job["error"]) == ("failed", True)


@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
def test_cancelled_jobs_publish_nothing_and_free_the_queue(deployment, project):
    crowds.load_mixed_crowd(project, n_gold=100)
    running, queued = (project.post("jobs", kind="superla")["id"] for _ in range(2))
    wait_until(lambda: project.get(f"jobs/{running}")["status"] == "running")
    assert project.post("annotations", annotations=crowds.rows("during:a=y"))["created"] == 1
    assert project.label("during")["label"] == "y"
    assert project.post(f"jobs/{queued}/cancel")["started_at"] is None
    assert deployment.run("jobs", "cancel", project.name, running).returncode == 0

    done = project.train("auto")
    assert project.send(f"jobs/{done['id']}/cancel").status_code == 409
    statuses = [one["status"] for one in project.get("jobs")["jobs"]]
    assert statuses == ["succeeded", "cancelled", "cancelled"]
    wait_until(lambda: f"job {running} was cancelled" in deployment.log.read_text())
    assert "superla" not in {one["kind"] for one in project.get("models")["models"]}
    assert running in deployment.run("jobs", "list", project.name).stdout


def test_a_trained_model_answers_a_class_added_later(project):
    crowds.load_mixed_crowd(project, n_tasks=60, n_gold=30)
    project.train("auto")
    project.post("classes", classes=["new"])
    project.post("annotations", annotations=crowds.rows("t:a=new,b=new,c=x"))
    for method in ("auto", "dawid_skene"):
        assert project.label("t", method)["label"] == "new"
    project.train("auto")


@pytest.mark.parametrize(
    ("body", "start"),
    [({"kind": "forest"}, "kind: "), ({"kind": "auto", "options": {"seed": -1}}, "options.seed: ")],
)
def test_a_bad_job_is_refused(project, body, start):
    reply = project.send("jobs", **body)
    assert (reply.status_code, reply.json()["detail"].startswith(start)) == (422, True)
