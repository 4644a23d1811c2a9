"""Settling disputes."""

from playwright.sync_api import expect

from tests.dashboard.projects import (
    BIRDS,
    MARKUP,
    TASK,
    disputed,
    gold_of,
    set_gold,
    split_crowd,
    stored,
)


def class_row(dashboard, label):
    cell = dashboard.page.get_by_role("cell", name=label, exact=True)
    return dashboard.subject.get_by_role("table").first.get_by_role("row").filter(has=cell)


def test_a_task_is_explained_with_its_text_as_text(page, dashboard, trained):
    dashboard.open(trained)
    page.get_by_role("navigation").get_by_role("link", name="Tasks").click()
    page.get_by_role("link", name=TASK).click()
    expect(page.locator("blockquote")).to_have_text(MARKUP)
    expect(dashboard.subject.get_by_role("link", name="new ")).to_have_count(6)
    dashboard.look("disputes")


def test_a_double_click_settles_one_task(page, dashboard, http):
    project = split_crowd(http)
    first, second, *_ = disputed(project)
    dashboard.open(project, "disputes")
    page.get_by_label("A note").fill("clearly y")
    dashboard.double_click(dashboard.button("Set as gold", class_row(dashboard, "y")))
    expect(dashboard.title).to_have_text(second)
    expect(page.get_by_label("A note")).to_have_value("")
    assert gold_of(project) == {first: "y"}
    assert [stored(project, first)[one] for one in ("picked", "note")] == ["chosen", "clearly y"]


def test_the_focus_moves_to_the_next_task_and_a_held_key_settles_one(page, dashboard, http):
    project = split_crowd(http)
    first, second, *_ = disputed(project)
    dashboard.open(project, "disputes")
    for task in (first, second):
        expect(dashboard.card(task)).to_be_focused()
        dashboard.press("Tab")
        page.keyboard.up("Enter")
        page.keyboard.down("Enter")
        dashboard.ready()
    dashboard.press("Tab")
    page.keyboard.down("Enter")
    dashboard.ready()
    assert gold_of(project) == {first: "x", second: "x"}


def test_a_class_from_the_drop_down_outlives_a_refresh_and_shows(page, dashboard, http):
    project = split_crowd(http, BIRDS)
    first = disputed(project)[0]
    dashboard.open(project, "disputes")
    page.get_by_label("Another class").select_option("warbler 39")
    project.post("annotations", annotations=[{"task": first, "annotator": "c", "label": "jay"}])
    dashboard.refresh()
    dashboard.shows("3 answers")
    dashboard.click("Set as gold", page.locator("form"))
    assert gold_of(project) == {first: "warbler 39"}
    expect(page.get_by_label("Another class")).to_have_value("")
    dashboard.visit(project, "disputes", task=first)
    expect(class_row(dashboard, "warbler 39")).to_contain_text("gold")


def test_the_second_of_two_experts_is_told(page, dashboard, http):
    project = split_crowd(http)
    first = disputed(project)[0]
    dashboard.open(project, "disputes")
    set_gold(project, first, "x", by="Ada")
    dashboard.click("Set as gold", class_row(dashboard, "y"))
    expect(dashboard.toast).to_contain_text("has the gold 'x', set by 'Ada'")
    dashboard.shows("Its gold is x, set by Ada")
    assert gold_of(project) == {first: "x"}
    dashboard.look("conflict")
    dashboard.click("Set as gold", class_row(dashboard, "y"), confirm="Replace it with y?")
    assert gold_of(project) == {first: "y"}
    dashboard.visit(project, "task", task=first)
    dashboard.click("Withdraw gold")
    assert gold_of(project) == {}

    set_gold(project, first, "x", note="the stripes")
    page.get_by_label("A note").fill("the tail")
    dashboard.click("Set as gold", class_row(dashboard, "x"))
    expect(dashboard.toast).to_contain_text("just set its gold, with the note “the stripes”")
    assert stored(project, first)["note"] == "the stripes"

    for annotator in "01":
        project.post("annotators/exclude", annotator=annotator)
    dashboard.refresh()
    dashboard.shows("Not counted, because their annotators are excluded")
    expect(dashboard.subject.get_by_role("table").last.locator("td")).to_have_text(list("0x1y"))
    expect(dashboard.subject).not_to_contain_text("Nobody has answered")
    dashboard.look("excluded-answers")


def test_long_lists_give_their_total_and_only_the_actions_that_can_work(page, dashboard, http):
    project = split_crowd(http, disputed=102)
    project.post("annotations", annotations=[{"task": "lone", "annotator": "new", "label": "x"}])
    project.settled()
    *_, before_last, last = (one["task"] for one in project.get("disputes", limit=200)["labels"])
    dashboard.open(project, "disputes")
    dashboard.shows("102 tasks in dispute")
    page.get_by_role("link", name="Next page").click()
    expect(dashboard.title).to_have_text(before_last)
    dashboard.ready()
    dashboard.click("Set as gold", class_row(dashboard, "x"))
    expect(dashboard.title).to_have_text(last)
    dashboard.shows("First page")
    dashboard.shows("1 other task is unsettled for want of answers")
    dashboard.look("disputes-page-2")
    page.get_by_role("link", name="List all that need annotations").click()
    page.get_by_role("link", name="Next page").click()
    expect(page.get_by_role("link", name="lone")).to_be_visible()

    project.post("gold", gold=[{"task": f"d{n}", "label": "y"} for n in range(102)])
    dashboard.visit(
        project, "history", cursor=project.get("gold/history", limit=102)["next_cursor"]
    )
    assert dashboard.button("Undo").count() == 0
    page.get_by_role("link", name="Its history").click()
    expect(dashboard.button("Undo")).to_have_count(1)
