"""The screens that report on a trained project of ratings, tags or comparisons."""

import pytest
from playwright.sync_api import expect

from harness.kinds import SETTINGS, crowd
from harness.project import ProjectClient

# Each is the field of a reply, its title, and how it is written.
TRAIT = {
    "rating": ("noise", "Noise", ".2f"),
    "tags": ("false_rate", "False tags", ".0%"),
    "comparison": ("reliability", "Reliability", ".0%"),
}
SCORE = {
    "rating": ("rmse", "RMSE", ".2f"),
    "tags": ("micro_f1", "Micro-F1", ".1%"),
    "comparison": ("accuracy", "Accuracy", ".1%"),
}
SETUP = {
    "rating": ["Models", "Webhooks"],
    "tags": ["Models", "Tags", "Webhooks"],
    "comparison": ["Models", "Webhooks"],
}


@pytest.mark.parametrize("kind", TRAIT)
def test_its_own_figures_are_shown_and_those_of_classes_are_not(page, dashboard, http, kind):
    project, people = ProjectClient.create(http, **SETTINGS[kind]), crowd(kind, tasks=60)
    project.post("annotations", annotations=people.annotations)
    project.post("releases", name="v1")
    check = project.post("spot-checks", size=60)["id"]
    project.post("gold", gold=people.gold(60))
    project.train("auto")
    project.post("releases", name="v2")
    project.settled()

    dashboard.open(project)
    dashboard.shows("60 of 60 tasks")
    assert dashboard.button("Evaluate").count() == 1

    field, title, written = TRAIT[kind]
    trait = project.get("report/annotators", annotator="a5")["reports"][0]["traits"][field]
    dashboard.visit(project, "annotators", annotator="a5")
    expect(dashboard.subject).to_contain_text(f"{title}{trait:{written}}")
    assert dashboard.subject.get_by_role("table").count() == 0
    dashboard.look(f"{kind}-annotators")
    page.get_by_label("Sort").select_option(label=f"{title}, highest first")
    habits = [one["traits"][field] for one in project.get("report/annotators")["reports"]]
    expect(page.locator(f"td[data-title='{title}']")).to_have_text(
        [f"{one:{written}}" for one in sorted(habits, reverse=True)]
    )

    field, title, written = SCORE[kind]
    score = project.get("models")["models"][0]["held_out"][field]
    dashboard.visit(project, "models")
    expect(page.locator(f"td[data-title={title}]")).to_contain_text(f"{score:{written}}")
    expect(page.get_by_role("navigation", name="Setup").get_by_role("link")).to_have_text(
        [*SETUP[kind], "Label Studio", "Keys", "Project"]
    )

    found = project.get(f"spot-checks/{check}")
    measure = (found | found["measures"])[field]["estimate"]
    dashboard.visit(project, "findings", check=check)
    expect(page.locator(".figure", has_text=title)).to_contain_text(f"{measure:{written}}")
    assert page.get_by_role("heading", name="Each").count() == (kind == "tags")

    changes = project.get("releases/v2/difference", since="v1")["differences"]
    changed = next(one for one in changes if one["label"])
    label = " ".join(changed["label"]) if kind == "tags" else changed["label"]
    dashboard.visit(project, "releases", release="v2", since="v1")
    expect(dashboard.row(changed["task"])).to_contain_text(f"{label} done")
    assert dashboard.subject.get_by_role("table").count() == (kind == "tags")
    dashboard.look(f"{kind}-releases")

    project.post("tasks", tasks=[{"task": changed["task"], "text": "words"}])
    content, title = ("pairs", "Pairs") if kind == "comparison" else ("soft-labels", "Soft labels")
    exported = http.get(f"{project.path}/export/{content}?format=csv").content
    dashboard.visit(project, "downloads")
    saved = dashboard.download("CSV", dashboard.row(title))
    assert saved == (f"{project.name}-{content}.csv", exported)
