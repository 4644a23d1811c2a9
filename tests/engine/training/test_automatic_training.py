"""A growing project retrains `auto` by itself."""

import pytest

from harness import servers
from harness.project import ProjectClient
from harness.servers import wait_until
from tests.support import crowds

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    """With no settings, unlike the shared one."""
    with servers.embedded(tmp_path_factory.mktemp("retraining")) as deployment:
        yield deployment


def test_a_growing_project_retrains_by_itself_and_can_be_rolled_back(http, project):
    fresh = ProjectClient.create(http, auto_retrain=True)
    annotations, gold = crowds.as_rows(crowds.mixed_crowd(n_tasks=200))
    task = gold[-1]["task"]

    def state():
        label = fresh.label(task)
        return label["method"], label["model_version"], label["calibration"], label["gold_needed"]

    for start in range(0, len(annotations), 100):
        for one in (fresh, project):
            one.post("annotations", annotations=annotations[start : start + 100])
    assert state()[2:] == ("unchecked", 50)
    wait_until(lambda: state() == ("auto", 1, "unchecked", 50))
    fresh.post("gold", gold=gold[:120])
    wait_until(lambda: state() == ("auto", 3, "checked", 0))

    # One job for each burst of posts, whatever the number of replicas, and none where it is off.
    assert [(one["kind"], one["automatic"]) for one in fresh.get("jobs")["jobs"]] == [
        ("auto", True)
    ] * 2
    assert project.get("jobs")["jobs"] == []
    assert fresh.post("models/rollback", kind="auto")["version"] == 1
    assert state() == ("auto", 1, "unchecked", 50)

    # The next automatic job says why it leaves that model live, and a person's job replaces it.
    fresh.post("gold", gold=gold[120:160])
    wait_until(lambda: len(fresh.get("models")["models"]) == 6)
    held_back = {one["kind"]: one["held_back"] for one in fresh.get("models")["models"][:2]}
    assert ("rolled back to version 1" in held_back["auto"], state()[1]) == (True, 1)
    assert "was rolled back" in fresh.get("progress")["warnings"][-1]
    fresh.train("auto")
    assert (state()[1], http.get(fresh.path).json()["rolled_back"]) == (7, [])
