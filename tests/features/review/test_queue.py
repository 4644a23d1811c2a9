"""The expert's queue, the proof that it leads to, and the bar that it moves."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import kinds
from harness.campaigns import Expert, labels_by_task
from harness.project import ProjectClient
from labelfuse_models.core import clock
from labelfuse_models.core.simulation import simulate_crowd
from tests.support.crowds import as_rows


def load(project, accuracies=(0.9, 0.85, 0.8, 0.8, 0.75), n_tasks=300, per_task=3):
    crowd = simulate_crowd(classes="xyz", accuracies=accuracies, n_tasks=n_tasks, per_task=per_task)
    annotations, gold = as_rows(crowd)
    project.post_all("annotations", annotations)
    project.settled()
    return {one["task"]: one["label"] for one in gold}


def names(project, count=20, **more):
    return [one["task"] for one in project.post("review/next", count=count, **more)["tasks"]]


def answer(project, tasks, truth):
    project.post("gold", gold=[{"task": one, "label": truth[one]} for one in tasks])


@pytest.fixture
def local(in_process):
    return lambda *classes, **settings: ProjectClient.create(
        in_process.client(), *classes, **settings
    )


@pytest.mark.thorough
def test_the_queue_ends_with_a_proof_that_a_release_keeps_and_later_work_lowers(project):
    truth = load(project)
    project.change(target_accuracy=0.9)
    before = project.settled()
    assert (before["accuracy"], before["finished"]) == (None, False)
    assert 0 < before["forecast"]["expert_answers"] <= len(truth)

    (expert := Expert(project, truth)).answer_all(50)
    progress = project.get("progress")
    assert progress["finished"]
    assert 0.9 <= progress["accuracy"]["low"] <= progress["accuracy"]["estimate"]
    assert progress["expert_answers"] == len(set(expert.answered)) < 0.8 * len(truth)
    assert progress["forecast"] == {"annotations": 0, "expert_answers": 0}
    assert project.post("next-tasks", annotator="late", count=5)["tasks"] == []

    release = project.post("releases", name="v1")
    assert release["accuracy"]["low"] == progress["accuracy"]["low"]
    page = project.http.get(f"{project.path}/releases/v1/report").text
    assert "With 95% confidence, at least 9" in page
    assert "Not checked" not in page

    new = [{"task": f"new{n}", "annotator": "a", "label": "x"} for n in range(30)]
    project.post_all("annotations", new)
    later = project.settled()
    assert later["accuracy"]["low"] <= progress["accuracy"]["low"] * 300 / 330 + 1e-9
    assert not later["finished"]
    assert project.post("next-tasks", annotator="late")["tasks"]
    assert project.get("releases/v1")["accuracy"] == release["accuracy"]
    Expert(project, truth | {one["task"]: "x" for one in new}).answer_all(50)
    assert project.get("progress")["finished"]


def test_tasks_come_blind_and_two_experts_never_share_one(project, other_replica):
    load(project, n_tasks=120)
    asks = [(project, "ana"), (other_replica, "ben"), (project, "cem")]
    with ThreadPoolExecutor(3) as pool:
        held = list(pool.map(lambda ask: names(ask[0], 10, expert=ask[1]), asks))
    assert all(held)
    assert len(set().union(*held)) == sum(map(len, held))
    again = project.post("review/next", count=10, expert="ana")["tasks"]
    assert [one["task"] for one in again][: len(held[0])] == held[0]
    assert again[0].keys() == {"task", "text", "metadata", "left", "right", "expires_at"}


def test_a_lease_that_has_run_out_goes_to_the_next_expert_first(local, monkeypatch):
    load(project := local(), n_tasks=100)
    first = names(project, 5, expert="ana", lease_seconds=60)
    now = clock.now
    monkeypatch.setattr(
        "labelfuse.features.review.service.clock",
        type("Later", (), {"now": lambda: now() + 61 * 10**6}),
    )
    assert names(project, 5, expert="ben") == first


def test_the_answers_calibrate_without_anyone_saying_how_they_were_picked(local):
    truth = load(project := local(), n_tasks=400)
    Expert(project, truth, most=130).answer_all()
    gold = [one for one in project.all_pages("tasks") if one["gold"] is not None]
    assert {one["counts_as"] for one in gold} == {"random", "chosen"}
    assert sum(one["counts_as"] == "random" for one in gold) >= 50


def test_what_the_expert_cannot_tell_counts_as_wrong_and_is_said(local):
    truth = load(project := local(target_accuracy=0.95), n_tasks=60)
    unclear = names(project, 5)
    assert (
        project.post("review/cannot-tell", tasks=[{"task": one} for one in unclear])["changed"] == 5
    )
    (expert := Expert(project, truth)).answer_all()
    progress = project.settled()
    assert not set(unclear) & set(expert.answered)
    assert (progress["cannot_tell"], progress["finished"]) == (5, False)
    assert progress["accuracy"]["low"] == pytest.approx(55 / 60)
    assert any("At most 91.6% can" in one for one in progress["warnings"])
    answer(project, unclear, truth)
    assert project.settled()["finished"]


def test_only_a_drawn_task_can_be_called_unclear(project):
    load(project, n_tasks=10)
    reply = project.send("review/cannot-tell", tasks=[{"task": "task-000001"}])
    assert reply.status_code == 409
    assert "has not handed out 'task-000001'" in reply.text


def test_deleting_or_withdrawing_the_errors_that_were_found_raises_no_bound(project):
    truth = load(project, (0.7, 0.7, 0.7), n_tasks=200, per_task=1)
    labels = labels_by_task(project)
    answer(project, drawn := names(project, 100), truth)
    errors = [one for one in drawn if labels[one]["label"] != truth[one]]

    def most_wrong():
        progress = project.settled()
        return round((1 - progress["accuracy"]["low"]) * progress["tasks"])

    before = most_wrong()
    project.post("gold/retract", gold=[{"task": errors[0]}])
    assert most_wrong() > before
    assert names(project, 1) == errors[:1]
    project.post("tasks/delete", tasks=[{"task": one} for one in errors])
    assert most_wrong() >= before


@pytest.mark.thorough
def test_wrong_tasks_do_not_stay_done_under_a_ring_that_is_the_majority(local):
    project = local()
    truth = {f"t{n}": "xyz"[n % 3] for n in range(240)}
    agreed = {task: "xyz"[n // 3 % 3] for n, task in enumerate(truth)}
    project.post_all(
        "annotations",
        [{"task": t, "annotator": f"a{n}", "label": agreed[t]} for t in truth for n in range(4)],
    )
    assert project.settled()["statuses"]["done"] == 240
    Expert(project, truth, most=40).answer_all()
    progress = project.settled()
    assert (progress["statuses"]["done"], progress["bar"]) == (40, None)
    assert progress["statuses"]["needs_expert"] == 200
    assert any(
        "The crowd cannot reach the target confidence" in one for one in progress["warnings"]
    )
    assert progress["accuracy"]["low"] < 0.45 < progress["accuracy"]["high"] + 0.1


@pytest.mark.thorough
def test_the_bar_comes_down_for_a_crowd_that_is_better_than_the_model_thinks(local):
    project = local()
    truth = {f"t{n}": "xyz"[n % 3] for n in range(600)}
    project.post_all(
        "annotations", [{"task": t, "annotator": f"a{t}", "label": truth[t]} for t in truth]
    )
    project.settled()
    project.change(target_confidence=project.label("t0")["confidence"] + 0.01)
    assert project.settled()["statuses"]["done"] == 0
    Expert(project, truth, most=200).answer_all(100)
    assert project.settled()["statuses"]["done"] == 600
    project.change(target_confidence=0.9999)
    assert project.settled()["statuses"]["done"] < 600


def test_a_spot_check_serves_the_campaign_too(local):
    truth = load(project := local(), n_tasks=400)
    check = project.post("spot-checks", size=200)
    drawn = [one["task"] for one in check["tasks"]]
    assert names(project, 200) == drawn
    answer(project, drawn, truth)
    progress = project.settled()
    assert progress["expert_answers"] == 200
    assert progress["accuracy"]["low"] > 0.7
    assert sum(one["counts_as"] == "random" for one in project.all_pages("tasks")) >= 50
    project.http.delete(f"{project.path}/spot-checks/{check['id']}")
    assert project.settled()["accuracy"]["low"] == progress["accuracy"]["low"]


def test_a_spot_check_that_could_be_repeated_proves_only_what_it_corrects(local):
    truth = load(project := local(), n_tasks=100)
    answer(
        project,
        [one["task"] for one in project.post("spot-checks", size=50, seed=1)["tasks"]],
        truth,
    )
    assert project.settled()["accuracy"]["low"] == 0.5


@pytest.mark.thorough
@pytest.mark.parametrize("kind", kinds.SETTINGS)
def test_every_kind_of_question_is_proved(local, kind):
    crowd = kinds.crowd(kind, tasks=150)
    project = local(**kinds.SETTINGS[kind], target_accuracy=0.75)
    project.post_all("annotations", crowd.annotations)
    (expert := Expert(project, crowd.truth)).answer_all(40)
    progress = project.get("progress")
    assert progress["finished"]
    assert progress["accuracy"]["low"] >= 0.75
    assert len(expert.answered) < 150
    assert crowd.accuracy(project.all_pages("labels")) >= 0.72


def test_a_task_that_nobody_has_answered_is_offered_when_there_is_no_other(local):
    project = local()
    assert names(project) == []
    project.post("tasks", tasks=[{"task": "t", "text": "Hello."}])
    assert names(project) == ["t"]


@pytest.mark.slow
@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
def test_the_command_line_takes_a_campaign_to_its_proof(project, remote_command, tmp_path):
    truth = load(project, n_tasks=60)
    remote_command("projects", "set", project.name, "target_accuracy=0.8")
    for number in range(60):
        sheet = tmp_path / f"{number}.csv"
        if (
            "nothing for the expert"
            in remote_command("review", "next", project.name, "-o", sheet).err
        ):
            break
        header, *rows = sheet.read_text(encoding="utf-8-sig").splitlines()
        filled = [row.replace(",,", f",{truth[row.split(',')[0]]},") for row in rows]
        sheet.write_text("\n".join([header, *filled]))
        remote_command("import", project.name, "--gold", sheet)
    assert "The campaign is finished" in remote_command("projects", "status", project.name).out
