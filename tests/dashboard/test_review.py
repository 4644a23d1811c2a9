"""The expert's one screen."""

import math

import pytest
from playwright.sync_api import expect

from tests.dashboard.projects import BIRDS, gold_of, sample, set_gold, split_crowd


def test_a_campaign_is_reviewed_until_its_target_is_proved_and_released(page, dashboard, http):
    project = split_crowd(http, disputed=0, agreed=6, auto_retrain=False)
    dashboard.open(project)
    dashboard.shows("Not known yet")
    page.get_by_label("Target accuracy").fill("66.6")
    page.get_by_label("Budget").fill("40")
    page.get_by_label("Cap").clear()
    project.change(target_confidence=0.8)
    dashboard.click("Save")
    settings = http.get(project.path).json()
    fields = ("target_confidence", "target_accuracy", "max_annotations", "budget")
    assert [settings[one] for one in fields] == [0.8, 0.666, None, 40]
    dashboard.shows("30 annotations bought, of a budget of 40.")

    page.get_by_role("link", name="Start reviewing").click()
    dashboard.shows("left to prove 66.6%")
    dashboard.ready()
    unclear = dashboard.title.inner_text()
    theirs = project.post("review/next", count=6)["tasks"]
    assert unclear not in [one["task"] for one in theirs]
    for one in theirs:
        set_gold(project, one["task"], "xy"[int(one["task"][1]) % 2])
    dashboard.press("?")
    dashboard.shows(f"You could not tell {unclear}.")
    assert project.get("progress")["cannot_tell"] == 1
    dashboard.look("review-cannot-tell")
    dashboard.press("Control+z")
    expect(dashboard.title).to_have_text(unclear)
    for _ in range(6):
        if (task := dashboard.title.inner_text()).startswith("a"):
            dashboard.press("12"[int(task[1]) % 2])
    project.settled()
    dashboard.refresh()
    dashboard.shows("The target of 66.6% is proved.")
    progress = project.get("progress")
    assert (progress["finished"], progress["cannot_tell"]) == (True, 0)

    bound = f"At least {math.floor(1000 * progress['accuracy']['low']) / 10}%"
    dashboard.visit(project, "overview")
    expect(page.locator(".figure strong").nth(0)).to_have_text(bound)
    expect(page.locator(".figure strong").nth(2)).to_have_text("Finished")
    dashboard.look("overview-finished")
    project.post("releases", name="v1")
    dashboard.visit(project, "releases")
    dashboard.shows(f"{bound} of these labels are right")
    dashboard.look("release-proved")


def test_a_proved_bound_is_rounded_down(page, dashboard, trained):
    dashboard.open(trained, "downloads")
    written = "import('./parts/format.js').then((one) => [0.94999, 0.95, 2 / 3].map(one.proved))"
    assert page.evaluate(written) == ["94.9%", "95.0%", "66.6%"]


def test_a_spot_check_is_answered_in_its_own_classes_even_after_the_proof(dashboard, http):
    project = split_crowd(http, disputed=0, agreed=4, target_accuracy=0.25, auto_retrain=False)
    _, (first, second, *_) = sample(project, 4)
    project.post("classes/merge", classes=["x", "y"], into="w")
    dashboard.open(project, "review")
    dashboard.click("y")
    assert project.get("gold/history")["changes"][0]["new"]["label"] == "y"
    project.settled()
    assert project.get("progress")["finished"]
    dashboard.click("x")
    expect(dashboard.button("x")).to_be_visible()
    assert gold_of(project) == {first: "w", second: "w"}


def test_no_extra_key_press_answers_a_task_that_was_not_seen(page, dashboard, http):
    project = split_crowd(http)
    check = project.post("spot-checks", size=4)
    first, second = (one["task"] for one in check["tasks"][:2])
    dashboard.open(project, "review")
    # One press comes while the answer is on its way, and one as the next task appears.
    page.evaluate(
        """() => {
          const press = () => document.body.dispatchEvent(
            new KeyboardEvent("keydown", { key: "2", bubbles: true }));
          addEventListener("keydown", () => setTimeout(press), { once: true });
          const main = document.querySelector("main");
          new MutationObserver(() => setTimeout(press)).observe(main, { childList: true });
        }"""
    )
    page.keyboard.down("1")
    dashboard.ready()
    page.keyboard.down("1")
    dashboard.ready()
    expect(dashboard.title).to_have_text(second)
    expect(dashboard.toast).to_contain_text("That press was ignored")
    assert gold_of(project) == {first: "x"}


def test_keys_during_a_save_are_never_lost_in_silence_and_a_save_can_be_left(page, dashboard, http):
    project, other = split_crowd(http), split_crowd(http)
    _, (first, second, *_) = sample(project, 4)
    save = dashboard.hold("gold")
    dashboard.open(other, "review")
    page.get_by_label("Project", exact=True).focus()
    page.get_by_label("Project", exact=True).select_option(project.name)
    expect(page).to_have_title(f"Review · {project.name} · labelfuse")
    dashboard.ready()
    page.keyboard.press("1")
    save().continue_()
    dashboard.ready()
    assert gold_of(project) == {first: "x"}

    for key in ("y", "Enter", "z", "Control+z"):
        page.keyboard.press(key)
    expect(dashboard.toast).to_contain_text("That press was ignored")
    expect(page.get_by_label("Type a class")).to_have_value("y")
    with page.expect_response("**/gold/retract"):
        save().continue_()
    dashboard.ready()
    expect(dashboard.title).to_have_text(second)
    assert gold_of(project) == {first: "x"}

    # This undo was meant for an answer that never arrived, so the one before it stays.
    for key in ("2", "Control+z"):
        page.keyboard.press(key)
    dashboard.click("Stop waiting")
    expect(dashboard.toast).to_contain_text("This may not have been done")
    expect(dashboard.title).to_have_text(second)
    assert gold_of(project) == {first: "x"}
    save().abort()


def test_a_refresh_keeps_the_task_that_another_expert_has_just_answered(dashboard, http):
    project = split_crowd(http)
    check = project.post("spot-checks", size=4)
    first, second = (one["task"] for one in check["tasks"][:2])
    dashboard.open(project, "review")
    set_gold(project, first, "z")
    dashboard.refresh()
    dashboard.shows("1 answered")
    expect(dashboard.title).to_have_text(first)
    dashboard.ready()
    dashboard.press("1")
    expect(dashboard.toast).to_contain_text("someone else changed it first")
    expect(dashboard.title).to_have_text(second)
    assert gold_of(project) == {first: "z"}


@pytest.mark.parametrize(
    ("classes", "answers"),
    [
        (BIRDS, {"W a r b l e r Space 3 Enter": "warbler 3", "e r ArrowDown Enter": "heron"}),
        (["2", "0", "1"], {"1": "1"}),
        (["10", "20", "2"], {"2 Enter": "2"}),
    ],
    ids=["many", "digits", "numbers"],
)
def test_a_class_is_chosen_by_its_name(dashboard, http, classes, answers):
    project = split_crowd(http, classes)
    check = project.post("spot-checks", size=4)
    dashboard.open(project, "review")
    dashboard.look(f"review-{classes[0]}")
    for key in ["Enter", *" ".join(answers).split()]:
        dashboard.press(key)
    tasks = [one["task"] for one in check["tasks"]]
    assert gold_of(project) == dict(zip(tasks, answers.values(), strict=False))
