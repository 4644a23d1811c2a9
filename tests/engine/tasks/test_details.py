"""Tasks' metadata and priority."""

import pytest

from tests.support.crowds import post, with_tasks


def test_what_is_left_out_stays(project):
    facts = {"batch": 7, "source": {"名": ["a", None]}}
    project.post("tasks", tasks=[{"task": "t", "text": "words", "metadata": facts}])
    assert project.post("tasks", tasks=[{"task": "t", "priority": 3}])["changed"] == 1
    again = {"task": "t", "metadata": dict(reversed(facts.items()))}
    assert project.post("tasks", tasks=[again])["unchanged"] == 1
    (task,) = project.get("tasks")["tasks"]
    assert (task["text"], task["metadata"], task["priority"]) == ("words", facts, 3)
    project.post("tasks", tasks=[{"task": "t", "metadata": {}}])
    assert project.get("tasks")["tasks"][0]["metadata"] is None


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ({}, "needs a text, metadata or a priority"),
        ({"metadata": {"long": "x" * 4000}}, "the limit is 4,000"),
        ({"metadata": {"huge": 10**30}}, "metadata"),
        ({"metadata": ["a"]}, "metadata"),
        ({"priority": -1}, "priority"),
    ],
)
def test_refusals(project, item, cause):
    reply = project.send("tasks", tasks=[{"task": "fine", "priority": 1}, {"task": "t"} | item])
    assert reply.status_code == 422
    assert all(part in reply.json()["detail"] for part in ("tasks[1]", cause))
    assert project.get("tasks")["tasks"] == []


@pytest.mark.thorough
def test_a_higher_priority_is_handed_out_first(http):
    project = with_tasks(http, 30)
    post(project, "t7:a=x")
    assert project.post("next-tasks", annotator="b")["tasks"]
    project.post("tasks", tasks=[{"task": "t7", "priority": 9}, {"task": "new", "priority": 2}])
    project.settled()
    offered = project.post("next-tasks", annotator="c", count=3)["tasks"]
    assert [one["task"] for one in offered[:2]] == ["t7", "new"]


def test_progress_by_a_key(project):
    post(project, "a:p=x,q=x,r=x,s=x b:p=x c:p=x d:p=x")
    values = {"a": "de", "b": "de", "c": 7}
    project.post("tasks", tasks=[{"task": t, "metadata": {"k": v}} for t, v in values.items()])
    project.settled()
    groups = project.get("progress/breakdown", by="k")["groups"]
    assert [(one["value"], one["tasks"], one["statuses"]["done"]) for one in groups] == [
        ("de", 2, 1),
        (None, 1, 0),
        ("7", 1, 0),
    ]
