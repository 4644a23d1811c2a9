"""One service and one Chromium for all the screens' tests."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from harness import servers
from harness.project import ProjectClient
from tests.dashboard.driver import PATIENCE_MILLISECONDS, Dashboard
from tests.dashboard.media_server import media_server
from tests.dashboard.projects import CLASSES, MARKUP, SPAMMER, TASK, with_odd_classes
from tests.support import crowds

expect.set_options(timeout=PATIENCE_MILLISECONDS)

ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture(scope="package")
def media():
    with media_server() as server:
        yield server


@pytest.fixture(scope="package")
def embedded(tmp_path_factory, media):
    """Unlike the usual one, it may call receivers on loopback, and show one server's media."""
    folder = tmp_path_factory.mktemp("dashboard")
    with servers.embedded(folder, webhook_hosts="127.0.0.1", media_hosts=media.host) as deployment:
        yield deployment
    assert "Traceback" not in deployment.log.read_text()


@pytest.fixture(scope="package")
def http(embedded):
    return embedded.client()


@pytest.fixture(scope="package")
def trained(http):
    """Full of text that looks like markup. Tests that change labels make their own project."""
    project = ProjectClient.create(http, CLASSES, max_annotations=6)
    annotations, gold = crowds.as_rows(crowds.mixed_crowd(90))
    annotations += [{"task": one["task"], "annotator": SPAMMER, "label": "y"} for one in gold]
    annotations += [{"task": TASK, "annotator": f"new {n}", "label": "xy"[n % 2]} for n in range(6)]
    project.post("annotations", annotations=with_odd_classes(annotations))
    # Too few for SuperLA, which takes long to evaluate.
    project.post("gold", gold=with_odd_classes(gold[:22]))
    project.post("tasks", tasks=[{"task": TASK, "text": MARKUP, "metadata": {MARKUP: MARKUP}}])
    project.train("auto")
    project.settled()
    return project


@pytest.fixture(scope="package")
def browser():
    """Not for the whole session, since Playwright's event loop would get in other tests' way."""
    installed = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    program = os.environ.get("CHROMIUM") or installed
    assert program, "the tests need chromium on PATH, or its path in CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[ONLY_LOOPBACK])


@pytest.fixture(scope="package")
def context(browser):
    """The tests share it but no key, since each tab keeps its own."""
    context = browser.new_context(viewport={"width": 1280, "height": 860})
    context.set_default_timeout(PATIENCE_MILLISECONDS)
    context.new_page()  # keeps the window, which is slow to open, from closing between tests
    return context


@pytest.fixture
def page(context, embedded, media):
    """It fails the test if a script throws, users' text runs, or another host is asked."""
    page, faults = context.new_page(), []
    allowed = (f"{embedded.urls[0]}/", f"{media.url}/", "blob:", "data:")

    def check(request):
        if not request.url.startswith(allowed) or request.url.endswith("/x"):
            faults.append(request.url)

    page.on("request", check)
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on(
        "console", lambda one: "Content Security Policy" in one.text and faults.append(one.text)
    )
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def dashboard(page, embedded):
    return Dashboard(page, embedded)
