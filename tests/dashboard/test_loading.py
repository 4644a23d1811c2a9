"""Loading and refreshing, which every screen shares."""

from playwright.sync_api import expect

from harness.project import ProjectClient
from tests.dashboard.projects import disputed, set_gold, split_crowd


def test_an_unknown_or_deleted_project_is_not_taken_for_another(page, dashboard, http):
    project = split_crowd(http)
    dashboard.open("missing", "disputes")
    dashboard.shows("No such project")
    page.get_by_label("Project", exact=True).select_option(project.name)
    expect(dashboard.title).to_have_text(disputed(project)[0])
    http.delete(project.path, params={"confirm": project.name}).raise_for_status()
    dashboard.refresh()
    dashboard.shows("No such project")
    assert dashboard.button("Set as gold").count() == 0


def test_one_projects_figures_never_stand_under_anothers_name(page, dashboard, http, trained):
    other = split_crowd(http)
    held = dashboard.hold(f"{other.name}/progress", times=1)
    dashboard.open(trained)
    with page.expect_request(f"**/{other.name}/progress"):
        page.get_by_label("Project", exact=True).select_option(other.name)
    expect(page.get_by_role("main")).to_have_text("Loading…")
    held().abort()
    expect(page.get_by_role("alert")).to_contain_text("the service does not answer")
    expect(page.get_by_role("main")).to_be_empty()
    dashboard.refresh()
    dashboard.shows("0 of 4 tasks")

    page.route("**/progress", lambda route: route.abort())
    dashboard.refresh()
    expect(page.get_by_role("alert")).to_contain_text("These figures are from")
    dashboard.shows("0 of 4 tasks")


def test_refreshes_go_on_while_the_user_types_or_selects(page, dashboard, http):
    project = split_crowd(http)
    first, _, third, last = disputed(project)
    key = project.post("keys", scopes=["read"])
    dashboard.open(project, "disputes", key=key["key"], refresh_milliseconds=50)
    page.locator("blockquote").select_text()
    set_gold(project, last, "x")
    expect(page.get_by_role("link", name=last)).to_have_count(0)
    assert page.evaluate("getSelection().toString()") == f"the text of {first}"
    search = page.get_by_label("Find by id")
    search.fill("half a na")
    set_gold(project, third, "x")
    expect(page.get_by_role("link", name=third)).to_have_count(0)
    expect(search).to_be_focused()
    expect(search).to_have_value("half a na")
    http.delete(f"{project.path}/keys/{key['id']}")
    expect(dashboard.button("Sign in")).to_be_visible()


def test_a_bad_link_gives_the_first_page_or_says_what_is_missing(page, dashboard, trained):
    dashboard.open(trained, "history", cursor="nonsense")
    dashboard.shows("task-000021")
    assert "cursor" not in page.url
    dashboard.visit(trained, "annotators", cursor="nonsense", sort="constructor")
    dashboard.shows("annotator-0000")
    dashboard.visit(trained, "findings", check="gone")
    expect(page.get_by_role("alert")).to_contain_text("has no spot check 'gone'")
    expect(page.get_by_role("alert")).not_to_contain_text("Trying again")


def test_an_error_names_the_field_on_the_screen_and_stays_on_that_screen(page, dashboard, http):
    project = ProjectClient.create(http, min_annotations=3)
    project.settled()
    dashboard.open(project)
    page.get_by_label("Cap").fill("2")
    dashboard.click("Save")
    expect(dashboard.toast).to_contain_text(
        "“Cap, in annotations a task”: is under min annotations, which is 3."
    )
    dashboard.visit(project, "downloads")
    expect(dashboard.toast).to_be_empty()
    expect(dashboard.row("Soft labels")).to_contain_text("can differ from the labels")
    dashboard.click("Parquet", dashboard.row("Soft labels"))
    expect(dashboard.toast).to_contain_text("nothing to download, because no task has both a text")
    dashboard.look("downloads")
