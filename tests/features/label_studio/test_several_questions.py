"""Webhooks that each feed one question of a project."""

from harness.project import ProjectClient
from tests.support.exports import annotation
from tests.support.label_studio import BIRDS, deleted, deliver, saved

BOX = {"x": 10, "y": 10, "width": 20, "height": 30, "rectanglelabels": ["owl"]}
DRAWN = {"from_name": "box", "to_name": "image", "type": "rectanglelabels", "value": BOX}
SIZE = {"original_width": 640, "original_height": 480}
CONFIG = """<View><Text name="text" value="$text"/><Image name="image" value="$image"/>
<Labels name="names" toName="text"><Label value="place"/></Labels>
<RectangleLabels name="box" toName="image"><Label value="owl"/></RectangleLabels></View>"""


def with_boxes(http):
    questions = {"bird": {"classes": BIRDS}, "box": {"kind": "boxes", "classes": BIRDS}}
    return ProjectClient.create(http, [], questions=questions)


def test_texts_images_and_deletions_are_for_every_question(http):
    project = with_boxes(http)
    deliver(
        project, saved(annotation(1, 7, 5, "", 0, DRAWN | SIZE)), question="box"
    ).raise_for_status()
    project.settled()
    for question in ("bird", "box"):
        (found,) = project.get("tasks", question=question)["tasks"]
        assert (found["text"], found["metadata"]["width"]) == ("song 7", 640)
    deliver(project, deleted("tasks", 7), question="box").raise_for_status()
    assert (project.settled()["tasks"], project.get("labels")["labels"]) == (0, [])


def test_boxes_beside_labels_on_a_text_are_read_once_their_control_is_named(http):
    project = with_boxes(http)
    event = saved(annotation(1, 7, 5, "", 0, DRAWN | SIZE)) | {"project": {"label_config": CONFIG}}
    route = "label-studio/webhook?question=box"
    assert "add ?label_field=NAME" in project.send(route, **event).text
    assert project.post(f"{route}&label_field=box", **event)["created"] == 1


def test_a_webhook_goes_on_feeding_its_question_when_another_is_added(http):
    project = ProjectClient.create(http, BIRDS)
    deliver(project, saved(annotation(1, 7, 5, "owl", 0))).raise_for_status()
    project.change(questions={"sings": {"classes": ["no", "yes"]}})
    deliver(project, saved(annotation(2, 8, 5, "tit", 0))).raise_for_status()
    assert project.label("8")["questions"]["label"]["label"] == "tit"


def test_a_webhook_that_names_no_question_shows_in_the_warnings(http):
    project = with_boxes(http)
    assert deliver(project, saved(annotation(1, 7, 5, "owl", 0))).status_code == 422
    assert any("question: is needed" in one for one in project.settled()["warnings"])
