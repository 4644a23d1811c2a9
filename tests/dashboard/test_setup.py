"""Webhooks and classes."""

from playwright.sync_api import expect

from harness.servers import wait_until
from tests.dashboard.projects import CLASSES, MARKUP, split_crowd
from tests.support import receivers


def test_a_webhook_is_added_retried_and_removed(page, dashboard, http):
    project = split_crowd(http)
    dashboard.open(project, "webhooks")
    with receivers.receiver(receivers.status(503, retry_after="300")) as receiver:
        page.get_by_label("URL").fill(receiver.url)
        page.get_by_label("Send the earlier changes too").check()
        dashboard.click("Add webhook")
        failing = wait_until(
            lambda: [one for one in project.get("webhooks")["webhooks"] if one["failures"]]
        )
        dashboard.refresh()
        expect(dashboard.row(receiver.url)).to_contain_text(failing[0]["last_error"])
        expect(page.get_by_role("cell", name="4", exact=True)).to_be_visible()
        dashboard.shows("whsec_")
        dashboard.look("webhooks")
        dashboard.click("I have copied it")
        assert "whsec_" not in page.content()
        receiver.answer = receivers.status(204)
        dashboard.click("Retry now")
        receiver.wait_for_calls(2)
    dashboard.click("New secret", confirm="The old one signs too")
    dashboard.shows("whsec_")
    assert project.get("webhooks")["webhooks"][0]["old_secret_expires_at"]
    dashboard.click("Remove", confirm=receiver.url)
    assert project.get("webhooks") == {"webhooks": []}


def test_classes_are_renamed_merged_and_added(page, dashboard, http):
    project = split_crowd(http, [*CLASSES, "w"])
    dashboard.open(project, "classes")
    changes = [(["z"], MARKUP, "Rename z to"), (CLASSES[:2], "w", "cannot be told apart")]
    for ticked, into, question in changes:
        for one in ticked:
            page.get_by_role("checkbox", name=one, exact=True).check()
        page.get_by_label("New name").fill(into)
        dashboard.click("Rename or merge", confirm=question)
    page.get_by_role("textbox", name="Class").fill("new ")
    dashboard.click("Add class")
    assert set(http.get(project.path).json()["classes"]) == {"w", MARKUP, "new"}
    expect(dashboard.row("__proto__", dashboard.card("Former names"))).to_contain_text("w")
    for twin in ("new", "NEW"):
        page.get_by_role("textbox", name="Class").fill(twin)
        dashboard.click("Add class")
        expect(dashboard.toast).to_contain_text("there is already a class “new”")
    dashboard.look("classes")
    page.get_by_label("Remove", exact=True).select_option("new")
    page.get_by_label("Count any answers as").select_option("w")
    dashboard.click("Remove class", confirm="Remove new for good?")
    assert set(http.get(project.path).json()["classes"]) == {"w", MARKUP}
