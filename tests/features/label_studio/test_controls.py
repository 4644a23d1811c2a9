"""An answer lands under the question that it was given to, or is seen to be refused."""

import json
from pathlib import Path

import pytest

from harness.kinds import SETTINGS
from harness.project import ProjectClient
from tests.cli.test_import_kinds import selected, stored
from tests.features.label_studio.test_kinds import said, saved
from tests.support.exports import annotation, result, task
from tests.support.label_studio import BIRDS, deleted, deliver


def configured(project, event, controls):
    objects = '<Text name="a" value="$text1"/><Text name="b" value="$text2"/>'
    body = event | {"project": {"label_config": f"<View>{objects}{controls}</View>"}}
    return project.send("label-studio/webhook", **body)


@pytest.mark.slow
def test_the_control_of_an_import_is_remembered(http, remote_command):
    project = ProjectClient.create(http, ["no", "yes"])
    both = said(1, result("offensive", "no"), result("spam", "yes"))
    Path("export.json").write_text(json.dumps([task(1, both)]))
    remote_command("import", project.name, "export.json", "--label-field", "offensive")

    assert deliver(project, saved(said(2, result("spam", "yes")))).is_success
    assert deliver(project, saved(both | {"id": 3, "completed_by": 3})).is_success
    assert "0 created" in remote_command("import", project.name, "export.json").err
    assert stored(project) == {"1": (None, {"1": "no", "3": "no"})}


def test_only_a_form_that_asks_for_tags_can_say_that_none_applies(http):
    project, event = (
        ProjectClient.create(http, **SETTINGS["tags"]),
        saved(said(1, result("stars", 3, kind="rating"))),
    )
    rating = '<Rating name="stars" toName="a"/>'
    assert (
        deliver(project, event).status_code == configured(project, event, rating).status_code == 422
    )
    assert not any(votes for _, votes in stored(project).values())
    assert configured(project, event, f'{rating}<Choices name="about" toName="a"/>').is_success
    assert stored(project) == {"1": (None, {"1": []})}


@pytest.mark.parametrize(
    ("kind", "choice", "label"),
    [("rating", "4 - good", 4), ("comparison", "Right", "owl"), ("comparison", "Same", "tie")],
)
def test_choices_can_give_a_rating_or_a_winner(http, kind, choice, label):
    project = ProjectClient.create(http, **SETTINGS[kind])
    assert deliver(project, saved(said(1, result("best", choice)))).is_success
    assert stored(project) == {"1": (None, {"1": label})}


def test_the_sides_of_a_pairwise_control_follow_its_config(http):
    project, event = (
        ProjectClient.create(http, **SETTINGS["comparison"]),
        saved(said(1, selected("left"))),
    )
    name = event["annotation"][0]["result"][0]["from_name"]
    assert configured(project, event, f'<Pairwise name="{name}" toName="b,a"/>').is_success
    (given,) = project.get("tasks", task=1)["tasks"][0]["annotations"]
    assert (given["left"], given["right"], given["label"]) == ("owl", "wren", "owl")


def test_a_choice_for_a_region_is_no_vote_on_the_task(http, command):
    region = result("bird", "owl")
    region["value"] |= {"start": 0, "end": 4}
    project = ProjectClient.create(http, BIRDS)
    for query in ({}, {"label_field": "bird"}):
        assert deliver(project, saved(said(1, region)), **query).status_code == 422
    assert not any(votes for _, votes in stored(project).values())
    Path("export.json").write_text(json.dumps([task(1, said(1, region))]))
    assert "region" in command("aggregate", "export.json")
    assert "each region" in command("aggregate", "export.json", "--label-field", "bird")


def test_a_refusal_shows_in_the_progress_until_it_is_mended(http):
    project = ProjectClient.create(http, BIRDS)
    deliver(project, saved(annotation(1, 1, 1, "owl", 1)))
    edited, other = annotation(1, 1, 1, "emu", 2), annotation(2, 1, 2, "emu", 2)
    assert deliver(project, saved(edited, other)).status_code == 422
    progress = project.get("progress")
    assert (progress["refused_annotations"], "'emu' is not a class" in progress["warnings"][0]) == (
        2,
        True,
    )
    assert stored(project) == {"1": (None, {})}

    deliver(project, deleted("annotations", 2))
    project.post("classes", classes=["emu"])
    deliver(project, saved(edited))
    assert project.get("progress")["refused_annotations"] == 0
    assert stored(project) == {"1": (None, {"1": "emu"})}


@pytest.mark.slow
def test_annotations_that_were_imported_into_label_studio_are_votes(http, remote_command):
    def marked(number, task, user, label, minute=0):
        return annotation(number, task, user, label, minute, ground_truth=True)

    export = [
        task(1, marked(1, 1, 1, "owl"), marked(2, 1, 2, "tit"), marked(3, 1, 3, "owl")),
        task(2, marked(4, 2, 1, "tit")),
        task(3, marked(5, 3, 1, "wren"), annotation(6, 3, 2, "owl", 0)),
    ]
    Path("export.json").write_text(json.dumps(export))
    assert "4 annotations count as votes" in remote_command("aggregate", "export.json").err
    project = ProjectClient.create(http, BIRDS)
    remote_command("import", project.name, "export.json")
    deliver(project, saved(marked(2, 1, 2, "wren", 5)))
    deliver(project, saved(marked(7, 4, 1, "owl"), marked(8, 4, 2, "tit")))
    assert stored(project) == {
        "1": (None, {"1": "owl", "2": "wren", "3": "owl"}),
        "2": (None, {"1": "tit"}),
        "3": ("wren", {"2": "owl"}),
        "4": (None, {"1": "owl", "2": "tit"}),
    }
