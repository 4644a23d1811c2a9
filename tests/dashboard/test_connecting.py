"""Connecting Label Studio from its form."""

from playwright.sync_api import expect

from harness.project import ProjectClient
from harness.servers import wait_until
from tests.support.studio_project import StudioProject
from tests.support.studio_stand_in import stand_in


def test_one_form_makes_the_project_and_the_token_is_never_shown(page, dashboard, http):
    with stand_in() as studio:
        there, token = StudioProject(studio), studio.tokens["Ada"]
        there.answer("Ben", there.add(1)[0], animal="cat", cute=5)
        dashboard.open(None, "new")
        page.get_by_label("address in Label Studio").fill(f"{studio.url}/{there.path}data?tab=1")
        page.get_by_label("A token").fill(token)
        dashboard.click("Connect")
        project = ProjectClient(http, page.get_by_label("Project", exact=True).input_value())
        wait_until(lambda: project.get("progress")["connection"]["in_step_at"])
        dashboard.refresh()
        expect(dashboard.card(f"Connected to {there.title}")).to_contain_text("in stepjust now")
        expect(page.get_by_label("A token")).to_have_value("")
        assert token not in page.content() + page.evaluate("JSON.stringify(sessionStorage)")
        dashboard.look("connection")
        dashboard.click("Disconnect", confirm="The token is forgotten")
        assert (project.get("connections")["connections"], there.webhooks()) == ([], [])
