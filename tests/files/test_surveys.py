"""A row for each respondent, and other files whose ids or answers are easily taken amiss."""

import csv
import io
import json

import pytest

ANSWERS = [["warm", "cold", "cold"], ["warm", "cold", "warm"], ["cold", "cold", "warm"]] * 2
ITEMS = ["Q2_1", "Q2_2", "Q2_3"]
VOTED = {"Q2_1": "warm", "Q2_2": "cold", "Q2_3": "warm"}
QUESTIONS = [f"How does it feel? - room {n}" for n in range(3)]
CODES = [json.dumps({"ImportId": f"QID2_{n}"}) for n in range(3)]


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def survey(headings, cells_of, subheadings=()):
    above = [[*(f"About {one}" for one in headings), *row] for row in subheadings]
    return as_csv(
        [[*headings, *ITEMS], *above, *([*cells_of(n), *row] for n, row in enumerate(ANSWERS))]
    )


SURVEYS = {
    "no id": survey([], lambda _: []),
    "names under any heading": survey(["Who"], lambda n: [f"person {n}"]),
    "times": survey(["Timestamp"], lambda n: [f"5/2/2026 9:0{n}:00"]),
    "times that repeat": survey(["Timestamp"], lambda _: ["5/2/2026"]),
    "question texts": survey(["Who"], lambda n: [f"person {n}"], [QUESTIONS]),
    "Qualtrics": survey(
        ["StartDate", "Progress", "ResponseId"],
        lambda n: ["2026-05-02", 100, f"R_{n}"],
        [QUESTIONS, CODES],
    ),
}


@pytest.mark.parametrize("layout", SURVEYS)
def test_every_item_of_a_survey_is_a_task_and_only_respondents_vote(aggregate, layout):
    output = aggregate(SURVEYS[layout], "--transpose", "--method", "majority")
    assert {one["task"]: one["label"] for one in csv.DictReader(io.StringIO(output.out))} == VOTED
    assert "from 18 annotations by 6 annotators" in output.err


def test_the_first_items_ratings_are_not_taken_for_names(results):
    rows = [["Timestamp", "a", "b"], *([f"5/{n}/2026", 70 - 10 * n, n] for n in (1, 2, 3))]
    found = results(as_csv(rows), "--transpose", "--kind", "rating", "--method", "mean")
    assert {one["task"]: float(one["label"]) for one in found} == {"a": 50, "b": 2}


def test_a_respondent_with_answers_of_their_own_still_votes(aggregate):
    rows = [ITEMS, ["damp", "loud", "dark"], *ANSWERS]
    assert "by 7 annotators" in aggregate(as_csv(rows), "--transpose").err


@pytest.mark.parametrize("mark", ["true", True, None])
def test_a_choice_that_is_kept_as_a_key_is_the_label(results, mark):
    said = [("t", "a", "warm"), ("t", "b", "warm"), ("t", "c", "cold"), ("u", "a", "cold")]
    lines = (
        json.dumps({"task": task, "user": who, "picks": {"feel": {label: mark or label}}})
        for task, who, label in said
    )
    found = results("\n".join(lines), "--label-field", "picks.feel", "--method", "majority")
    assert [(one["task"], one["label"]) for one in found] == [("t", "warm"), ("u", "cold")]


@pytest.mark.parametrize("mark", ["NA", "NaN", "NULL"])
def test_people_without_an_id_do_not_become_one_person(aggregate, results, mark):
    rows = [["t", "7", "kim", "no"], ["t", mark, "guest-1", "yes"], ["t", mark, "guest-2", "yes"]]
    named = as_csv([["task", "user_id", "user_name", "label"], *rows])
    assert results(named, "--method", "majority")[0]["label"] == "yes"
    refused = aggregate(named, "--annotator-field", "user_id")
    assert f"line 3: the annotator '{mark}' seems to stand for a missing id" in refused
    assert len(results(named, "--annotator-field", "user_id", "--exact-labels")) == 1
