import csv
import io

import pytest

from tests.support import crowds
from tests.support.crowds import post


@pytest.mark.thorough
def test_gold_can_come_early_late_or_corrected(project):
    def set_gold(**labels):
        return project.post("gold", gold=[{"task": t, "label": k} for t, k in labels.items()])

    def record():
        annotator = project.annotators()["a"]
        return annotator["gold_annotations"], annotator["gold_accuracy"]

    set_gold(early="x")
    post(project, "early:a=x late:a=x")
    assert record() == (1, 1)
    assert set_gold(early="x", late="y") == {"changed": 1, "unchanged": 1}
    assert record() == (2, 0.5)
    set_gold(late="x")
    assert record() == (2, 1)
    gone = project.post("gold/retract", gold=[{"task": t} for t in ("early", "late", "never")])
    assert gone == {"changed": 2, "unchanged": 1}
    assert record() == (0, None)


def test_what_gold_says_of_itself_is_kept_until_it_is_changed(project):
    def post(**item):
        changed = project.post("gold", gold=[{"task": "t"} | item])["changed"]
        stored = project.get("tasks", task="t")["tasks"][0]
        return changed, *(stored[name] for name in ("gold", "picked", "by", "note"))

    assert post(label="x", picked="random", by="lead", note="=1+1") == (
        1,
        "x",
        "random",
        "lead",
        "=1+1",
    )
    assert post(label="x") == (0, "x", "random", "lead", "=1+1")
    exported = project.http.get(f"{project.path}/export/gold?format=csv").text
    assert list(csv.reader(io.StringIO(exported)))[1] == [
        "t",
        "x",
        "random",
        "random",
        "lead",
        "'=1+1",
    ]
    assert post(label="y") == (1, "y", "random", None, None)
    assert post(label="y", picked="chosen") == (1, "y", "chosen", None, None)
    project.post("gold/retract", gold=[{"task": "t"}])
    assert post(label="y") == (1, "y", None, None, None)

    refused = project.send(
        "gold", gold=[{"task": "u", "label": "x"}, {"task": "v", "label": "x", "picked": "yes"}]
    )
    assert (refused.status_code, refused.json()["detail"].startswith("gold[1].picked")) == (
        422,
        True,
    )
    assert project.http.get(f"{project.path}/tasks?task=u").status_code == 404


def test_erasure_takes_the_name_off_their_gold(project):
    project.post("annotations", annotations=crowds.rows("t:a=x,b=x"))
    project.post("gold", gold=[{"task": "t", "label": "x", "by": "a", "note": "I saw it"}])
    project.post("annotators/erase", annotator="a")
    stored = project.get("tasks", task="t")["tasks"][0]
    assert (stored["gold"], stored["by"], stored["note"]) == ("x", None, None)
