"""What a process remembers of a key or a project never reaches a later project of that name."""

import asyncio

import pytest

from harness.project import ProjectClient
from labelfuse.engine.annotations.schemas import Annotation
from labelfuse.features.gold.schemas import Gold
from labelfuse.projects.caller import ADMIN
from labelfuse.projects.keys import service as key_service
from labelfuse.projects.keys.service import KeyService
from labelfuse.projects.store import ProjectGone
from tests.support.crowds import rows
from tests.support.in_process import in_process


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(key_service, "CACHE_SECONDS", 3600)
        with in_process(tmp_path_factory.mktemp("stale")) as deployment:
            yield deployment


@pytest.fixture
def holder(deployment, project):
    """The project through a key of its own, which the process has in its cache."""
    key = project.post("keys", scopes=["admin"])["key"]
    holder = ProjectClient(deployment.client(key=key), project.name)
    holder.post("annotations", annotations=rows("t:a=x"))
    return holder


def replace_elsewhere(backend, name):
    """As another replica would, which leaves this one's caches as they are."""
    other = type(backend.projects)(backend.database)
    backend.deletion.delete_project(ADMIN, old := other.read_questions(name))
    settings = {"classes": ["x", "new"], "target_confidence": 0.9, "auto_retrain": False}
    other.create(name, {None: settings})
    return old


def test_a_deleted_projects_key_does_not_open_its_successor(deployment, project, holder):
    replace_elsewhere(deployment.backend, project.name)
    # The first post meets the old project in the cache, and its class makes the process look again.
    assert holder.send("annotations", annotations=rows("planted:a=new")).status_code == 404
    project.post("annotations", annotations=rows("secret:a=x"))
    refused = [
        holder.http.get(project.path),
        holder.http.get("/v1/projects"),
        holder.http.get(f"{project.path}/labels?task=secret"),
        holder.send("annotations", annotations=rows("planted:a=x")),
        holder.send("keys", scopes=["admin"]),
    ]
    assert [reply.status_code for reply in refused] == [404, 404, 404, 404, 401]
    assert [one["task"] for one in project.get("labels")["labels"]] == ["secret"]
    assert project.get("keys")["keys"] == []


def test_a_request_under_way_does_not_cross_into_the_successor(deployment, project):
    backend = deployment.backend
    old = replace_elsewhere(backend, project.name)
    project.post("annotations", annotations=rows("secret:a=x"))
    project.post("tasks", tasks=[{"task": "secret", "text": "private"}])
    new_class = Annotation(task="t", annotator="a", label="new")
    for work in (
        lambda: asyncio.run(backend.annotations.annotate(old, [new_class])),
        lambda: asyncio.run(backend.labels.of_tasks(old, ["secret"], "auto")),
        lambda: asyncio.run(backend.predictions.of_texts(old.whole, ["text"])),
        lambda: backend.gold.set_gold(old.split([Gold(task="t", label="new")], "gold")),
    ):
        with pytest.raises(ProjectGone):
            work()


def test_a_key_that_was_revoked_elsewhere_cannot_make_itself_an_heir(deployment, project, holder):
    backend = deployment.backend
    (key,) = project.get("keys")["keys"]
    KeyService(backend.database).revoke(backend.projects.read(project.name), key["id"])
    assert holder.http.get(project.path).status_code == 200, "it is still in the cache"
    assert holder.send("keys", scopes=["admin"]).status_code == 401


@pytest.mark.parametrize(("scope", "posting", "reading"), [("read", 403, 200), ("write", 200, 403)])
def test_cached_projects_keep_to_a_keys_scope(deployment, project, scope, posting, reading):
    other = type(project).create(project.http)
    holder = deployment.client(key=project.post("keys", scopes=[scope])["key"])
    for target, expected in ((project, (posting, reading)), (other, (404, 404))):
        target.post("annotations", annotations=rows("t:a=x"))
        posted = holder.post(f"{target.path}/annotations", json={"annotations": rows("t:b=x")})
        read = holder.get(f"{target.path}/labels?task=t")
        assert (posted.status_code, read.status_code) == expected
