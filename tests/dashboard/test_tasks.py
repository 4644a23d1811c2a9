"""Kept labels, the history of gold, and a task's own page."""

import json

from playwright.sync_api import expect

from harness.servers import wait_until
from tests.dashboard.projects import (
    MARKUP,
    gold_of,
    set_gold,
    split_crowd,
    stored,
)


def test_labels_are_kept_doubted_and_reopened(page, dashboard, http):
    project = split_crowd(http, disputed=0, agreed=3)
    dashboard.open(project, "kept")
    dashboard.click("Keep done labels")
    wait_until(lambda: all(one["kept"] for one in project.all_pages("labels")))
    against = [
        {"task": task, "annotator": f"late {n}", "label": "z"}
        for task in ("a0", "a1", "a2")
        for n in range(5)
    ]
    project.post("annotations", annotations=against)
    wait_until(lambda: project.get("progress")["doubted"] == 3)
    dashboard.refresh()
    doubts = dashboard.card("In doubt")
    expect(doubts.get_by_role("link")).to_have_count(3)
    dashboard.look("kept-labels")
    dashboard.double_click(dashboard.button("Reopen", dashboard.row("a0", doubts)))
    assert [one["kept"] for one in project.all_pages("labels")] == [False, True, True]
    dashboard.click("Reopen these 2", confirm="at least one more annotation")
    dashboard.shows("doubts none of the kept labels")
    dashboard.click("Stop keeping", confirm="Every kept label is forgotten")
    assert not http.get(project.path).json()["keep_done"]


def test_the_history_of_gold_is_filtered_and_undone(page, dashboard, http):
    project = split_crowd(http)
    for task, label in (("d0", "x"), ("d1", "x"), ("d0", "y")):
        set_gold(project, task, label, by=MARKUP, note=MARKUP)
    dashboard.open(project, "history")
    expect(dashboard.button("Undo")).to_have_count(2)
    dashboard.look("history")
    page.get_by_label("Only this task").fill("d0 ")
    page.keyboard.press("Enter")
    expect(dashboard.button("Undo")).to_have_count(1)
    dashboard.click("Undo", confirm="Put d0 back to x?")
    assert gold_of(project) == {"d0": "x", "d1": "x"}
    set_gold(project, "d0", "z")
    dashboard.click("Undo", confirm="Put d0 back to y?")
    expect(dashboard.toast).to_contain_text("has changed since")


def test_a_task_is_found_described_and_deleted(page, dashboard, http):
    project = split_crowd(http)
    project.post("releases", name="v1")
    dashboard.open(project, "task")
    page.get_by_label("Task id").fill(" d1 ")
    page.keyboard.press("Enter")
    page.get_by_label("Priority").fill("7")
    metadata = {"id": 2**63 - 1, "source": MARKUP}
    page.get_by_label("Metadata").fill(json.dumps(metadata))
    project.post("tasks", tasks=[{"task": "d1", "metadata": {"batch": "theirs"}}])
    dashboard.click("Save priority")
    dashboard.click("Save metadata")
    expect(dashboard.toast).to_contain_text("someone else has changed the metadata")
    dashboard.click("Save metadata")
    assert [stored(project, "d1")[one] for one in ("priority", "metadata")] == [7, metadata]
    expect(dashboard.subject).to_contain_text(str(metadata["id"]))
    dashboard.look("task")

    dashboard.click("Delete task", confirm="Delete d1 for good?")
    expect(dashboard.toast).to_contain_text("release 'v1' holds")
    page.get_by_label("Take it out of the releases too").check()
    dashboard.click("Delete task", confirm="Delete d1 for good?")
    assert [one["task"] for one in project.all_pages("tasks")] == ["d0", "d2", "d3"]
