import pytest

from harness.project import ProjectClient
from tests.support.crowds import load_mixed_crowd, post

AGAINST = ",".join(f"late{n}=y" for n in range(8))


@pytest.fixture
def project(http):
    """Task `t` has been seen as done, and the crowd has since turned against its label."""
    project = ProjectClient.create(http, keep_done=True, gold_rate=0)
    post(project, "t:a=x,b=x,c=x,d=x open:a=x,b=y")
    assert project.label("t")["status"] == "done"
    post(project, f"t:{AGAINST}")
    return project


def outcome(project, task="t"):
    label = project.label(task)
    return label["label"], label["status"], label["kept"]


def test_it_stays_done_and_is_listed_as_doubted(project, other_replica):
    project.change(target_confidence=0.9999)
    assert outcome(other_replica) == ("x", "done", True)
    assert project.label("t", "majority")["label"] == "y"
    progress = project.settled()
    assert (progress["statuses"]["done"], progress["doubted"]) == (1, 1)
    (doubt,) = project.get("doubts")["doubts"]
    assert (doubt["task"], doubt["kept"]["label"], doubt["now"]["label"]) == ("t", "x", "y")
    assert [one["task"] for one in project.get("disputes")["labels"]] == ["open"]
    assert [one["task"] for one in project.post("next-tasks", annotator="z", count=5)["tasks"]] == [
        "open"
    ]


@pytest.mark.thorough
def test_a_reopened_task_needs_one_more_answer(project):
    project.change(target_confidence=0.5)
    asked = [{"task": "t"}, {"task": "open"}]
    assert project.post("tasks/reopen", tasks=asked[:1]) == {"changed": 1, "unchanged": 0}
    assert outcome(project) == ("y", "needs_annotations", False)
    assert project.settled()["doubted"] == 0
    post(project, "t:z=y")
    assert outcome(project) == ("y", "done", True)
    assert project.send("tasks/reopen", tasks=[{"task": "none"}]).status_code == 404


def test_gold_an_exclusion_and_the_setting_each_end_it(project):
    post(project, "u:e=z,f=z,g=z,h=z v:i=z,j=z,k=z,l=z")
    assert outcome(project, "u") == outcome(project, "v") == ("z", "done", True)
    project.post("gold", gold=[{"task": "u", "label": "x"}])
    assert outcome(project, "u") == ("x", "done", False)
    project.post("annotators/exclude", annotator="a")
    assert outcome(project)[0] == "y"
    post(project, f"v:{AGAINST}")
    assert outcome(project, "v")[0] == "z"
    project.change(keep_done=False)
    assert outcome(project, "v")[::2] == ("y", False)
    assert project.send("tasks/reopen", tasks=[{"task": "v"}]).status_code == 409


def test_turning_it_on_keeps_what_is_done_at_that_moment(http):
    project = ProjectClient.create(http)
    post(project, "t:a=x,b=x,c=x,d=x")
    project.change(keep_done=True)
    post(project, f"t:{AGAINST}")
    assert outcome(project) == ("x", "done", True)


@pytest.mark.slow
def test_retraining_reopens_nothing(http):
    project = ProjectClient.create(http, target_confidence=0.6)
    truth = load_mixed_crowd(project, 300, 0)
    project.caught_up()
    project.change(keep_done=True)
    project.settled()
    done = {one["task"]: one["label"] for one in project.all_pages("labels", status="done")}
    cursor = project.get("changes", limit=10_000)["next_cursor"]
    # Gold on the open tasks says that the crowd mixes the classes up.
    other = {"x": "y", "y": "z", "z": "x"}
    gold = [{"task": t, "label": other[truth[t]], "picked": "random"} for t in truth.keys() - done]
    project.post("gold", gold=gold)
    project.train("auto")
    assert project.settled()["doubted"] > 0
    now = {one["task"]: one["label"] for one in project.all_pages("labels", status="done")}
    assert len(done) > 50
    assert done.items() <= now.items()
    later = project.get("changes", cursor=cursor, limit=10_000)["changes"]
    assert not done.keys() & {one["task"] for one in later}
