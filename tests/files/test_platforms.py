"""The exports of Label Studio, MTurk, Toloka, Prodigy and Argilla."""

import csv

import pytest

from labelfuse.errors import BadFile
from labelfuse.files.formats import entries
from labelfuse.files.values import cells
from tests.support import exports
from tests.support.exports import annotation, as_csv, as_jsonl, as_parquet, decision, result, task


def test_label_studio_json(read):
    found = read(exports.LABEL_STUDIO)
    assert found.votes == {"1:5": "wren", "1:6": "tit", "2:7": "wren"}
    assert found.gold == {"2": "tit"}
    assert found.reading.texts == {"1": "song 1", "2": "song 2", "3": "song 3"}
    assert (found.given("confidence"), found.reading.confidence_scale) == ({"1:5": 5}, (1, 5))
    assert found.given("second_choice") == {"1:6": "wren"}
    assert set(found.given("seconds").values()) == {2.5}
    assert (found.account.read, found.account.used, found.account.replaced) == (10, 3, 1)
    reasons = ("PREDICTION", "SKIPPED", "GOLD", "DRAFT", "NOT_ANNOTATED", "NO_LABEL")
    assert found.dropped == {getattr(entries, reason): 1 for reason in reasons}
    assert sorted(found.reading.classes) == ["tit", "wren"]


def test_old_and_repeated_label_studio_tasks(read):
    old = {"id": 1, "data": {}, "completions": [annotation(1, 1, 5, "wren", 1)]}
    old["completions"].append(annotation(2, 1, 6, "tit", 1, skipped=True))
    assert read([old, old]).votes == {"1:5": "wren"}


def test_taxonomies_and_ratings_are_labels_too(read):
    path = result("kind", ["bird", "wren"], kind="taxonomy")
    assert read([task(1, annotation(1, 1, 5, "", 1, path))]).votes == {"1:5": "bird > wren"}
    stars = result("stars", 4, kind="rating")
    assert read([task(1, annotation(1, 1, 5, "", 1, stars))]).votes == {"1:5": "4"}


def test_label_studio_csv_has_the_newest_first(read):
    found = read(exports.LABEL_STUDIO_CSV)
    assert found.votes == {"1:a@example.org": "wren", "2:b@example.org": "tit, blue"}
    assert found.given("confidence") == {"1:a@example.org": 2}
    assert found.dropped == {entries.NOT_ANNOTATED: 1}


