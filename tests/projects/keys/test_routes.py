import re

import pytest

from harness.project import ProjectClient
from harness.servers import wait_until
from tests.support.crowds import rows

WRITE_ROUTES = {"annotations", "annotations/retract", "gold", "gold/retract", "tasks"}
WRITE_ROUTES |= {
    "label-studio/webhook",
    "connections/label-studio/webhook",
    "label-studio/annotations",
    "next-tasks",
    "review/next",
    "review/cannot-tell",
}
WRITE_ROUTES |= {"gold/history/{change_id}/undo", "tasks/reopen", "uploads"}
ADMIN_KEY_ROUTES = [("POST", "/v1/projects"), ("GET", "/v1/audit"), ("POST", "/v1/uploads")]


@pytest.fixture
def operations(http):
    """Every verb and path under /v1, from the service's own description of itself."""
    paths = http.get("/openapi.json").json()["paths"]
    found = [(verb.upper(), path) for path in paths if "/v1" in path for verb in paths[path]]
    assert len(found) > 20
    return found


def filled(path, project_name):
    return re.sub(r"\{\w+\}", "1", path.replace("{name}", project_name))


def client_with(deployment, project, *scopes):
    return deployment.client(key=project.post("keys", scopes=scopes)["key"])


@pytest.mark.thorough
@pytest.mark.parametrize(
    "authorization", ["", "Bearer", "Bearer lf_wrong", "Basic YTpi", "Bearer é"]
)
def test_no_route_is_open(project, operations, authorization):
    headers = {"Authorization": authorization.encode()}
    for verb, path in [*operations, ("GET", "/v1/nothing")]:
        reply = project.http.request(verb, filled(path, project.name), headers=headers, content="{")
        assert reply.status_code == 401, (verb, path)
        assert reply.headers["www-authenticate"] == "Bearer"


def test_of_two_keys_the_first_counts(deployment, project):
    keys = [("Authorization", f"Bearer {one}") for one in (deployment.admin_key, "lf_wrong")]
    for headers, status in ((keys, 200), (keys[::-1], 401)):
        assert project.http.get(project.path, headers=headers).status_code == status


def test_health_needs_no_key(deployment):
    stranger = deployment.client(key="none")
    provider = stranger.get("/healthz").json()["execution_provider"]
    assert provider in ("CPUExecutionProvider", "CUDAExecutionProvider")
    assert stranger.get("/readyz").json()["job_runner_reachable"] is True


@pytest.mark.thorough
@pytest.mark.parametrize("scope", ["read", "write", "admin"])
def test_a_scope_opens_exactly_its_routes(deployment, project, operations, scope):
    holder = client_with(deployment, project, scope)
    for verb, path in operations:
        route = path.removeprefix("/v1/projects/{name}/")
        if (verb, path) in ADMIN_KEY_ROUTES or "/pools" in path or path == "/v1/connections":
            needed = "the admin key"
        elif (
            verb == "GET" and route not in ("keys", "audit", "webhooks", "connections")
        ) or route == "predictions":
            needed = "read"
        else:
            needed = "write" if route in WRITE_ROUTES else "admin"
        allowed = needed == scope or (scope == "admin" and needed != "the admin key")
        status = holder.request(verb, filled(path, project.name), json={}).status_code
        assert (status != 403) == allowed, (verb, path)


@pytest.mark.thorough
def test_another_project_looks_like_one_that_does_not_exist(deployment, project, operations):
    stranger = client_with(deployment, ProjectClient.create(project.http), "admin")
    for verb, path in operations:
        if "{name}" in path:
            real, absent = (
                stranger.request(verb, filled(path, name), json={})
                for name in (project.name, "absent")
            )
            assert real.status_code == 404
            assert real.text.replace(project.name, "absent") == absent.text
    assert len(stranger.get("/v1/projects").json()["projects"]) == 1


@pytest.mark.thorough
def test_ids_from_another_project_reach_nothing(project):
    project.post("annotations", annotations=rows("t:a=x,b=x"))
    key, job = project.post("keys", scopes=["read"]), project.train("auto")
    other = ProjectClient.create(project.http)
    for verb, route in [
        ("GET", "labels?task=t"),
        ("GET", "tasks?task=t"),
        ("GET", "explanation?task=t"),
        ("GET", f"jobs/{job['id']}"),
        ("POST", f"jobs/{job['id']}/cancel"),
        ("POST", "models/1/promote"),
        ("GET", "models/1/files"),
        ("DELETE", f"keys/{key['id']}"),
    ]:
        assert other.http.request(verb, f"{other.path}/{route}").status_code == 404
    assert other.get("history", annotator="a")["history"] == []
    assert other.annotators() == {}


def test_a_revoked_key_stops_working_on_every_replica(deployment, project):
    key = project.post("keys", scopes=["read"], name="platform")
    here, there = (deployment.client(replica=n, key=key["key"]) for n in (0, -1))
    assert here.get(project.path).status_code == there.get(project.path).status_code == 200
    project.http.delete(f"{project.path}/keys/{key['id']}").raise_for_status()
    assert here.get(project.path).status_code == 401
    wait_until(lambda: there.get(project.path).status_code == 401)
    (listed,) = project.get("keys")["keys"]
    assert listed["revoked_at"] is not None
    assert "key" not in listed


@pytest.mark.slow
def test_keys_by_command(deployment, project):
    secret = deployment.run("keys", "create", project.name, "--scope", "read").stdout.strip()
    holder = deployment.client(key=secret)
    assert holder.get(project.path).status_code == 200
    key_id = deployment.run("keys", "list", project.name).stdout.splitlines()[1].split()[0]
    assert deployment.run("keys", "revoke", project.name, key_id).returncode == 0
    assert holder.get(project.path).status_code == 401
