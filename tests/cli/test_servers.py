"""Starting, stopping and misconfiguring the service."""

import re
import sqlite3
from contextlib import ExitStack, closing

import pytest
from redis import Redis

from harness import servers
from harness.project import ProjectClient
from harness.servers import Deployment, wait_until
from labelfuse_models.inference.runtime import CUDA, provider_in_use
from tests.support import crowds
from tests.support.crowds import rows

pytestmark = pytest.mark.slow


@pytest.fixture
def unstarted(tmp_path):
    with ExitStack() as stack:
        yield Deployment(stack, tmp_path, {})


def stop(process):
    process.terminate()
    process.wait()


def test_with_no_settings_the_admin_key_is_shown_once_and_data_is_kept(unstarted):
    unstarted.settings = {}
    first = unstarted.add_replica()
    (key,) = re.findall(r"lf_[\w-]+", unstarted.log.read_text())
    project = ProjectClient.create(unstarted.client(key=key))
    project.post("annotations", annotations=crowds.rows("t:a=y"))
    project_key = project.post("keys", scopes=["read"])["key"]
    stop(first)

    unstarted.add_replica("--workers", "2")
    assert (
        ProjectClient(unstarted.client(replica=1, key=key), project.name).label("t")["label"] == "y"
    )
    assert unstarted.log.read_text().count("lf_") == 1
    data_dir = unstarted.folder / "labelfuse-data"
    stored = b"".join(file.read_bytes() for file in data_dir.iterdir())
    assert project.name.encode() in stored
    assert key.encode() not in stored
    assert project_key.encode() not in stored

    unstarted.settings = {"data_dir": data_dir}
    new_key = unstarted.run("keys", "reset-admin").stdout.strip()
    assert unstarted.client(replica=1, key=new_key).get(project.path).status_code == 200
    old = unstarted.client(replica=1, key=key)
    wait_until(lambda: old.get(project.path).status_code == 401)


def test_a_job_interrupted_by_a_restart_is_run_again(unstarted):
    first = unstarted.add_replica()
    project = ProjectClient.create(unstarted.client())
    crowds.load_mixed_crowd(project, n_tasks=60, n_gold=50)
    job_id = project.post("jobs", kind="superla")["id"]
    wait_until(lambda: project.get(f"jobs/{job_id}")["status"] == "running")
    stop(first)
    unstarted.add_replica()
    job = ProjectClient(unstarted.client(replica=1), project.name).finished(job_id)
    assert (job["status"], job["attempt"]) == ("succeeded", 2)


def test_a_job_that_redis_lost_is_queued_again(tmp_path, postgres):
    with servers.production(tmp_path, postgres, replicas=1, workers=0) as deployment:
        project = ProjectClient.create(deployment.client())
        project.post("annotations", annotations=crowds.rows("t:a=x,b=x"))
        job_id = project.post("jobs", kind="auto")["id"]
        with Redis.from_url(deployment.settings["redis_url"]) as redis:
            wait_until(lambda: redis.keys(f"*{job_id}*"))
            redis.flushall()
        deployment.start("worker")
        assert project.finished(job_id)["status"] == "succeeded"


def test_a_damaged_model_is_named_and_auto_still_answers(unstarted):
    first = unstarted.add_replica()
    project = ProjectClient.create(unstarted.client())
    project.post("annotations", annotations=crowds.rows("t:a=y,b=y"))
    project.train("auto")
    stop(first)  # it has the model in memory
    with closing(sqlite3.connect(unstarted.folder / "data" / "labelfuse.db")) as database, database:
        database.execute("UPDATE model_versions SET model = substr(model, 2)")
    unstarted.add_replica()
    project = ProjectClient(unstarted.client(replica=1), project.name)
    project.post("annotations", annotations=crowds.rows("t:c=y"))  # so no cached label holds

    reply = project.http.get(f"{project.path}/labels?task=t&method=dawid_skene")
    assert (reply.status_code, "checksum" in reply.json()["detail"]) == (409, True)
    label = project.label("t")
    assert (label["label"], label["model_version"]) == ("y", None)
    project.train("auto")
    assert project.label("t", "dawid_skene")["label"] == "y"


@pytest.mark.parametrize(
    ("command", "settings", "cause"),
    [
        (
            "serve",
            {"database_url": "mysql://u:secret@h/d"},
            "DATABASE_URL: must start with postgres",
        ),
        ("serve", {"database_url": "postgresql://u:secret@h:x/d"}, "DATABASE_URL: is not a valid"),
        ("serve", {"redis_url": "redis://:secret@h:x"}, "REDIS_URL: is not a valid"),
        ("serve", {"device": "tpu"}, "LABELFUSE_DEVICE: Input should be 'auto'"),
        ("serve", {"data_dir": __file__}, "LABELFUSE_DATA_DIR: cannot use"),
        ("worker", {}, "needs LABELFUSE_REDIS_URL"),
        ("jobs list p", {"admin_key": ""}, "set LABELFUSE_API_KEY"),
    ],
    ids=range(7),
)
def test_a_bad_setting_is_named_without_its_secret(unstarted, command, settings, cause):
    unstarted.settings |= settings
    run = unstarted.run(*command.split())
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert cause in run.stderr
    assert "secret" not in run.stderr


def test_a_file_that_is_no_database_is_named(unstarted):
    (unstarted.folder / "data").mkdir()
    (unstarted.folder / "data" / "labelfuse.db").write_text("not a database " * 100)
    run = unstarted.run("migrate")
    assert run.stderr == "error: the database cannot be used: file is not a database\n"


def test_postgres_must_be_migrated_and_have_an_admin_key(unstarted, postgres):
    unstarted.settings = {"database_url": postgres.new_database()}
    assert "run `labelfuse migrate`" in unstarted.run("serve").stderr
    assert unstarted.run("migrate").returncode == 0
    assert "set LABELFUSE_ADMIN_KEY" in unstarted.run("serve").stderr


def test_demanding_cuda_gives_cuda_or_refuses_to_start(unstarted):
    unstarted.settings["device"] = "cuda"
    if provider_in_use("auto") == CUDA:
        unstarted.add_replica()
        assert unstarted.client().get("/healthz").json()["execution_provider"] == CUDA
    else:
        assert "the device is set to cuda, but" in unstarted.run("serve").stderr
        unstarted.settings["redis_url"] = f"redis://127.0.0.1:{servers.free_port()}"
        assert unstarted.run("worker").stderr.startswith("error: the device is set to cuda, but")


@pytest.mark.slow
def test_an_updater_of_its_own_does_what_the_api_leaves_undone(postgres, tmp_path):
    with servers.production(tmp_path, postgres, replicas=1, workers=0, updater="false") as service:
        project = ProjectClient.create(service.client())
        project.post("annotations", annotations=rows("t:a=x,b=x u:a=y"))
        assert project.label("t")["label"] == "x"
        assert project.get("annotators")["pending"] == 2
        updater = service.start("updater")
        assert project.settled()["tasks"] == 2
        assert project.annotators()["a"]["annotations"] == 2
        updater.terminate()
        assert updater.wait() == 0
