import math

import pytest

from tests.support import crowds


@pytest.mark.thorough
def test_an_explanation_shows_how_far_each_annotation_moved_the_label(project):
    crowds.load_mixed_crowd(project, n_tasks=200, n_gold=100)
    project.train("auto")
    expert, poor, worst = (f"annotator-000{n}" for n in (0, 6, 7))
    project.post("annotations", annotations=crowds.rows(f"t:{expert}=x,{poor}=y,{worst}=x"))
    explanation = project.get("explanation", task="t")
    assert explanation["answer"] == project.label("t")
    assert (explanation["answer"]["label"], explanation["answer"]["model_version"]) == ("x", 1)
    effects = {one["annotator"]: one for one in explanation["annotations"]}
    assert effects[expert]["moved"] > abs(effects[worst]["moved"])
    assert effects[expert]["moved"] > 0 > effects[poor]["moved"]

    # It is what retracting the annotation really does.
    project.post("annotations/retract", annotations=[{"task": "t", "annotator": expert}])
    after = project.label("t")
    moved = explanation["answer"]["confidence"] - after["probabilities"]["x"]
    assert effects[expert]["moved"] == pytest.approx(moved)
    assert effects[expert]["label_without"] == after["label"]


def test_explanations_of_other_methods_gold_and_long_tasks(project):
    project.post("annotations", annotations=crowds.rows("t:a=x/0.9/z,b=x,c=y,d=z"))
    project.post("gold", gold=[{"task": "t", "label": "y"}, {"task": "bare", "label": "y"}])
    first = project.get("explanation", task="t", method="majority")["annotations"][0]
    assert (first["confidence"], first["second_choice"]) == (0.9, "z")
    assert (first["moved"], first["log_odds"]) == pytest.approx((1 / 2 - 1 / 3, math.log(2)))

    overruled = project.get("explanation", task="t")
    assert (overruled["answer"]["method"], overruled["estimate"]["method"]) == ("gold", "auto")
    assert project.get("explanation", task="bare")["annotations"] == []
    page = project.get("explanation", task="t", limit=3)
    rest = project.get("explanation", task="t", cursor=page["next_cursor"])
    assert [one["annotator"] for one in page["annotations"] + rest["annotations"]] == list("abcd")
    assert project.http.get(f"{project.path}/explanation?task=none").status_code == 404
