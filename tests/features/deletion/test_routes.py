import pytest

from harness.project import ProjectClient
from harness.servers import wait_until
from tests.support.crowds import rows
from tests.support.storage import tables_holding


@pytest.mark.slow
@pytest.mark.parametrize("deployment", ["embedded", "production"], indirect=True)
def test_a_deleted_project_is_gone_everywhere_and_its_name_is_free(
    deployment, project, other_replica
):
    http, project_id = project.http, project.http.get(project.path).json()["id"]
    other_replica.post("annotations", annotations=rows("t:a=x,b=y"))
    holder = deployment.client(key=project.post("keys", scopes=["read"])["key"])
    project.post("annotators/exclude", annotator="a")
    project.settled()
    assert http.delete(project.path, params={"confirm": "other"}).status_code == 422
    assert http.delete(project.path, params={"confirm": project.name}).status_code == 200
    assert holder.get(project.path).status_code == 401
    assert http.get(f"{project.path}/labels?task=t").status_code == 404

    ProjectClient.create(http, "pq", name=project.name)  # the other replica still has the old one
    assert other_replica.post("annotations", annotations=rows("t:a=p"))["created"] == 1
    assert project.label("t")["annotations"] == 1
    wait_until(lambda: tables_holding(deployment, project_id) == {"audit_log"})
    entries = [
        one for one in http.get("/v1/audit").json()["entries"] if one["project"] == project.name
    ]
    assert [(one["action"], one["annotator"]) for one in entries[1:3]] == [
        ("project.delete", None),
        ("annotator.exclude", None),
    ]


def test_a_replica_with_a_stale_project_stores_nothing_under_it(project, other_replica):
    other_replica.post("annotations", annotations=rows("t:a=x"))
    project.http.delete(project.path, params={"confirm": project.name})
    ProjectClient.create(project.http, name=project.name)
    other_replica.post("annotations", annotations=rows("u:a=x"))
    assert [one["task"] for one in project.all_pages("labels")] == ["u"]


@pytest.mark.slow
def test_a_deleted_task_is_left_only_in_the_feed(deployment, http):
    project = ProjectClient.create(http, keep_done=True)
    project.post("annotations", annotations=rows("secret:a=x,b=x,c=x,d=x stays:a=x,b=y"))
    project.post("annotations", annotations=rows("secret:a=y"))
    project.post("tasks", tasks=[{"task": "secret", "text": "secret", "metadata": {"k": "secret"}}])
    project.post("releases", name="v1")
    project.post("spot-checks")
    project.post("gold", gold=[{"task": "secret", "label": "x", "note": "secret"}])
    project.post("next-tasks", annotator="e", count=5)
    project.settled()
    asked = [{"task": "secret"}, {"task": "unknown"}]
    deleted = project.post("tasks/delete", tasks=asked, from_releases=True)
    assert deleted == {"changed": 1, "unchanged": 1}
    assert project.http.get(f"{project.path}/labels?task=secret").status_code == 404
    assert (project.settled()["tasks"], sorted(project.annotators())) == (1, ["a", "b"])
    statuses = {one["task"]: one["status"] for one in project.get("changes")["changes"]}
    assert statuses["secret"] is None
    project_id = http.get(project.path).json()["id"]
    assert tables_holding(deployment, project_id, "secret") == {"status_changes"}
