"""Drawing a spot check, labelling it blind, and its findings."""

import re

from playwright.sync_api import expect

from tests.dashboard.projects import gold_of, set_gold, split_crowd


def test_a_sample_is_drawn_labelled_blind_by_keyboard_and_scored(page, dashboard, http):
    project = split_crowd(http, disputed=2, agreed=6)
    dashboard.open(project, "spot-checks")
    page.get_by_label("Tasks", exact=True).fill("4")
    dashboard.click("Draw")
    check = project.get("spot-checks")["spot_checks"][0]["id"]
    order = [one["task"] for one in project.get(f"spot-checks/{check}/tasks")["tasks"]]
    page.get_by_role("main").get_by_role("link", name="Review").click()
    dashboard.shows(f"the text of {order[0]}")
    dashboard.ready()
    asked = []
    page.on("request", lambda one: asked.append(one.url.split("?")[0].split("/")[-1]))
    expect(dashboard.subject.locator("dt")).to_have_text(["batch"])
    dashboard.press("3")
    dashboard.shows("1 answered")
    dashboard.look("review")
    dashboard.press("Control+z")
    expect(dashboard.title).to_have_text(order[0])
    assert gold_of(project) == {}
    for digit in "1212":
        dashboard.press(digit)
    assert gold_of(project) == dict(zip(order, "xyxy", strict=True))
    assert set(asked) <= {"projects", "progress", "next", "spot-checks", "gold", "retract"}

    dashboard.visit(project, "findings", check=check)
    page.get_by_label("By a metadata key").fill("batch")
    dashboard.click("Show")
    expect(dashboard.card("By metadata").locator(".interval").first).to_be_visible()
    page.get_by_label("for a width of").select_option("20")
    found = project.get(f"spot-checks/{check}", width=0.2)
    figures = page.locator(".figure strong")
    accuracy = re.compile(rf"{int(100 * found['accuracy']['estimate'])}\.\d%")
    expect(figures).to_have_text([accuracy, "4", str(found["size_for_width"])])
    assert dashboard.card("Each class").locator(".interval").count() == 9
    dashboard.look("findings")


def test_a_check_of_a_release_is_sized_by_width_and_deleted(page, dashboard, http):
    project = split_crowd(http, agreed=20)
    project.post("releases", name="v1", status="done")
    size = project.get("spot-checks/size", width=0.4, release="v1")["size"]
    dashboard.open(project, "spot-checks", release="v1")
    page.get_by_label("Sized by").select_option("width")
    page.get_by_label("Width of the interval").fill("40")
    dashboard.click("Draw", confirm=f"needs about {size} of the 20 tasks")
    expect(dashboard.row("20 labels of release v1")).to_contain_text(f"0 of {size} answered")
    dashboard.look("spot-checks")
    set_gold(project, project.post("review/next", count=1)["tasks"][0]["task"], "x")
    dashboard.refresh()
    dashboard.shows(f"1 of {size} answered")
    dashboard.click("Delete", confirm="report of release v1 can no longer give the accuracy")
    assert project.get("spot-checks") == {"spot_checks": []}
