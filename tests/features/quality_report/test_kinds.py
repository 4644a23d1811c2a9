"""What the report says of ratings, tags and comparisons."""

import pytest

from harness.kinds import SETTINGS
from harness.project import ProjectClient
from tests.features.quality_report.test_routes import Page, checked

PAIR = {"left": "a", "right": "b"}


def released(in_process, kind, answer):
    project = ProjectClient.create(in_process.client(), **SETTINGS[kind])
    answers = [{"task": n, "annotator": who, **answer} for n in range(12) for who in "ab"]
    project.post("annotations", annotations=answers)
    project.post("releases", name="v1")
    return project


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("kind", "answer", "truth", "said"),
    [
        ("rating", {"label": 3}, 3.25, ["excess over the expert -0.25", "lie within 0.5 of each"]),
        ("tags", {"label": ["art"]}, ["art", "food"], ["F1 over all tags 66.7%", "have the tag"]),
        ("comparison", PAIR | {"label": "a"}, "a", ["same winner 100.0%", "not a ranking"]),
    ],
)
def test_it_speaks_of_the_kind_and_not_of_classes(in_process, kind, answer, truth, said):
    project = released(in_process, kind, answer)
    assert "accuracy is not known" in Page(project).text
    checked(project, lambda _task: truth, release="v1")
    text = Page(project).text.split("Label quality report")[1]
    assert [one for one in said if one not in text] == []
    assert "class" not in text


def test_it_names_the_tolerance_that_the_check_was_scored_by(in_process):
    project = released(in_process, "rating", {"label": 3})
    project.change(tolerance=2)
    checked(project, lambda _task: 4.5)
    project.change(tolerance=1)
    assert "were right to within 2; this release is not checked" in Page(project).text
