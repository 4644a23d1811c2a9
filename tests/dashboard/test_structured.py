"""Spans, boxes and transcripts: seeing a dispute, settling it, and answering blind."""

import pytest
from playwright.sync_api import expect

from harness.project import ProjectClient
from tests.dashboard.media_server import IMAGE_WIDTH

TEXT = "😀😀 <b>bold</b> Ada left New York City"
ADA, NEW_YORK, CITY, YORK = (
    (TEXT.index(it), TEXT.index(it) + len(it))
    for it in ("Ada", "New York", "New York City", "York")
)
QUESTIONS = {
    "names": {"kind": "spans", "classes": ["person", "place"]},
    "things": {"kind": "boxes", "classes": ["ball", "wall"]},
    "words": {"kind": "transcript"},
}

_RECTANGLE_OF = """(wanted) => {
  const nodes = document.createTreeWalker(document.getElementById("marked-text"), 4);
  while (!nodes.nextNode().data.includes(wanted));
  const [range, at] = [new Range(), nodes.currentNode.data.indexOf(wanted)];
  range.setStart(nodes.currentNode, at);
  range.setEnd(nodes.currentNode, at + wanted.length);
  return range.getBoundingClientRect().toJSON();
}"""


def span(place, name):
    return {"start": place[0], "end": place[1], "class": name}


def box(x, y, width, height, name="ball"):
    return {"x": x, "y": y, "width": width, "height": height, "class": name}


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def select_words(page, words):
    at = page.evaluate(_RECTANGLE_OF, words)
    middle = at["y"] + at["height"] / 2
    drag(page, (at["left"] + 1, middle), (at["right"] - 1, middle))


def drag_on_image(page, *points):
    """Each point is in shares of the image's sides."""
    image = page.locator(".canvas:not(.small) img")
    expect(image).to_have_js_property("naturalWidth", IMAGE_WIDTH)
    expect(image.locator("..")).to_have_css("aspect-ratio", "1.5 / 1")
    at = image.bounding_box()
    drag(page, *((at["x"] + x * at["width"], at["y"] + y * at["height"]) for x, y in points))


def near(*boxes, within):
    return [pytest.approx(one, abs=within) for one in boxes]


def test_a_dispute_is_seen_and_the_expert_edits_it_or_draws_from_nothing(
    page, dashboard, http, media
):
    project = ProjectClient.create(http, [], questions=QUESTIONS)
    metadata = {"image": f"{media.url}/scene.svg"}
    project.post("tasks", tasks=[{"task": t, "text": TEXT, "metadata": metadata} for t in "tu"])
    agreed = [span(ADA, "person"), span(NEW_YORK, "place")]
    answers = {
        ("t", "names"): [agreed, agreed, [span(CITY, "place")]],
        ("t", "things"): [[box(270, 120, 360, 360)]] * 2 + [[box(9, 9, 90, 90, "wall")]],
        ("t", "words"): ["The cat sat down."] * 2 + ["the <b>bold</b> sat down"],
        ("u", "things"): [[box(0.3, 0.2, 0.4, 0.6)]],
    }
    votes = [
        {"task": task, "question": question, "annotator": f"a{who}", "label": label}
        for (task, question), labels in answers.items()
        for who, label in enumerate(labels)
    ]
    project.post("annotations", annotations=votes)

    def gold(task, question):
        return project.get("tasks", task=task, question=question)["tasks"][0]["gold"]

    dashboard.open(project, "task", task="t", question="names")
    expect(dashboard.row("a2").locator("mark")).to_have_text("New York City")
    page.get_by_label("Accept Ada").click()
    page.get_by_label("Accept New York City").click()
    page.get_by_label("Accept New York", exact=True).click()
    select_words(page, "York")  # inside another, and after letters that take two UTF-16 units
    page.get_by_label("Its class").select_option("place")
    dashboard.look("spans")
    dashboard.click("Set as gold")
    assert gold("t", "names") == [span(CITY, "place"), span(YORK, "place")]

    dashboard.visit(project, "task", task="t", question="things")
    expect(dashboard.row("a2").locator(".box")).to_have_attribute("title", "wall")
    drag_on_image(page, (0.5, 0.5), (0.5, 0.5))
    drag_on_image(page, (0.7, 0.8), (0.8, 0.9))
    page.keyboard.press("2")
    drag_on_image(page, (0.9, 0.1), (0.85, 0.3))
    dashboard.look("boxes")
    dashboard.press("Enter")
    in_pixels = near(box(270, 120, 450, 420), box(765, 60, 45, 120, "wall"), within=3)
    assert gold("t", "things") == in_pixels

    dashboard.visit(project, "task", task="t", question="words")
    expect(dashboard.row("a2").locator("del")).to_contain_text("cat")
    expect(dashboard.row("a2").locator("ins")).to_contain_text("bold")
    dashboard.look("transcript")
    expect(page.get_by_label("The true transcript")).to_have_value("The cat sat down.")
    page.get_by_label("The true transcript").fill("The cat sat?")
    dashboard.press("Enter")
    assert gold("t", "words") == "The cat sat?"

    project.settled()
    dashboard.visit(project, "review", question="things")
    expect(dashboard.title).to_have_text("u")
    assert page.locator(".box").count() == 0
    drag_on_image(page, (0.1, 0.1), (0.2, 0.2))
    page.keyboard.press("Control+z")
    drag_on_image(page, (0.25, 0.5), (0.75, 0.75))
    dashboard.look("boxes-review")
    dashboard.press("Enter")
    assert gold("u", "things") == near(box(0.25, 0.5, 0.5, 0.25), within=0.005)


@pytest.mark.parametrize(
    ("question", "label"), [("names", span(ADA, "person")), ("things", box(5, 5, 300, 300))]
)
def test_a_task_that_cannot_be_shown_gets_no_empty_answer(page, dashboard, http, question, label):
    project = ProjectClient.create(http, **QUESTIONS[question])
    project.post("annotations", annotations=[{"task": "t", "annotator": "a", "label": [label]}])
    project.settled()
    dashboard.open(project, "review")
    expect(dashboard.title).to_have_text("t")
    page.keyboard.press("Enter")
    answer = page.get_by_role("button", name="Answer")
    expect(answer).to_have_count(0)
    page.get_by_role("button", name="by its numbers").click()
    expect(answer).to_have_count(1)
    assert project.get("tasks", task="t")["tasks"][0]["gold"] is None


def test_the_history_shows_two_long_transcripts_to_their_ends(page, dashboard, http):
    project = ProjectClient.create(http, [], kind="transcript")
    for end in ("cat", "hat"):
        project.post("gold", gold=[{"task": "t", "label": "and so on " * 30 + end}])
    dashboard.open(project, "task", task="t")
    expect(
        page.get_by_role("row").filter(has_text="on cat").filter(has_text="on hat")
    ).to_be_visible()
    dashboard.look("long-transcripts")