def test_a_tasks_own_data_is_never_taken_for_its_label(read):
    header = ["annotation_id", "annotator", "id", "bird", "site"]
    rows = [[n, 5, n, bird, "marsh"] for n, bird in enumerate(["wren", "tit", "owl", "emu"])]
    with pytest.raises(BadFile, match="could be in 'bird', 'site'"):
        read(as_csv([header, *rows]))
    rows = [[n, n % 2, n // 2, ["wren", "tit"][n % 2], f"site {n // 2}"] for n in range(8)]
    assert read(as_csv([header, *rows])).votes["3:1"] == "tit"


def test_mturk(read):
    found = read(exports.MTURK)
    assert found.votes == {"H1:A": "wren", "H2:A": "N/A"}
    assert found.dropped == {"rejected": 2}
    assert found.given("seconds") == {"H1:A": 12, "H2:A": 9}
    assert found.given("moment")["H1:A"] == cells.moment("2026-05-01T15:00:00Z")
    assert read(exports.MTURK, task_field="clip").reading.texts == {"c1": "dawn", "c2": "dusk"}


def test_mturks_empty_object_is_no_answer_and_a_single_label_is_never_split(read):
    assert read("HITId,WorkerId,Answer.q.label\nH,A,{}\nH,B,this|that\n").votes == {
        "H:B": "this|that"
    }


def test_mturk_with_several_items_in_a_hit(read):
    file = "HITId,WorkerId,Input.id1,Input.id2,Answer.q1,Answer.q2\nH,A,c1,c2,wren,tit\n"
    votes = read(file, task_field="Input.id*", label_field="q1,q2").votes
    assert votes == {"c1:A": "wren", "c2:A": "tit"}
    with pytest.raises(BadFile, match="name a column for each item in --task-field"):
        read(file, label_field="Answer.*")


def test_toloka(read):
    found = read(exports.TOLOKA)
    assert found.votes == {"dawn:A": "wren", "du\nsk:A": "tit"}
    assert found.gold == {"dawn": "tit"}
    assert found.dropped == {"expired": 1, "rejected": 1}
    assert set(found.given("seconds").values()) == {15}


def test_long_toloka_inputs_still_tell_tasks_apart(read):
    rows = [["x" * 300 + end, "u", "wren", "A"] for end in "12"]
    header = ["INPUT:a", "INPUT:b", "OUTPUT:bird", "ASSIGNMENT:worker_id"]
    assert len(read(as_csv([header, *rows], "\t")).votes) == 2


def test_prodigy_choices(read):
    found = read(as_jsonl(exports.PRODIGY))
    assert found.votes == {"-7:a": "wren", "-7:bee": "0"}
    assert found.dropped == {"rejected": 1, entries.SKIPPED: 1, entries.NO_LABEL: 1}


def test_in_prodigy_binary_a_rejection_is_a_vote(read):
    asked = [("a", "reject", "WREN"), ("a", "accept", "TIT"), ("b", "ignore", "TIT")]
    found = read(as_jsonl(decision(who, answer, label=label) for who, answer, label in asked))
    assert found.votes == {"-7:WREN:a": "reject", "-7:TIT:a": "accept"}


def flat_as_csv(records, spell):
    header = list(records[0])
    rows = [[one.get(name) for name in header] for one in records]
    return as_csv([header, *([spell(c) if type(c) is list else c for c in row] for row in rows)])


@pytest.mark.parametrize(
    "file",
    [
        exports.ARGILLA_FLAT,
        exports.ARGILLA_NESTED,
        as_parquet(exports.ARGILLA_FLAT),
        flat_as_csv(exports.ARGILLA_FLAT, repr),
        flat_as_csv(exports.ARGILLA_FLAT, lambda cell: repr(cell).replace(",", "")),
        {name: [one.get(name) for one in exports.ARGILLA_FLAT] for name in exports.ARGILLA_FLAT[0]},
    ],
    ids=["flat", "nested", "parquet", "csv", "csv from numpy", "by columns"],
)
def test_argilla(read, file):
    found = read(file)
    assert found.votes == {"r1:a": "wren", "r1:b": "tit"}
    assert found.given("confidence") == {"r1:a": 2, "r1:b": 4}
    assert found.reading.texts["r1"] == "dawn"
    assert any("drafts" in note for note in found.notes) == (file is exports.ARGILLA_NESTED)


@pytest.mark.parametrize(
    ("file", "field"),
    [
        ([task(1, annotation(1, 1, 5, "wren", 1, result("mood", "calm")))], "mood"),
        ("annotation_id,annotator,id,bird,mood\n1,5,1,wren,calm\n", "mood"),
        ("HITId,WorkerId,Answer.bird,Answer.mood\n1,5,wren,calm\n", "Answer.mood"),
        ("INPUT:a\tOUTPUT:bird\tOUTPUT:mood\tASSIGNMENT:worker_id\n1\twren\tcalm\t5\n", "mood"),
        (
            [
                {
                    "id": 1,
                    "bird.responses.users": [],
                    "mood.responses.users": [5],
                    "mood.responses": ["calm"],
                }
            ],
            "mood",
        ),
    ],
    ids=range(5),
)
def test_of_several_possible_labels_the_user_chooses(read, file, field):
    with pytest.raises(BadFile, match=r"could be in .*bird.*mood.*--label-field"):
        read(file)
    assert read(file, label_field=field).votes == {"1:5": "calm"}
    with pytest.raises(BadFile, match=r"no (column|field) named 'size'.*mood"):
        read(file, label_field="size")


def test_a_confidence_that_is_no_number_does_not_cost_the_file(read):
    found = read([task(1, annotation(1, 1, 5, "wren", 1, result("confidence", "high")))])
    assert (found.votes, found.given("confidence")) == ({"1:5": "wren"}, {})
    assert "'high' is not a number" in found.notes[0]


def test_the_reference_samples(read, public_data):
    def rows_of(path):
        return list(csv.reader(path.open(encoding="utf-8")))[1:] if path.exists() else []

    expectations = sorted(public_data.with_name("formats").glob("*.expected.csv"))
    if not expectations:
        pytest.skip("needs a folder formats/ beside the data")
    for expected in expectations:
        name = expected.name.partition(".")[0]
        (sample,) = (one for one in expected.parent.glob(f"{name}.*") if len(one.suffixes) == 1)
        found = read(sample.read_bytes())
        assert found.votes == {f"{t}:{who}": label for t, who, label in rows_of(expected)}, name
        assert found.gold == dict(rows_of(expected.with_name(f"{name}.gold.csv"))), name
