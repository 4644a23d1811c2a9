"""Two replicas and two workers under overlapping writes, while one thing after another breaks."""

import json
import re
import resource
import signal
import socket
import sqlite3
from contextlib import closing, contextmanager, suppress

import httpx
import psutil
import psycopg
import pytest
from redis import Redis

from harness import servers
from harness.project import ProjectClient
from harness.servers import wait_until
from tests.deploy.traffic import TASKS, Traffic
from tests.support import crowds

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def postgres():
    with servers.postgres() as server:
        yield server
        assert "deadlock" not in server.log.read_text()


@pytest.fixture(scope="module")
def deployment(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("faults")
    with servers.production(folder, postgres, replicas=2, workers=2, job_lease_seconds="5") as one:
        one.workers, one.replicas = one.processes[:2], one.processes[2:]
        yield one
        assert [worker.poll() for worker in one.workers] == [None, None]


@contextmanager
def audited(deployment, project):
    project.post("gold", gold=[{"task": task, "label": "x"} for task in TASKS[:25]])
    traffic = Traffic(deployment, project)
    try:
        traffic.flows()
        yield traffic
        traffic.audit()
    finally:
        traffic.stop()


@pytest.fixture
def traffic(deployment, project):
    with audited(deployment, project) as running:
        yield running


def port_of(deployment, replica):
    return int(deployment.urls[replica].rpartition(":")[2])


def restart_replica(deployment, number):
    deployment.replicas[number].wait()
    deployment.replicas[number] = deployment.add_replica(port=port_of(deployment, number))
    deployment.urls.pop()


def running_job(deployment, project, kind="auto"):
    """Start a job and freeze it as it begins. Return its id and its process."""
    with psycopg.connect(deployment.settings["database_url"]) as session:
        session.execute("LOCK model_versions IN SHARE MODE")  # it cannot end before it is frozen
        job_id = project.post("jobs", kind=kind)["id"]
        marker = f"job {job_id} is running in process "
        wait_until(lambda: marker in deployment.log.read_text())
        job = psutil.Process(int(deployment.log.read_text().split(marker)[1].split('"')[0]))
        job.suspend()
    return job_id, job


def test_an_api_process_is_killed(deployment, traffic):
    for number in (0, 1):
        deployment.replicas[number].kill()
        traffic.flows()
        restart_replica(deployment, number)
    assert "no reply" in traffic.replies
    assert 503 not in traffic.replies


def test_a_worker_is_killed_in_a_job(deployment, project, traffic):
    job_id, job = running_job(deployment, project)
    (worker,) = (one for one in deployment.workers if one.pid == job.ppid())
    worker.kill()
    job.kill()
    assert project.finished(job_id)["attempt"] == 2
    deployment.workers[deployment.workers.index(worker)] = deployment.start("worker")
    assert set(traffic.replies) == {200}


def test_a_job_that_wakes_after_it_was_replaced_publishes_nothing(deployment, project, traffic):
    job_id, stale = running_job(deployment, project)
    assert project.finished(job_id)["attempt"] == 2
    stale.resume()
    # One that was frozen while it connected finds that it has timed out.
    ending = f"job {job_id} was (cancelled or reassigned|interrupted)"
    wait_until(lambda: re.search(ending, deployment.log.read_text()))
    assert len(project.get("models")["models"]) == 2


def assert_unavailable(deployment, project):
    for replica in (0, 1):
        http = deployment.client(replica=replica)
        for path in (f"{project.path}/labels?task=t1", "/readyz"):
            reply = http.get(path, timeout=20)
            assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
        assert http.get("/healthz").status_code == 200
        assert "labelfuse_database_up 0" in http.get("/metrics").text


def test_postgres_crashes_during_a_job_and_comes_back(deployment, postgres, project, traffic):
    _, job = running_job(deployment, project)
    postgres.crash()
    job.resume()
    try:
        assert_unavailable(deployment, project)
    finally:
        postgres.start()
    traffic.flows()
    assert 503 in traffic.replies
    assert "no reply" not in traffic.replies


def test_postgres_freezes_and_requests_are_refused_instead_of_hanging(
    deployment, postgres, project, traffic
):
    postgres.processes()[0].suspend()  # first, so that it starts no more
    frozen = postgres.processes()
    for process in frozen:
        with suppress(psutil.NoSuchProcess):
            process.suspend()

    def is_refused(replica):
        with suppress(httpx.TimeoutException):
            return deployment.client(replica=replica).get("/readyz", timeout=1).status_code == 503

    try:
        wait_until(lambda: is_refused(0) and is_refused(1))
        assert_unavailable(deployment, project)
    finally:
        for process in frozen:
            with suppress(psutil.NoSuchProcess):
                process.resume()
    wait_until(lambda: not (is_refused(0) or is_refused(1)))


def test_redis_stops_during_a_job_and_comes_back_empty(deployment, project, traffic):
    first, job = running_job(deployment, project)
    deployment.redis.crash()
    job.resume()
    try:
        project.finished(first)
        second = project.post("jobs", kind="auto")["id"]
        traffic.flows()
        assert project.http.get("/readyz").json()["job_runner_reachable"] is False
        assert project.get(f"jobs/{second}")["status"] == "queued"
    finally:
        deployment.redis.start()
    project.finished(second)
    with Redis.from_url(deployment.redis.url) as redis:
        project.post("jobs", kind="auto")
        redis.flushall()
    traffic.flows()
    assert set(traffic.replies) == {200}


def test_a_job_taken_by_a_worker_that_then_died_is_sent_again(deployment, project, traffic):
    with Redis.from_url(deployment.redis.url) as redis:
        # This is all that a worker has done to a job at the moment when it takes it.
        for worker in deployment.workers:
            worker.send_signal(signal.SIGSTOP)
        redis.client_kill_filter(_type="normal", skipme=True)
        job_id = project.post("jobs", kind="auto")["id"]
        wait_until(lambda: redis.lrem("rq:queue:labelfuse-cpu", 0, f"{job_id}-1"))
        for worker in deployment.workers:
            worker.send_signal(signal.SIGCONT)
    assert project.finished(job_id)["attempt"] == 1


def test_a_model_file_is_damaged(deployment, project, traffic):
    project.train("auto")
    live = project.http.get(project.path).json()
    with psycopg.connect(deployment.settings["database_url"]) as session:
        session.execute(
            "UPDATE model_versions SET model = overlay(model PLACING 'damage' FROM 200) "
            "WHERE project_id = %s AND version = ANY(%s)",
            (live["id"], list(live["live_models"].values())),
        )
    deployment.replicas[0].terminate()
    restart_replica(deployment, 0)
    assert project.label(TASKS[-1])["model_version"] is None
    reply = project.http.get(f"{project.path}/labels?task=t1&method=dawid_skene")
    assert (reply.status_code, "checksum" in reply.json()["detail"]) == (409, True)
    project.train("auto")
    assert project.label(TASKS[-1])["model_version"] == 3


def test_sigterm_lets_a_request_and_a_job_finish(deployment, project):
    project.post("annotations", annotations=crowds.rows("t:a=x,b=x"))
    job_id, job = running_job(deployment, project)
    (worker,) = (one for one in deployment.workers if one.pid == job.ppid())
    worker.terminate()
    wait_until(lambda: "stopping, once any running job has ended" in deployment.log.read_text())
    job.resume()
    assert worker.wait(20) == 0
    deployment.workers[deployment.workers.index(worker)] = deployment.start("worker")
    assert project.finished(job_id)["status"] == "succeeded"

    body, address = (
        json.dumps({"annotations": crowds.rows("late:a=y")}),
        ("127.0.0.1", port_of(deployment, 1)),
    )
    with socket.create_connection(address) as client:
        client.sendall(
            f"POST {project.path}/annotations HTTP/1.1\r\nHost: here\r\nExpect: 100-continue\r\n"
            f"Authorization: Bearer {deployment.admin_key}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\n\r\n".encode()
        )
        assert client.recv(100).startswith(b"HTTP/1.1 100")
        deployment.replicas[1].terminate()

        def has_stopped_listening():
            with socket.socket() as probe:
                return probe.connect_ex(address) != 0

        wait_until(has_stopped_listening)
        client.sendall(body.encode())
        assert client.recv(100).startswith(b"HTTP/1.1 200")
    restart_replica(deployment, 1)
    assert project.label("late")["label"] == "y"


def test_the_sqlite_file_is_locked_and_then_full(tmp_path):
    with servers.embedded(tmp_path) as deployment:
        deployment.add_replica()
        project = ProjectClient.create(deployment.client())
        file = tmp_path / "data" / "labelfuse.db"
        with audited(deployment, project) as traffic:
            with closing(sqlite3.connect(file, timeout=60)) as intruder:
                intruder.execute("BEGIN IMMEDIATE")
                wait_until(lambda: 503 in traffic.replies)
                assert project.label("t1")["method"] == "gold"
            traffic.flows()
            if not hasattr(resource, "prlimit"):
                return

            # No file may grow, or be written past its first page: as good as a full disk.
            for limit in (4096, resource.RLIM_INFINITY):
                for server in deployment.processes:
                    resource.prlimit(
                        server.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY)
                    )
                if limit == 4096:
                    refused = project.send("gold", gold=[{"task": "t1", "label": "y"}])
                    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
                    assert project.label("t1")["label"] == "x"
        with closing(sqlite3.connect(file)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
