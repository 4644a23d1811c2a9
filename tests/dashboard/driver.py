"""Works the dashboard as a user does. SCREENSHOTS=FOLDER keeps a picture of each screen."""

import json
import os
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import expect

from harness.servers import wait_until

PATIENCE_MILLISECONDS = 45_000
PHONE = {"width": 360, "height": 740}

_UNTIL_READY = """async () => {
  const isReady = () => document.querySelector("main")?.ariaBusy === "false";
  while (!isReady()) await new Promise((resolve) => setTimeout(resolve, 10));
}"""


class Dashboard:
    def __init__(self, page, deployment):
        self.page = page
        self._deployment = deployment
        self.writes = []
        """The requests that the page has sent to change something."""
        page.on("request", lambda one: one.method != "GET" and self.writes.append(one))
        self.subject = page.locator("[data-subject]")
        self.title = self.subject.get_by_role("heading", level=2)
        self.toast = page.get_by_role("status")

    def open(self, project, view=None, *, key=None, refresh_milliseconds=10**9, **place):
        """Sign in at a link. The page refreshes only when the test says, unless it names a rate."""
        secret = json.dumps(key or self._deployment.admin_key)
        self.page.add_init_script(
            f"""sessionStorage.setItem("labelfuse-key", {secret});
            const repeat = setInterval;
            window.setInterval = (work) => repeat(work, {refresh_milliseconds});"""
        )
        self.page.goto(f"{self._deployment.urls[0]}/dashboard/#{_fragment(project, view, place)}")
        self.ready()

    def visit(self, project, view, **place):
        """Follow a link within the page."""
        self.page.evaluate(
            """(hash) => new Promise((resolve) => {
              addEventListener("hashchange", () => resolve(), { once: true });
              location.hash = hash;
            })""",
            _fragment(project, view, place),
        )
        self.ready()

    def ready(self):
        """Wait until the page takes an action again."""
        self.page.evaluate(_UNTIL_READY)

    def refresh(self):
        self.ready()
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def row(self, text, within=None):
        return (within or self.page).get_by_role("row").filter(has_text=text)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def click(self, name, within=None, *, confirm=None):
        """`confirm` is part of the question that must come, and it is answered with yes."""
        self.button(name, within).click()
        if confirm:
            self.agree(confirm)
        self.ready()

    def agree(self, question):
        dialog = self.page.get_by_role("dialog")
        expect(dialog).to_contain_text(question)
        dialog.get_by_role("button").last.click()

    def hold(self, route, times=None):
        """Keep requests to this route waiting. The function that is returned gives the next one.

        Call it before `open`, since a request that follows at once can slip past it.
        """
        held = []
        self.page.route(f"**/{route}", lambda one: held.append(one), times=times)
        return lambda: wait_until(lambda: self.page.title() and held).pop(0)

    def double_click(self, target):
        """At its worst: the second click comes once the page is ready for another action."""
        self.ready()
        target.click()
        self.ready()
        self.page.mouse.down(click_count=2)
        self.page.mouse.up(click_count=2)
        self.ready()

    def press(self, key):
        self.page.keyboard.press(key)
        self.ready()

    def enter(self, text):
        self.page.keyboard.type(text)
        self.press("Enter")

    def download(self, name, within=None):
        with self.page.expect_download() as started:
            self.button(name, within).click()
        return started.value.suggested_filename, started.value.path().read_bytes()

    def shows(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def look(self, name):
        """Check that users' text stayed text, and that the screen fits a desktop and a phone."""
        page, usual = self.page, self.page.viewport_size
        markup = "main img:not(.media img, .canvas img), main script, main b:text-is('bold')"
        assert page.locator(markup).count() == 0
        for size, suffix in ((PHONE, "-phone"), (usual, "")):
            page.set_viewport_size(size)
            assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], name
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=Path(folder, f"{name}{suffix}.png"), full_page=True)


def _fragment(project, view, place):
    given = {"project": getattr(project, "name", project), "view": view, **place}
    return urlencode({name: value for name, value in given.items() if value})
