"""The overview, and the review that it leads to."""

from playwright.sync_api import expect

from harness import designs
from harness.project import ProjectClient
from tests.dashboard.projects import CLASSES, MARKUP, gold_of, with_odd_classes
from tests.support import crowds


def test_progress_reliability_and_a_breakdown(page, dashboard, trained):
    dashboard.open(trained)
    dashboard.shows(f"{trained.settled()['statuses']['done']} of 91 tasks")
    dashboard.shows("Krippendorff's α is 0.")
    dashboard.click("Evaluate")
    page.get_by_label("By a metadata key").fill(MARKUP)
    dashboard.click("Show")
    expect(dashboard.row("no value")).to_contain_text("90")
    trained.finished(trained.get("jobs")["jobs"][0]["id"])
    dashboard.refresh()
    dashboard.shows("cross-validated on 22 gold tasks")
    assert page.get_by_role("img", name="Reliability plot").locator("circle").count() > 1
    page.emulate_media(color_scheme="dark")
    dashboard.look("overview")


def test_it_names_models_that_echo_and_leads_to_the_review(page, dashboard, http):
    project = ProjectClient.create(http, CLASSES, machines=["llm:*"])
    crowd = designs.with_model(crowds.mixed_crowd(60), accuracy=0.7, copies=2, noise=0, seed=1)
    project.post("annotations", annotations=with_odd_classes(crowds.as_rows(crowd)[0]))
    project.settled()
    dashboard.open(project)
    dashboard.shows("llm:8 and llm:9")
    dashboard.look("overview-models")
    page.get_by_role("link", name="Start reviewing").click()
    dashboard.shows("0 answered, about")
    first = dashboard.title.inner_text()
    dashboard.double_click(dashboard.button(CLASSES[1]))
    dashboard.shows("1 answered, about")
    assert gold_of(project) == {first: CLASSES[1]}
    assert "picked" not in dashboard.writes[-1].post_data_json["gold"][0]
