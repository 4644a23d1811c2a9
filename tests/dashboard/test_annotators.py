"""The annotators' screen."""

from playwright.sync_api import expect

from tests.dashboard.projects import SPAMMER, split_crowd


def test_annotators_are_sorted_searched_filtered_and_excluded(page, dashboard, trained):
    dashboard.open(trained, "annotators")
    names = dashboard.card("Annotators").get_by_role("link")
    reports = trained.get("report/annotators")["reports"]
    judged = [one for one in reports if one["standing"] != "unknown"]
    judged.sort(key=lambda one: one["estimated_accuracy"]["value"])
    for order, first in (("Most accurate", judged[-1]), ("Least accurate", judged[0])):
        page.get_by_label("Sort").select_option(label=order)
        expect(names.first).to_have_text(first["annotator"])
        expect(names.last).to_contain_text("new ")  # who have one answer each
        dashboard.ready()
    page.get_by_label("Find by id").fill(f"{SPAMMER} ")
    expect(names).to_have_text([SPAMMER])
    page.keyboard.press("Enter")
    dashboard.shows("90 of 90 answers are '<b>bold</b>'")
    page.get_by_label("Find by id").clear()
    dashboard.look("annotators")
    page.get_by_label("Reason").fill("always the same")
    dashboard.double_click(dashboard.button("Exclude"))
    assert trained.get("audit")["entries"][0]["details"]["reason"] == "always the same"
    assert trained.http.get(trained.path).json()["excluded_annotators"] == [SPAMMER]
    page.get_by_label("Only").select_option("excluded")
    expect(names).to_have_text([SPAMMER])
    dashboard.ready()
    dashboard.click("Include again")
    dashboard.shows("Nobody matches.")


def test_only_the_admin_key_excludes_from_a_whole_pool(page, dashboard, http, embedded):
    project, sister = (split_crowd(http, pool="crew") for _ in range(2))
    dashboard.open(project, "annotators", annotator="1")
    expect(dashboard.row(sister.name, dashboard.subject)).to_be_visible()
    sister.post("annotations", annotations=[{"task": "more", "annotator": "1", "label": "x"}])
    sister.settled()
    dashboard.refresh()
    expect(dashboard.row("In all").get_by_role("cell").nth(1)).to_have_text("9")
    expect(dashboard.row(sister.name, dashboard.subject)).to_contain_text("never checked")
    dashboard.ready()
    dashboard.click("Exclude from the pool", confirm="in every project of pool crew")
    expect(dashboard.row(sister.name, dashboard.subject)).to_contain_text("excluded")
    assert sister.get("report/annotators", annotator="1")["reports"][0]["excluded"]
    expect(dashboard.card("Pool crew")).to_contain_text("Excluded from all:1")
    dashboard.look("pool")

    dashboard.click("Sign out")
    page.get_by_label("Key").fill(project.post("keys", scopes=["read", "admin"])["key"])
    dashboard.click("Sign in")
    dashboard.shows("excluded across the pool")
    expect(dashboard.card("Pool crew")).to_contain_text("Only the service's admin key")
    assert dashboard.subject.get_by_role("button").count() == 0

    dashboard.click("Sign out")
    page.get_by_label("Key").fill(embedded.admin_key)
    dashboard.click("Sign in")
    dashboard.click("Include in the pool again")
    assert http.get("/v1/pools/crew").json()["excluded_annotators"] == []
