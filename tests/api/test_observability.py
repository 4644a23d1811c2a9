"""Metrics, logs, rate limits and hostile bodies, with two replicas, of which one forks."""

import json
import re
import socket
import time
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from harness import servers
from harness.project import ProjectClient
from harness.servers import wait_until
from labelfuse.projects.keys.rate_limits import WINDOW_SECONDS
from tests.support import crowds

ALERTS = Path(__file__).parents[2] / "deploy" / "alerts.yaml"


@pytest.fixture(scope="module")
def deployment(tmp_path_factory, postgres):
    with servers.production(tmp_path_factory.mktemp("ops"), postgres, replicas=1, workers=0) as one:
        one.add_replica("--workers", "2")
        wait_until(lambda: one.log.read_text().count("Application startup complete") == 3)
        yield one


def metrics(deployment, replica=0):
    text = deployment.client(replica=replica, key="none").get("/metrics").text
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def log_lines(deployment):
    return [json.loads(line) for line in deployment.log.read_text().split("\n")[:-1]]


def test_requests_are_counted_by_route_across_a_replicas_processes(deployment, project):
    project.post("annotations", annotations=crowds.rows("t:a=x"))
    for number in range(20):  # each on a new connection, so both processes get some
        http = deployment.client(replica=1)
        http.get(f"{project.path}/labels?task=t")
        http.get(f"/nowhere-{number}")
    route = "/v1/projects/{name}/labels"
    wait_until(
        lambda: metrics(deployment, 1)["labelfuse_requests_total", "GET", "unrouted", "404"] == 20
    )
    for _ in range(4):
        seen = metrics(deployment, 1)
        assert seen["labelfuse_requests_total", "GET", route, "200"] == 20
        assert seen["labelfuse_request_seconds_count", "GET", route] == 20
    assert project.name not in str(seen)
    assert "nowhere" not in str(seen)


def test_lag_queues_outcomes_and_versions_come_from_the_database(deployment, project):
    def shows(*key, value):
        wait_until(lambda: metrics(deployment).get((f"labelfuse_{key[0]}", *key[1:])) == value)

    with psycopg.connect(deployment.settings["database_url"]) as session:
        session.execute("LOCK counted_tasks")
        project.post("annotations", annotations=crowds.rows("t:a=x,b=x u:a=y"))
        wait_until(lambda: metrics(deployment)["labelfuse_statistics_lag_seconds",] > 0.5)
        shows("statistics_pending_tasks", value=2)
    shows("statistics_lag_seconds", value=0)

    project.post("jobs", kind="auto")
    shows("job_queue_depth", "cpu", value=1)
    deployment.start("worker", "--queue", "cpu")
    waiting = project.post("jobs", kind="bert")["id"]
    shows("jobs_finished_total", "auto", "succeeded", value=1)
    shows("live_model_version", "auto", str(project.http.get(project.path).json()["id"]), value=1)
    shows("job_queue_depth", "gpu", value=1)
    project.post(f"jobs/{waiting}/cancel")
    provider = project.http.get("/healthz").json()["execution_provider"]
    shows("execution_provider", provider, value=1)

    rules = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
    used = {name for rule in rules for name in re.findall(r"labelfuse_\w+", rule["expr"])}
    assert len(used) > 5
    assert used <= {key[0] for key in metrics(deployment)}


def test_every_log_line_is_json_with_a_request_id_and_no_secret(deployment, project):
    key = project.post("keys", scopes=["admin"])["key"]
    holder = ProjectClient(deployment.client(key=key), project.name)
    holder.post("tasks", tasks=[{"task": "private-id", "text": "private text"}])
    reply = holder.http.get(
        f"{project.path}/labels?task=private-id", headers={"X-Request-ID": "a-1"}
    )
    assert reply.headers["x-request-id"] == "a-1"
    assert (
        holder.http.get("/private", headers={"X-Request-ID": 'x"y'})
        .headers["x-request-id"]
        .isalnum()
    )
    with psycopg.connect(deployment.settings["database_url"], autocommit=True) as session:
        # Postgres quotes the failing row in its error.
        session.execute("ALTER TABLE tasks ADD CONSTRAINT odd CHECK (task <> 'odd')")
    failed = holder.send("tasks", tasks=[{"task": "odd", "text": "private text"}])
    assert (failed.status_code, failed.json()["status"]) == (500, 500)

    def lines_of(reply):
        wanted = reply.headers["x-request-id"]
        return [line for line in log_lines(deployment) if line.get("request_id") == wanted]

    wait_until(lambda: len(lines_of(failed)) == 2)
    assert "CheckViolation" in lines_of(failed)[0]["exception"]
    (line,) = lines_of(reply)
    assert (line["route"], line["project"]) == ("/v1/projects/{name}/labels", project.name)
    for secret in ("private", key, deployment.admin_key):
        assert secret not in deployment.log.read_text()


def test_a_keys_rate_limit_is_shared_by_the_replicas_and_spares_other_keys(deployment, project):
    key = deployment.run("keys", "create", project.name, "--scope=read", "--rate-limit=30")
    here, there = (deployment.client(replica=n, key=key.stdout.strip()) for n in (0, 1))
    wait_until(lambda: time.time() % WINDOW_SECONDS < WINDOW_SECONDS - 10)
    assert {here.get(project.path).status_code for _ in range(30)} == {200}
    refused = here.get(project.path)
    assert (refused.status_code, "30 requests a minute" in refused.json()["detail"]) == (429, True)
    assert 1 <= int(refused.headers["retry-after"]) <= WINDOW_SECONDS
    statuses = []
    wait_until(
        lambda: statuses.append(there.get(project.path).status_code) or 429 in statuses, every=0.3
    )
    assert len(statuses) < 30
    assert project.get("keys")["keys"][0]["rate_limit"] == 30


def test_an_endless_body_is_cut_off_in_bounded_memory(deployment, project):
    server = psutil.Process(deployment.processes[0].pid)
    for key, status in ((deployment.admin_key, b"413"), ("wrong", b"401")):
        before, sent = server.memory_info().rss, 0
        with socket.create_connection(("127.0.0.1", project.http.base_url.port), 30) as client:
            client.sendall(
                f"POST {project.path}/annotations HTTP/1.1\r\nHost: here\r\n"
                f"Authorization: Bearer {key}\r\nContent-Type: application/json\r\n"
                "Transfer-Encoding: chunked\r\n\r\n".encode()
            )
            with suppress(ConnectionError):
                while sent < 1024:
                    client.sendall(b"100000\r\n" + b" " * 2**20 + b"\r\n")
                    sent += 1
            assert client.recv(12) == b"HTTP/1.1 " + status
        assert sent < 128
        assert server.memory_info().rss - before < 100 * 2**20


@pytest.mark.parametrize(
    "body",
    [b"[" * 16_000_000, b'{"annotations": [' + b"[]," * 5_000_000 + b"[]]}"],
    ids=["deep", "dense"],
)
def test_a_body_that_would_swell_is_refused_unparsed(project, body):
    headers = {"Content-Type": "application/json"}
    reply = project.http.post(f"{project.path}/annotations", content=body, headers=headers)
    assert (reply.status_code, "JSON values" in reply.json()["detail"]) == (413, True)


def test_punctuation_in_text_is_no_value(project):
    tasks = [{"task": n, "text": '[{,"\\' * 20_000} for n in range(10)]
    assert project.post("tasks", tasks=tasks)["changed"] == 10
