"""A campaign's crowd: its budget, its cap, its rechecks and its end."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.campaigns import RecordedCrowd, labels_by_task
from harness.project import ProjectClient
from labelfuse_models.core.simulation import simulate_crowd
from tests.support.crowds import as_rows, mixed_crowd, rows


def take(project, annotator, count):
    return [
        one["task"] for one in project.post("next-tasks", annotator=annotator, count=count)["tasks"]
    ]


def say(project, annotator, tasks, label="x"):
    project.post(
        "annotations",
        annotations=[{"task": one, "annotator": annotator, "label": label} for one in tasks],
    )


def add_tasks(project, count):
    project.post_all("tasks", [{"task": f"t{n}", "text": "?"} for n in range(count)])


def test_a_budget_counts_leases_and_answers_that_the_totals_have_not_seen(project, other_replica):
    project.change(budget=25, machines=["llm:*"])
    add_tasks(project, 60)
    say(project, "llm:1", ["t1", "t2"])
    assert any("A budget of about" in one for one in project.settled()["warnings"])

    def work(number):
        replica, count = (project, other_replica)[number % 2], 0
        while tasks := take(replica, f"a{number}", 4):
            say(replica, f"a{number}", tasks)
            count += len(tasks)
        return count

    held = take(project, "slow", 5)
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(work, range(4))) <= 20
    work(5)
    assert project.settled()["spent"] == 20
    assert take(project, "slow", 10) == held
    say(project, "slow", held)
    progress = project.settled()
    assert (progress["spent"], progress["finished"]) == (25, True)
    assert (
        max(
            one["annotations"]
            for one in labels_by_task(project).values()
            if one["task"] not in ("t1", "t2")
        )
        == 1
    )
    project.change(budget=None)
    assert take(project, "a0", 1)
    assert not project.settled()["finished"]


def test_a_new_project_has_a_cap_that_leaves_room_for_its_least(http):
    def cap(**settings):
        return http.get(ProjectClient.create(http, **settings).path).json()["max_annotations"]

    assert (cap(), cap(min_annotations=15), cap(max_annotations=None)) == (10, 15, None)


def test_a_task_that_more_answers_will_not_settle_goes_to_the_expert(project):
    project.post_all("annotations", rows("split:a=x,b=y,c=x,d=y,e=x,f=y young:a=x,b=y"))
    assert [project.label(one)["status"] for one in ("split", "young")] == [
        "needs_expert",
        "needs_annotations",
    ]


def test_some_done_tasks_get_one_more_answer_beside_real_work(project):
    project.change(gold_rate=0, recheck_rate=0.1)
    add_tasks(project, 400)
    done = [f"t{n}" for n in range(200)]
    for who in "abcd":
        say(project, who, done)
    assert project.settled()["statuses"]["done"] == 200
    handed = [task for who in ("e", "f") for task in take(project, who, 100)]
    rechecks = [task for task in handed if task in done]
    assert 8 <= len(rechecks) == len(set(rechecks)) <= 35
    project.change(recheck_rate=0)
    project.settled()
    assert not set(take(project, "g", 100)) & set(done)


@pytest.mark.slow
@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
def test_done_tasks_outlast_noise_but_not_evidence_and_rechecks_show_a_bad_crowd(project):
    annotations, _ = as_rows(
        simulate_crowd(classes="xyz", accuracies=[0.85] * 8, n_tasks=400, per_task=2)
    )
    project.post_all("annotations", annotations)
    project.train("auto")
    project.settled()
    before = labels_by_task(project)
    done = {task for task, one in before.items() if one["status"] == "done"}

    # Two of them now disagree on other tasks, so the next model trusts them a little less.
    project.post_all(
        "annotations",
        [
            {"task": f"n{n}", "annotator": f"annotator-000{who}", "label": "xy"[who]}
            for n in range(40)
            for who in (0, 1)
        ],
    )
    project.train("auto")
    project.settled()
    after = labels_by_task(project)
    slipped = sorted(task for task in done if 0.75 < after[task]["confidence"] < 0.9)
    assert slipped
    assert {after[task]["status"] for task in slipped} == {"done"}
    say(
        project, "new", slipped[:1], next(one for one in "xyz" if one != after[slipped[0]]["label"])
    )
    assert project.label(slipped[0])["status"] != "done"

    assert not project.settled()["drift"]["drifting"]
    guesses = [
        {"task": task, "annotator": f"b{n}", "label": "x"}
        for n, task in enumerate(sorted(done - set(slipped)))
    ]
    project.post_all("annotations", guesses)
    assert "further answers to done tasks" in " ".join(project.settled()["drift"]["reasons"])

    project.change(target_confidence=0.901)
    assert "done" not in {project.label(task)["status"] for task in slipped}


@pytest.mark.thorough
def test_a_campaign_from_nothing_ends(in_process):
    annotations, _ = as_rows(mixed_crowd(100))
    project = ProjectClient.create(in_process.client(), max_annotations=5)
    crowd = RecordedCrowd(project, annotations)
    forecast = project.get("progress")["forecast"]["annotations"]
    while crowd.work(100):
        progress = project.settled()
    assert progress["finished"]
    assert progress["statuses"]["needs_annotations"] == progress["forecast"]["annotations"] == 0
    assert 0.5 < forecast / progress["spent"] < 1.5
