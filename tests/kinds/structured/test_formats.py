"""Spans, boxes and transcripts as other tools keep them."""

import io
import json
import zipfile
from pathlib import Path

import pytest

from tests.support.exports import annotation, as_csv, as_jsonl
from tests.support.label_studio import deliver, state
from tests.support.parts import bare, box, said, span

TEXT = " \U0001f41c\U0001f41c met Ann Lee."
ANN = span(8, 15)


def labels(command, *arguments):
    result = command("aggregate", *arguments, "-o", "out.jsonl")
    assert not isinstance(result, str), result
    rows = map(json.loads, Path("out.jsonl").read_text().splitlines())
    return {one["task"]: bare(one["label"]) for one in rows}


def region(kind, **value):
    size = {"original_width": 200, "original_height": 100} if "x" in value else {}
    return {"from_name": "it", "to_name": "shown", "type": kind, "value": value} | size


def quoted(start, end, text="Ann Lee"):
    return region("labels", start=start, end=end, text=text, labels=["ant"])


def drawn(**more):
    return region("rectanglelabels", rectanglelabels=["ant"], **{"rotation": 0} | more)


LABEL_STUDIO = {  # the task's data, two results that mean the same, and what they mean
    "spans": ({"text": TEXT}, quoted(8, 15), quoted(10, 17), [ANN]),
    "boxes": (
        {"image": "/data/upload/1/ant.jpg"},
        drawn(x=30, y=50, width=20, height=20),
        drawn(x=50, y=50, width=10, height=40, rotation=90),
        [pytest.approx(box(30, 50, 20, 20))],
    ),
    "transcript": (
        {"audio": "a.wav"},
        region("textarea", text=["Hello,", "you."]),
        region("textarea", text="Hello,\nyou. "),
        "Hello,\nyou.",
    ),
}


def test_label_studio_by_file_and_by_webhook(kind, create, command):
    data, one, other, meant = LABEL_STUDIO[kind]
    given = [annotation(1, 1, 5, "", 1, one), annotation(2, 1, 6, "", 1, other)]
    empty = annotation(3, 2, 5, "", 1)
    tasks = [
        {"id": 1, "data": data, "annotations": given},
        {"id": 2, "data": data, "annotations": [empty]},
    ]
    Path("export.json").write_text(json.dumps(tasks))
    assert labels(command, "export.json", "--kind", kind) == {"1": meant, "2": meant[:0]}
    assert f"--kind {kind}" in command("aggregate", "export.json")

    cells = [it["value"] | {k: v for k, v in it.items() if "original" in k} for it in (one, other)]
    rows = [
        [1, n, n, 2.5, *data.values(), json.dumps(it if kind == "transcript" else [it])]
        for n, it in enumerate(cells)
    ]
    rows.append([2, 7, 0, 2.5, *data.values(), ""])
    Path("export.csv").write_text(
        as_csv([["id", "annotation_id", "annotator", "lead_time", *data, "it"], *rows])
    )
    assert labels(command, "export.csv", "--kind", kind) == {"1": meant, "2": meant[:0]}

    project = create(kind)
    for it in (*given, empty):
        event = {"action": "ANNOTATION_CREATED", "annotation": it}
        assert deliver(project, event | {"task": {"id": it["task"], "data": data}}).is_success
    assert state(project) == {
        "1": (data.get("text"), None, {"5": meant, "6": meant}),
        "2": (data.get("text"), None, {"5": meant[:0]}),
    }
    if kind == "boxes":
        assert (
            "task '2' has no `width`"
            in project.http.get(f"{project.path}/export/labels?format=coco").text
        )
        project.post("tasks", tasks=[{"task": "2", "metadata": {}}])
        coco = project.get("export/labels", format="coco")
        assert coco["images"][0] == {
            "id": 1,
            "file_name": data["image"],
            "width": 200,
            "height": 100,
        }
        assert [it["bbox"] for it in coco["annotations"]] == [[60, 50, 40, 20]]


def test_a_webhook_refuses_a_span_outside_its_text(create):
    event = {"action": "ANNOTATION_CREATED", "task": {"id": 1, "data": {"text": "Ann"}}}
    refused = deliver(
        create("spans"), event | {"annotation": annotation(1, 1, 5, "", 1, quoted(0, 7))}
    )
    assert (refused.status_code, "outside its text" in refused.text) == (422, True)


def test_line_ends_that_a_page_counted_once_are_counted_twice(command):
    given = [annotation(1, 1, 5, "", 1, quoted(4, 7, "Ann"), quoted(0, 3, "a\\nb"))]
    Path("in.json").write_text(
        json.dumps([{"id": 1, "data": {"text": "a\r\nb\r\nAnn"}, "annotations": given}])
    )
    assert labels(command, "in.json", "--kind", "spans") == {"1": [span(0, 4), span(6, 9)]}


def test_prodigy(command):
    def decision(who, number, answer="accept", **more):
        asked = {"_input_hash": number, "text": TEXT, "_view_id": "ner_manual"}
        return asked | {"_annotator_id": who, "answer": answer} | more

    spans = [{"start": 8, "end": 15, "token_start": 3, "token_end": 4, "label": "ant"}]
    rows = [
        decision("a", 1, spans=spans),
        decision("b", 1, "ignore"),
        decision("c", 1, "reject"),
        decision("a", 2),
    ]
    Path("in.jsonl").write_text(as_jsonl(rows))
    assert labels(command, "in.jsonl", "--kind", "spans") == {"1": [ANN], "2": []}
    assert "--kind spans" in command("aggregate", "in.jsonl")


