"""The plot of each system's figures, and of their differences."""

from playwright.sync_api import expect

from harness.project import ProjectClient
from tests.dashboard.projects import MARKUP


def test_each_system_has_its_interval_and_a_refresh_reads_nothing(page, dashboard, http):
    project = ProjectClient.create(http, [], kind="rating", scale=[1, 5])
    systems = {f"t{at}": (MARKUP, "large")[at % 2] for at in range(40)}
    votes = [
        {"task": task, "annotator": "a", "label": 1 + 2 * (at % 2) + at % 3}
        for at, task in enumerate(systems)
    ]
    project.post("annotations", annotations=votes)
    project.post(
        "tasks", tasks=[{"task": t, "metadata": {"system": s}} for t, s in systems.items()]
    )
    found, asked = project.get("summary", by="system"), []
    page.on("request", lambda one: "/summary?" in one.url and asked.append(one))

    dashboard.open(project, "summary", by="system")
    for group in found["groups"]:
        text = "{estimate:.2f} ({low:.2f} to {high:.2f})".format(**group["mean"])
        expect(dashboard.row(group["value"], dashboard.card("Summary"))).to_contain_text(text)
    (gap,) = found["differences"]
    row = dashboard.row(" less ", dashboard.card("Differences"))
    expect(row).to_contain_text(f"{abs(gap['difference']['estimate']):.2f}")
    expect(row).to_contain_text("settled")
    dashboard.look("summary")
    with page.expect_response("**/v1/projects?*"):
        dashboard.refresh()
    dashboard.visit(project, "summary", by="maker")
    expect(page.locator(".banner.bad")).to_contain_text("system")
    assert len(asked) == 2
