"""A kind that is registered from one folder brings its own view."""

import pytest
from playwright.sync_api import expect

from harness.project import ProjectClient
from tests.dashboard.projects import gold_of
from tests.kinds.words.serving import with_words


@pytest.fixture
def embedded(tmp_path):
    with with_words(tmp_path) as deployment:
        yield deployment


def test_its_project_is_made_and_an_expert_settles_and_checks_it(page, dashboard, embedded):
    dashboard.open(None, "new")
    page.get_by_label("Project's name").fill("animals")
    page.get_by_label("An answer is").select_option(label="A word")
    dashboard.click("Create project")
    project = ProjectClient(embedded.client(), "animals")
    said = {"split": ("ant", "bee"), "clear": ("cow", "cow")}
    answers = [
        {"task": task, "annotator": who, "label": word}
        for task, words in said.items()
        for who, word in zip("ab", words, strict=True)
    ]
    project.post("annotations", annotations=answers)
    project.settled()

    dashboard.visit(project, "disputes", task="split")
    dashboard.click("Set as gold", dashboard.row("bee"))
    assert gold_of(project) == {"split": "bee"}

    project.post("spot-checks", size=1)
    dashboard.visit(project, "review")
    page.get_by_label("Its word").fill("doe")
    dashboard.click("Save")
    assert gold_of(project) == {"split": "bee", "clear": "doe"}

    for view in ("overview", "annotators", "spot-checks", "releases", "models", "project"):
        dashboard.visit(project, view)
        expect(page.get_by_role("alert")).to_have_count(0)
    dashboard.shows("A word")
