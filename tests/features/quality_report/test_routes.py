import re
from html.parser import HTMLParser

import pytest

from harness.project import ProjectClient
from tests.support.crowds import post

MARKUP = '<img src="x" onerror="alert(1)">'


class Page(HTMLParser):
    def __init__(self, project, release="v1", **query):
        super().__init__()
        reply = project.http.get(f"{project.path}/releases/{release}/report", params=query)
        assert reply.headers["content-type"] == "text/html; charset=utf-8", reply.text
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(reply.text)
        self.text = re.sub(r"\s+", " ", self.text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, data):
        self.text += f" {data}"


def checked(project, truth, **body):
    check = project.post("spot-checks", seed=0, **body)
    gold = [one | {"label": truth(one["task"])} for one in check["tasks"]]
    project.post("gold", gold=gold)
    return check["id"]


@pytest.mark.thorough
def test_it_says_which_class_is_poor(project):
    post(project, " ".join(f"x{n}:a=x,b=x,c=x,d=x" for n in range(155)))
    post(project, " ".join(f"y{n}:a=y,b=y,c=x" for n in range(45)))
    project.change(min_annotations=4, target_confidence=0.5)
    project.caught_up()
    project.post("releases", name="v1")
    assert "accuracy is not known" in Page(project).text

    checked(
        project, lambda task: "y" if task[0] == "y" and int(task[1:]) < 25 else "x", release="v1"
    )
    text = Page(project).text
    assert "90.0% are right (90.0% to 90.0%)" in text
    assert "55.6% 55.6% to 55.6%" in text
    assert "The label 'y' is wrong clearly more often" in text
    assert "755 annotations bought" in text
    assert "bought 155 fewer than a fixed 5" in text
    assert "45 of the released tasks were not done" in text
    assert "not drawn from this release" not in text


def test_a_check_of_the_project_is_shown_with_a_caveat(project):
    post(project, "t:a=x u:a=y v:a=z")
    first = checked(project, lambda _task: "x", size=2)
    project.post("releases", name="v1")
    unanswered = project.post("spot-checks", release="v1")["id"]
    assert Page(project).text == Page(project, spot_check=first).text
    assert "was not drawn from this release. It covers the 3 labels" in Page(project).text
    route = f"{project.path}/releases/v1/report"
    assert project.http.get(route, params={"spot_check": unanswered}).status_code == 409


def test_a_new_check_of_tasks_with_earlier_answers_does_not_displace_a_finished_one(project):
    post(project, " ".join(f"t{n}:a=x" for n in range(100)))
    project.post("releases", name="v1")
    checked(project, lambda _task: "x", release="v1", size=10)
    new = project.post("spot-checks", release="v1", size=100, seed=1)
    assert new["answered"] == 10
    assert "answered 10 tasks that were drawn at random from 100." in Page(project).text
    route = f"{project.path}/releases/v1/report"
    assert project.http.get(route, params={"spot_check": new["id"]}).status_code == 409


def test_groups_follow_the_whole_in_reading_order(project):
    post(project, "t:a=x u:a=x v:a=x w:a=x")
    weeks = {"t": "week 10", "u": "week 10", "v": "week 2"}
    project.post("tasks", tasks=[{"task": t, "metadata": {"batch": w}} for t, w in weeks.items()])
    project.post("releases", name="v1")
    checked(project, lambda _task: "x", release="v1")
    text = Page(project, by="batch").text
    assert re.search(r"All 4 .* week 2 1 .* week 10 2 .* \(none\) 1 ", text)
    assert "answered 4 tasks that were drawn at random from 4." in text


def test_it_needs_no_other_file_and_users_text_stays_text(http):
    project = ProjectClient.create(http, [MARKUP, "{{ 7 * 7 }}"])
    project.post("annotations", annotations=[{"task": "t", "annotator": "a", "label": MARKUP}])
    project.post("tasks", tasks=[{"task": "t", "metadata": {"<b>": "</table><script>"}}])
    project.post("releases", name="v1", note=MARKUP)
    checked(project, lambda _task: MARKUP, release="v1")
    page = Page(project, by="<b>")
    assert "svg" in page.tags
    assert not page.tags & {"img", "script", "link"}
    assert not page.attributes & {"src", "href", "onerror"}
    assert all(one in page.text for one in (MARKUP, "{{ 7 * 7 }}", "</table><script>"))
