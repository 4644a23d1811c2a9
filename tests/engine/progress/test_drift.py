"""What the service finds out about a live model, and what it then does."""

from harness.project import ProjectClient
from harness.servers import wait_until
from labelfuse_models.core.simulation import simulate_crowd
from tests.support import crowds


def post_crowd(project, batch, accuracy, n_tasks, *, people="old", n_gold=0):
    crowd = simulate_crowd(
        classes="xyz", accuracies=[accuracy] * 5, n_tasks=n_tasks, per_task=3, seed=batch
    )
    annotations, gold = crowds.as_rows(crowd)
    gold = [one | {"task": f"{batch}{one['task']}"} for one in gold]
    for one in annotations:
        one |= {"task": f"{batch}{one['task']}", "annotator": people + one["annotator"]}
    project.post_all("annotations", annotations)
    project.post_all("gold", gold[:n_gold])
    return {one["task"]: one["label"] for one in gold}


def metric(project, cause):
    number = project.http.get(project.path).json()["id"]
    name = f'labelfuse_drift{{cause="{cause}",project_id="{number}"}} '
    return project.http.get("/metrics").text.partition(name)[2][:1]


def test_accuracy_on_new_gold_falls(embedded):
    project = ProjectClient.create(embedded.client())
    truth = post_crowd(project, 1, 0.9, 300, n_gold=60)
    project.train("auto")
    assert project.settled()["reliability"] == []

    picked = project.post("gold/suggestions", count=100, random_share=1)["tasks"]
    project.post(
        "gold", gold=[{"task": one["task"], "label": truth[one["task"]]} for one in picked]
    )
    before = project.settled()
    assert before["random_gold_accuracy"]["answers"] == 100
    assert before["random_gold_accuracy"]["value"] > 0.85
    assert (before["drift"]["drifting"], before["warnings"]) == (False, [])

    post_crowd(project, 2, 0.4, 150, n_gold=150)
    after = project.settled()
    assert after["drift"]["recent_accuracy"] < 0.6
    assert "down from" in after["drift"]["reasons"][0]
    assert "gold has since confirmed only" in after["warnings"][-1]
    assert before["bar"] <= after["bar"] == 0.9
    assert sum(one["tasks"] for one in after["reliability"]) == 250
    wait_until(lambda: metric(project, "gold_accuracy") == "1")


def test_new_answers_on_old_gold_are_checks_too(embedded):
    project = ProjectClient.create(embedded.client())
    truth = post_crowd(project, 1, 0.9, 60, n_gold=60)
    project.train("auto")
    wrong = [{"task": t, "annotator": "new", "label": "xy"[one == "x"]} for t, one in truth.items()]
    project.post("annotations", annotations=wrong)
    drift = project.settled()["drift"]
    assert (drift["recent_checks"], drift["recent_accuracy"], drift["drifting"]) == (60, 0, True)


def test_work_by_strangers_is_retrained_on_although_it_is_little(production):
    project = ProjectClient.create(production.client())
    post_crowd(project, 1, 0.8, 1000)
    project.train("auto")
    project.change(auto_retrain=True)
    post_crowd(project, 2, 0.8, 50, people="new")  # under the tenth that retrains by size
    assert "100% of the recent annotations" in project.settled()["drift"]["reasons"][0]
    wait_until(lambda: metric(project, "unseen_annotators") == "1")
    wait_until(lambda: project.label("1task-000000")["model_version"] > 1)
    assert project.get("jobs")["jobs"][0]["automatic"]
    assert not project.settled()["drift"]["drifting"]
