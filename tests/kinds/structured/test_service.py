"""Spans, boxes and transcripts as whole projects."""

import csv
import io
import json
from pathlib import Path

import pytest

from harness.project import ProjectClient
from harness.structured import SETTINGS, crowd
from tests.support.exports import as_jsonl
from tests.support.parts import bare, box, said, span

ANSWERS = {  # two labels that have half of their parts in common
    "spans": ([span(0, 3), span(4, 7, "bee")], [span(0, 3), span(8, 11, "bee")]),
    "boxes": ([box(0, 0), box(50, 0.5, name="bee")], [box(0, 0), box(90, 0, name="bee")]),
    "transcript": ("One, two.", "One, " + "o" * 300),
}


def test_answers_are_kept_as_given_and_scored_by_their_likeness(kind, create):
    project, (one, other) = create(kind), ANSWERS[kind]
    for label, outcome in ((one[:0], "created"), (one, "updated"), (one, "unchanged")):
        assert project.post("annotations", annotations=said(label))[outcome] == 1
        assert bare(project.label("t")["label"]) == label
    assert [it["label"] for it in project.get("history", task="t")["history"]] == [one[:0], one]
    project.post("annotations", annotations=said(one, one, other))
    effects = project.get("explanation", task="t")["annotations"]
    assert effects[2]["moved"] < 0 < effects[0]["moved"]

    read = project.label("t")
    project.post("gold", gold=[{"task": "t", "label": read["label"], "picked": "random"}])
    label = project.label("t")
    assert (bare(label["label"]), label["confidence"], label["status"]) == (one, 1, "done")
    scores = [(it["gold_accuracy"], it["agreement"]) for it in project.annotators().values()]
    assert scores == [(1, 0.75), (1, 0.75), (0.5, 0.5)]


def test_two_releases_differ_where_a_label_does(kind, create):
    project, (one, other) = create(kind), ANSWERS[kind]
    for name, label in (("v1", one), ("v2", other)):
        project.post("annotations", annotations=said(label))
        project.post("releases", name=name)
    (found,) = project.get("releases/v2/difference", since="v1")["differences"]
    assert (bare(found["previous_label"]), bare(found["label"])) == (one, other)


def test_a_label_stays_the_same_when_only_its_probabilities_change(kind, create):
    project, (one, other) = create(kind, keep_done=True, target_confidence=0.8), ANSWERS[kind]
    for count in (1, 2, 9):
        project.post("annotations", annotations=said(*[one] * count))
        project.settled()
    changes = project.get("changes")["changes"]
    assert [(it["label"], it["status"]) for it in changes] == [
        (one, "needs_annotations"),
        (one, "done"),
    ]
    kept = project.label("t")
    project.post("annotations", annotations=said(*[other] * 9))
    assert project.label("t") == kept | {"kept": True}


