"""Signing in, first visits, and what each scope may do."""

from playwright.sync_api import expect

from harness.project import ProjectClient
from tests.dashboard.projects import MARKUP, TASK


def test_it_says_where_a_key_comes_from_and_shows_nothing_without_one(
    page, dashboard, embedded, trained
):
    page.goto(f"{embedded.urls[0]}/#project={trained.name}")
    dashboard.shows("prints the admin key at its first start")
    page.get_by_label("Key").fill("lf_wrong")
    dashboard.click("Sign in")
    dashboard.shows("this key is unknown or revoked")
    assert trained.name not in page.locator("body").inner_text()
    dashboard.look("sign-in")
    page.get_by_label("Key").fill(f" {embedded.admin_key} ")
    dashboard.click("Sign in")
    dashboard.shows("of 91 tasks")
    assert embedded.admin_key not in page.url
    dashboard.click("Sign out")
    assert page.evaluate("sessionStorage.length") == 0


def test_without_projects_or_tasks_it_says_how_to_bring_data_in(page, dashboard, http):
    project = ProjectClient.create(http)
    page.route("**/v1/projects?*", lambda route: route.fulfill(json={"projects": []}), times=1)
    dashboard.open(None)
    dashboard.shows("Start from a file")
    dashboard.look("no-projects")
    project.settled()
    dashboard.visit(project, "overview")
    page.get_by_role("link", name="Upload a file").click()
    expect(page.get_by_label("A file of annotations")).to_be_enabled()


def test_a_read_key_can_look_at_every_screen_and_change_nothing(page, dashboard, trained):
    trained.post("spot-checks", size=10)
    trained.post("releases", name="first")
    dashboard.open(trained, key=trained.post("keys", scopes=["read"], name=MARKUP)["key"])
    screens = ["disputes", "kept", "task", "annotators", "overview", "history", "spot-checks"]
    for view in [*screens, "releases", "models", "classes", "project"]:
        task = {"task": TASK} if view == "task" else {}
        dashboard.visit(trained, view, **task)
        dashboard.shows("Some actions are disabled, because this key lacks the")
        assert page.locator("[data-needs]:not([data-needs=read]):enabled").count() == 0
        dashboard.look(f"read-only-{view}")
    dashboard.visit(trained, "review")
    dashboard.shows("Reviewing needs a key with the write scope.")
    dashboard.press("1")
    dashboard.visit(trained, "webhooks")
    dashboard.shows("This key lacks the admin scope.")
    assert [one.post_data_json for one in dashboard.writes] == [{"tasks": []}]


def test_a_write_key_can_set_gold_and_not_administer(dashboard, trained):
    key = trained.post("keys", scopes=["read", "write"])["key"]
    dashboard.open(trained, "task", task=TASK, key=key)
    expect(dashboard.button("Set as gold").first).to_be_enabled()
    expect(dashboard.button("Delete task")).to_be_disabled()
    dashboard.shows("this key lacks the admin scope")
