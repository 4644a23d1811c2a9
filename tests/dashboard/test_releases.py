"""The releases' screen."""

from playwright.sync_api import expect

from tests.dashboard.projects import MARKUP, set_gold, split_crowd


def test_a_release_is_made_compared_downloaded_and_deleted(page, dashboard, http):
    project = split_crowd(http, agreed=4)
    project.post("releases", name="v1")
    set_gold(project, "a0", "z")
    dashboard.open(project, "releases")
    page.get_by_label("Name").fill("v1")
    page.get_by_label("With", exact=True).select_option("done")
    page.get_by_label("Note").fill(MARKUP)
    dashboard.click("Make release")
    expect(dashboard.toast).to_contain_text("Not done")
    page.get_by_label("Name").fill("v2")
    dashboard.click("Make release")
    expect(dashboard.subject).to_contain_text(MARKUP)
    expect(page.get_by_label("Name")).to_have_value("")
    page.get_by_label("Compare with").select_option("v1")
    removed = project.get("releases/v2/difference", since="v1")["counts"]["removed"]
    dashboard.shows(f"0 added, {removed} removed, 1 relabelled")
    expect(dashboard.row("a0")).to_contain_text("z done")
    expect(dashboard.row("d0")).to_contain_text("not in it")
    dashboard.shows("When it was made, the project warned: Done tasks may be")
    dashboard.look("releases")

    labels = http.get(f"{project.path}/releases/v2/labels?format=csv").content
    assert dashboard.download("CSV") == (f"{project.name}-v2.csv", labels)
    name, report = dashboard.download("Quality report")
    assert name == f"{project.name}-v2-report.html"
    assert b"<html" in report
    dashboard.button("Delete").click()
    dashboard.click("Cancel")
    assert len(project.get("releases")["releases"]) == 2
    dashboard.click("Delete", confirm="Delete release v2")
    expect(dashboard.title).to_have_text("v1")