@pytest.mark.parametrize(
    ("kind", "label", "cause"),
    [
        ("spans", [span(0, 2), span(3, 6)], "span 1 is outside its text, as it ends at 6 and"),
        ("spans", [span(-1, 2)], "span 0 is outside its text"),
        ("spans", [span(2, 2)], "span 0 is empty"),
        ("spans", [span(0.5, 2)], "span 0 must start and end at whole numbers"),
        ("spans", [span(0, 2, "eel")], "span 0 has the class 'eel', and this project has only"),
        ("spans", [span(0, 2), "ant"], "span 1 must be an object with just the fields"),
        ("spans", [span(0, n) for n in range(1, 13)], "has 12 spans over one character"),
        ("spans", "ant", "must be a list of spans"),
        ("boxes", [box(0, 0), box(1, 1, width=0)], "box 1 has no area"),
        ("boxes", [box(0, True)], "box 0 must have a number as its y"),
        ("boxes", [box(0, 0)] * 1001, "has 1,001 boxes, and the limit is 1,000"),
        ("transcript", "a " * 5001, "has 5,001 words, and the limit is 5,000"),
        ("transcript", ["a"], "must be a text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_answer_is_refused_by_name_and_nothing_is_stored(kind, label, cause, create):
    project = create(kind)
    project.post("tasks", tasks=[{"task": "t", "text": "\U0001f41c ant"}])
    items = said(ANSWERS[kind][0][:0], label)
    for route in ("annotations", "gold"):
        refused = project.send(route, **{route: items})
        assert refused.status_code == 422
        assert refused.json()["detail"].startswith(f"{route}[1].label: {cause}")
        items = [{"task": "t", "label": one["label"]} for one in items]
    assert (project.label("t")["annotations"], project.label("t")["method"]) == (0, "auto")


def test_a_text_must_hold_the_spans_that_came_before_it(create):
    project = create("spans")
    project.post("annotations", annotations=said([span(3, 8)], [span(2, 9)]))
    refused = project.send("tasks", tasks=[{"task": "t", "text": "To Paris"}]).json()["detail"]
    assert refused.startswith("tasks[0].text: is too short: in the answer of 'a1', span 0 is")
    before = project.label("t")
    project.post("tasks", tasks=[{"task": "t", "text": "To Paris."}])
    after = project.label("t")
    assert (len(before["alternatives"]), after["alternatives"]) == (1, [])
    assert after["confidence"] > before["confidence"]


@pytest.mark.thorough
def test_the_report_doubts_gold_only_where_the_crowd_is_far_from_it(create):
    project, many = create("boxes"), [box(20 * n, 0) for n in range(4)]
    for task, truth in (("near", many), ("far", [box(0, 50)])):
        project.post("annotations", annotations=said(*[many[:3]] * 3, task=task))
        project.post("gold", gold=[{"task": task, "label": truth}])
    (doubted,) = project.get("report")["doubted_gold"]
    assert (doubted["task"], doubted["crowd"]) == ("far", many[:3])


def test_merged_classes_become_one_candidate(create):
    project = create("boxes")
    project.post("annotations", annotations=said([box(0, 0)], [box(0, 0, name="bee")]))
    assert project.label("t")["tie"]
    project.post("classes/merge", classes=["ant", "bee"], into="insect")
    assert bare(project.label("t")["label"]) == [box(0, 0, name="insect")]
    assert project.annotators()["a0"]["agreement"] == 1


def test_spans_can_be_one_of_several_questions(in_process):
    questions = {"topic": {"classes": ["x", "y"]}, "names": SETTINGS["spans"]}
    project = ProjectClient.create(in_process.client(), [], questions=questions)
    project.post("tasks", tasks=[{"task": "t", "text": "To Paris."}])
    answers = [
        one | {"question": "names"} for one in said([span(3, 8)], [span(3, 9)], [span(3, 10)])
    ]
    assert "annotations[2].label" in project.send("annotations", annotations=answers).text
    project.post("annotations", annotations=answers[:2])
    assert bare(project.label("t")["questions"]["names"]["label"]) == [span(3, 8)]


@pytest.mark.slow
@pytest.mark.parametrize("deployment", ["production"], indirect=True)
def test_from_import_to_release_the_service_gives_what_the_file_gives(kind, http, remote_command):
    people, name = crowd(kind, tasks=120), f"whole-{kind}"
    Path("said.jsonl").write_text(as_jsonl(people.rows()))
    Path("gold.jsonl").write_text(as_jsonl(people.gold(30)))
    files = ["said.jsonl", "--gold", "gold.jsonl", "--kind", kind]
    project = ProjectClient.create(http, name=name, target_accuracy=0.6, **SETTINGS[kind])
    assert "600 created" in remote_command("import", name, *files).err
    project.train("auto")
    remote_command("aggregate", *files, "-o", "labels.jsonl")
    labels = project.all_pages("labels")
    written = list(map(json.loads, Path("labels.jsonl").read_text().splitlines()))
    assert [one["label"] for one in written] == [one["label"] for one in labels]
    measure = "word_error_rate" if kind == "transcript" else "micro_f1"
    assert measure in project.get("models")["models"][0]["held_out"]

    for content in ("annotations", "gold", "tasks"):
        remote_command("export", name, content, "-o", f"{content}.csv")
        remote_command("import", f"{name}-copy", f"{content}.csv")
        copied = remote_command("export", f"{name}-copy", content).out
        assert copied == remote_command("export", name, content).out

    project.settled()
    project.post("releases", name="v1")
    table = csv.DictReader(
        io.StringIO(http.get(f"{project.path}/releases/v1/labels?format=csv").text)
    )
    parse = str if kind == "transcript" else json.loads
    assert [parse(one["label"]) for one in table] == [one["label"] for one in labels]
    assert len(http.get(f"{project.path}/releases/v1/labels").text.splitlines()) == 120

    def answer(tasks):
        project.post(
            "gold", gold=[{"task": it["task"], "label": people.truth[it["task"]]} for it in tasks]
        )

    while tasks := project.post("review/next")["tasks"]:
        answer(tasks)
        project.settled()
    progress = project.settled()
    assert progress["accuracy"]["low"] >= 0.6
    assert sum(one["method"] == "gold" for one in project.all_pages("labels")) < 100

    check = project.post("spot-checks", size=90, release="v1")
    answer(check["tasks"])
    found = project.get(f"spot-checks/{check['id']}")["measures"][measure]["estimate"]
    score = people.score((one["task"], one["label"]) for one in labels)
    assert found == pytest.approx(1 - score if kind == "transcript" else score)
    assert f"{found:.1%}" in http.get(f"{project.path}/releases/v1/report").text


@pytest.mark.thorough
def test_the_commands_for_files(kind, command):
    people = crowd(kind, tasks=80)
    noise = crowd(kind, tasks=80, per_task=1, seed=1).annotations
    rows = people.rows() + [one | {"annotator": "guesser"} for one in noise]
    Path("said.jsonl").write_text(as_jsonl(rows))
    Path("gold.jsonl").write_text(as_jsonl(people.gold(30)))
    files = ["said.jsonl", "--gold", "gold.jsonl", "--kind", kind]

    report = json.loads(command("report", *files, "--json").out)
    by_name = {one["annotator"]: one for one in report["annotators"]}
    assert [flag["kind"] for flag in by_name.pop("guesser")["flags"]] == ["random"]
    assert not any(by_name[f"a{n}"]["flags"] for n in range(3, 12))
    assert min(by_name, key=lambda who: by_name[who]["traits"]["recall"]) == "a0"
    assert max(by_name, key=lambda who: by_name[who]["traits"]["invention_rate"]) == "a1"
    assert 0.3 < report["project"]["alpha"] < 0.7
    assert "a0" in command("report", *files).out

    measure = "word_error_rate" if kind == "transcript" else "micro_f1"
    assert measure in command("evaluate", *files).out

    command("aggregate", *files, "-o", "labels.csv")
    known = ["--gold", "gold.jsonl", "--kind", kind]
    command("spot-check", "draw", "labels.csv", *known, "-o", "sheet.csv")
    sheet = list(csv.DictReader(io.StringIO(Path("sheet.csv").read_text("utf-8-sig"))))
    spell = str if kind == "transcript" else json.dumps
    with Path("sheet.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, sheet[0])
        writer.writeheader()
        writer.writerows(one | {"label": spell(people.truth[one["task"]])} for one in sheet)
    found = json.loads(
        command("spot-check", "score", "labels.csv", "sheet.csv", *known, "--json").out
    )
    parse = str if kind == "transcript" else json.loads
    labels = csv.DictReader(io.StringIO(Path("labels.csv").read_text()))
    score = people.score((one["task"], parse(one["label"])) for one in labels)
    expected = 1 - score if kind == "transcript" else score
    assert found["measures"][measure]["estimate"] == pytest.approx(expected)
