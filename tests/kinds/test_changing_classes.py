"""Every kind that has classes goes on answering while they are added and renamed."""

import pytest

from harness.project import ProjectClient

LABELS = {
    "class": lambda name: name,
    "tags": lambda name: [name],
    "spans": lambda name: [{"start": 0, "end": 3, "class": name}],
    "boxes": lambda name: [{"x": 0, "y": 0, "width": 4, "height": 4, "class": name}],
}


def said(kind, task, name):
    return [{"task": task, "annotator": who, "label": LABELS[kind](name)} for who in "abc"]


def class_in(reply):
    label = reply["label"]
    first = label[0] if isinstance(label, list) else label
    return first["class"] if isinstance(first, dict) else first


@pytest.mark.slow
@pytest.mark.parametrize("kind", LABELS)
def test_a_loaded_model_learns_of_a_new_class(http, kind):
    project = ProjectClient.create(http, ["m", "n"], kind=kind)
    project.post_all("annotations", [*said(kind, "t", "m"), *said(kind, "u", "n")])
    project.train("auto")
    assert len(project.get("explanation", task="t")["annotations"]) == 3  # it loads the model
    project.post("classes", classes=["a"])  # it sorts first, and so moves every column
    project.post_all("annotations", said(kind, "v", "a"))
    assert [class_in(project.label(task)) for task in "tuv"] == ["m", "n", "a"]
    assert project.settled()["tasks"] == 3


@pytest.mark.parametrize("kind", LABELS)
def test_an_answer_under_the_new_name_of_its_class_is_no_edit(http, kind):
    project = ProjectClient.create(http, ["m", "n"], kind=kind)
    project.post("annotations", annotations=said(kind, "t", "m"))
    project.post("classes/merge", classes=["m"], into="z")
    assert project.post("annotations", annotations=said(kind, "t", "z"))["unchanged"] == 3
    assert project.post("annotations", annotations=said(kind, "t", "n"))["updated"] == 3


@pytest.mark.parametrize("kind", LABELS)
def test_a_renamed_class_reaches_the_feed(http, kind):
    project = ProjectClient.create(http, ["m", "n"], kind=kind)
    project.post("annotations", annotations=said(kind, "t", "m"))
    project.settled()
    project.post("classes/merge", classes=["m"], into="z")
    project.settled()
    assert class_in(project.get("changes")["changes"][-1]) == "z"
