import pytest

from harness.project import ProjectClient
from labelfuse.engine.progress import feed
from tests.support.crowds import post


@pytest.mark.thorough
def test_old_changes_shrink_to_each_tasks_last_and_any_cursor_catches_up(in_process, monkeypatch):
    monkeypatch.setattr(feed, "KEPT_IN_FULL", 4)
    project = ProjectClient.create(in_process.client())
    post(project, "still:a=x gone:a=x")
    project.settled()
    old_cursor = project.get("changes", limit=1)["next_cursor"]
    project.post("tasks/delete", tasks=[{"task": "gone"}])
    for label in "xyzxyz":
        post(project, f"t:a={label} u:a={label}")
        project.settled()

    page = project.get("changes", cursor=old_cursor)
    assert page["compacted"]
    assert [(one["number"], one["task"], one["label"]) for one in page["changes"]] == [
        *((2, "still", "x"), (3, "gone", None), (10, "t", "x"), (11, "u", "x")),
        *((12, "t", "y"), (13, "u", "y"), (14, "t", "z"), (15, "u", "z")),
    ]
    post(project, "t:a=x")
    project.settled()
    assert not project.get("changes", cursor=page["next_cursor"])["compacted"]


@pytest.mark.thorough
def test_a_deleted_task_leaves_no_label_in_the_feed_even_if_it_is_posted_again(project):
    post(project, "t:a=z")
    project.settled()
    project.post("tasks/delete", tasks=[{"task": "t"}])
    post(project, "t:a=x")
    assert project.settled()["tasks"] == 1
    changes = project.get("changes")["changes"]
    assert [(one["label"], one["previous_label"]) for one in changes] == [
        (None, None),
        (None, None),
        ("x", None),
    ]
