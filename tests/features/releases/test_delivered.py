"""What was delivered stays as it was, and a new name changes nothing else."""

import pytest

from harness import kinds
from harness.project import ProjectClient
from tests.features.quality_report.test_routes import Page, checked
from tests.support.crowds import load_mixed_crowd, post

pytestmark = pytest.mark.thorough


@pytest.mark.parametrize("into", ["x", "both"])
def test_a_merge_rewrites_no_older_report_or_difference(project, into):
    truth = load_mixed_crowd(project, 400, 0)
    project.settled()  # with no model, labels follow the running statistics
    project.post("releases", name="v1")
    checked(project, truth.get, release="v1", size=200)
    project.settled()
    project.post("releases", name="v2")
    before = Page(project).text, project.get("releases/v2/difference", since="v1")
    assert before[1]["counts"]["relabelled"] > 10

    project.post("classes/merge", classes=["x", "y"], into=into)
    assert (Page(project).text, project.get("releases/v2/difference", since="v1")) == before


def test_an_older_release_is_checked_in_its_own_classes(project):
    post(project, "t:a=x u:a=x v:a=y w:a=z")
    project.post("releases", name="v1")
    project.post("classes/merge", classes=["x", "y"], into="both")
    check = project.post("spot-checks", release="v1")
    assert check["choices"] == ["x", "y", "z"]
    project.post(
        "gold", gold=[{"task": t, "label": one} for t, one in zip("tuvw", "xyyz", strict=True)]
    )
    assert "75.0% are right (" in Page(project).text


def test_answers_in_a_merged_class_do_not_pass_for_the_accuracy_of_an_older_release(project):
    post(project, "t:a=x u:a=y")
    project.post("releases", name="v1")
    project.post("classes/merge", classes=["x", "y"], into="both")
    project.post("spot-checks", release="v1")
    project.post("gold", gold=[{"task": task, "label": "both"} for task in "tu"])
    assert "are right, if classes that were merged since count as one" in Page(project).text


def test_a_release_that_is_made_again_has_none_of_the_old_ones_checks(project):
    post(project, "t:a=x u:a=x")
    project.post("releases", name="v1")
    check = project.post("spot-checks", release="v1")
    project.post("gold", gold=[{"task": task, "label": "x"} for task in "tu"])
    project.http.delete(f"{project.path}/releases/v1")
    project.post("gold", gold=[{"task": "new", "label": "y"}])
    project.post("releases", name="v1")

    assert "Spot check" not in Page(project).text
    refused = project.http.get(f"{project.path}/releases/v1/report?spot_check={check['id']}")
    assert (refused.status_code, "a deleted release" in refused.text) == (409, True)
    assert project.get(f"spot-checks/{check['id']}")["release_deleted"]


def outline(project, new_names):
    def renamed(label):
        return (
            sorted(map(renamed, label)) if isinstance(label, list) else new_names.get(label, label)
        )

    return [
        (renamed(one["label"]), pytest.approx(one["confidence"]), one["model_version"])
        for one in project.all_pages("labels", limit=1000)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["class", "tags"])
def test_a_new_name_changes_no_label_and_ends_no_rollback(http, kind):
    project = ProjectClient.create(http, **kinds.SETTINGS.get(kind, {}))
    if kind == "class":
        load_mixed_crowd(project, 200, 0)
    else:
        project.post("annotations", annotations=kinds.crowd(kind).annotations)
    project.train("auto"), project.train("auto")
    project.post("models/rollback", kind="auto")
    old = "x" if kind == "class" else "art"
    expected = outline(project, {old: "zebra"})

    reply = project.post("classes/merge", classes=[old], into="zebra")
    assert (reply["jobs"], reply["rolled_back"]) == ([], ["auto"])
    assert outline(project, {}) == expected
    project.settled()
    assert outline(project, {}) == expected