def test_doccano_counts_utf16_units_and_has_a_file_for_each_annotator(command):
    entity = {"id": 4, "label": "ant", "start_offset": 10, "end_offset": 17}
    for name, key, one in (("ann", "label", [10, 17, "ant"]), ("bob", "entities", entity)):
        rows = [
            {"id": 1, "text": TEXT, key: [one], "Comments": []},
            {"id": 2, "text": "No.", key: []},
        ]
        Path(f"{name}.jsonl").write_text(as_jsonl(rows))
    assert labels(command, "ann.jsonl", "bob.jsonl", "--kind", "spans") == {"1": [ANN], "2": []}
    assert "--kind spans" in command("aggregate", "ann.jsonl")


def test_a_plain_file_counts_code_points_and_names_the_line_of_a_fault(command):
    rows = [one | {"text": TEXT} for one in said([ANN], [span(10, 17)])]
    Path("in.jsonl").write_text(as_jsonl(rows))
    assert "line 2: span 0 is outside its text" in command(
        "aggregate", "in.jsonl", "--kind", "spans"
    )
    assert "--kind spans" in command("aggregate", "in.jsonl")


def coco(image_id, category_id, *annotations):
    """Its three lists may be equally long, and are still no table of columns."""
    return {
        "images": [
            {"id": image_id, "file_name": "x/a.jpg", "width": 200, "height": 100},
            {"id": 9, "file_name": "y/a.jpg", "width": 200, "height": 100},
        ],
        "categories": [{"id": category_id, "name": "bee"}, {"id": 8, "name": "ant"}],
        "annotations": [
            {"image_id": image_id, "category_id": category_id, "bbox": [20, 10, 40, 100]} | one
            for one in annotations
        ],
    }


def test_coco_comes_in_by_file_or_by_annotation_and_goes_out_with_yolo(command):
    Path("ann.json").write_text(json.dumps(coco(1, 2, {}, {"iscrowd": 1, "bbox": [0, 0, 9, 9]})))
    Path("bob.json").write_text(json.dumps(coco(5, 0, {})))
    Path("both.json").write_text(
        json.dumps(coco(1, 2, {"annotator": 1}, {"attributes": {"worker": "b"}}))
    )
    files, meant = ["ann.json", "bob.json", "--kind", "boxes"], [box(20, 10, 40, 100, "bee")]
    assert labels(command, *files) == {"x/a.jpg": meant, "y/a.jpg": []}
    assert labels(command, "both.json", "--kind", "boxes") == {"x/a.jpg": meant}

    command("aggregate", *files, "--output-format", "coco", "-o", "out.json")
    again = labels(command, "both.json", "--kind", "boxes", "--gold", "out.json")
    assert again == {"x/a.jpg": meant, "y/a.jpg": []}
    command("aggregate", *files, "--output-format", "yolo", "-o", "out.zip")
    with zipfile.ZipFile("out.zip") as archive:
        assert archive.read("labels/a.txt") == b"0 0.200000 0.550000 0.200000 0.900000\n"
        assert (archive.read("labels/a-2.txt"), archive.read("classes.txt")) == (b"", b"bee\n")

    Path("bob.json").write_text(json.dumps(coco(5, 0, {"image_id": 4})))
    assert "bob.json, annotation 1: the file has no image '4'" in command("aggregate", *files)


def test_spans_go_out_as_conll_and_for_spacy(create):
    project, text = create("spans"), "Bank of England's 北京 office."
    project.post(
        "annotations", annotations=said([span(0, 15), span(8, 15, "bee"), span(17, 20, "cow")])
    )

    def export(name):
        return project.http.get(f"{project.path}/export/labels", params={"format": name})

    assert "the task 't' has no text" in export("conll").json()["detail"]
    assert "coco is a format for boxes" in export("coco").json()["detail"]
    project.post("tasks", tasks=[{"task": "t", "text": text}, {"task": "unanswered", "text": "x"}])
    tags = "Bank B-ant|of I-ant|England I-ant|' O|s O|北 B-cow|京 I-cow|office O|. O||"
    assert export("conll").text == tags.replace(" ", "\t").replace("|", "\n")
    record = export("spacy").json()
    assert record["entities"] == [[0, 15, "ant"], [18, 20, "cow"]]
    assert record["spans"]["sc"] == [[0, 15, "ant"], [8, 15, "bee"], [18, 20, "cow"]]


def test_yolo_needs_no_size_for_fractions(create):
    project = create("boxes")
    project.post("annotations", annotations=said([box(0.25, 0.5, 0.5, 0.25, "bee")]))
    project.post("tasks", tasks=[{"task": "t", "metadata": {"unit": "fraction"}}])
    content = project.http.get(f"{project.path}/export/labels?format=yolo").content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert archive.read("labels/t.txt") == b"1 0.500000 0.625000 0.500000 0.250000\n"


def test_a_column_with_no_transcript_at_all_is_refused(command):
    Path("in.csv").write_text("task,annotator,label,said\nt,a,,Hello\nt,b,,Hello\n")
    assert "--label-field" in command("aggregate", "in.csv", "--kind", "transcript")
    assert labels(command, "in.csv", "--kind", "transcript", "--label-field", "said") == {
        "t": "Hello"
    }
