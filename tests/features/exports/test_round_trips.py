"""Every export imports again: into a new project as it was, and into its own with no change."""

import json
import re
import secrets
from pathlib import Path

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from harness.project import ProjectClient
from labelfuse.files.sheets import delimited
from tests.support.crowds import rows

IDS = ["007", "7", "1.0", "1", "=1+1", "'=1+1", "'quoted", " padded ", "padded", "NA", "null"]
IDS += ["猫と犬", 'a,"b"\r\nc', "-1", '="007"', "task", "1.33E+18"]
CLASSES = ["cat", "Cat", "NA", "1.0", "=x", " вода ", "a|b", "unused"]
FORMATS = {
    "jsonl": {"format": "jsonl"},
    "csv": {"format": "csv"},
    "raw.csv": {"format": "csv", "raw": True},
    "parquet": {"format": "parquet"},
}
METADATA = {"batch": 7, "code": "007", "share": 1.0, "more": {"tags": ["é", None, True, 0.5]}}

each_format = pytest.mark.parametrize("ending", FORMATS)


@pytest.fixture
def deployment(embedded):
    """What a file holds does not depend on the database."""
    return embedded


@pytest.fixture(scope="module")
def source(embedded):
    """No test may change it."""
    project = ProjectClient.create(embedded.client(), [*CLASSES, "kitten"], confidence_scale=[1, 5])
    used = CLASSES[:-1]
    annotations = [
        {"task": task, "annotator": IDS[n - turn], "label": used[(n + turn // 2) % len(used)]}
        | ({"confidence": 1 + n % 5, "seconds": n / 3} if turn else {})
        | ({"annotated_at": f"2026-03-01T00:00:{n:02}.000123Z"} if turn == 1 else {})
        | ({"second_choice": used[(n + 3) % len(used)]} if turn == 2 else {})
        for n, task in enumerate(IDS)
        for turn in range(3)
    ]
    project.post("annotations", annotations=annotations)
    edited = annotations[1] | {"label": "NA", "annotated_at": "2026-03-02T00:00:00Z"}
    stated = {"task": "007", "annotator": "llm:1", "label": "NA"}
    stated |= {"probabilities": {"NA": 0.5, "Cat": 0.125, "cat": 0.25, " вода ": 0.125}}
    project.post("annotations", annotations=[edited, stated, *rows("gone:a=NA back:a=kitten")])
    project.post("annotations", annotations=[annotations[4] | {"annotated_at": 5, "label": "NA"}])
    retracted = [{"task": task, "annotator": "a"} for task in ("gone", "back")]
    project.post("annotations/retract", annotations=retracted)
    project.post("annotations", annotations=rows("back:a=Cat"))
    gold = [
        {"task": task, "label": used[n % len(used)], "picked": ["random", "chosen"][n % 2]}
        | ({"by": task, "note": IDS[n - 1]} if n % 3 else {})
        for n, task in enumerate([*IDS[:12], "only gold"])
    ]
    project.post("gold", gold=[*gold, {"task": "back", "label": "kitten", "picked": "chosen"}])
    described = [
        {"task": task, "text": IDS[n - 2], "priority": n % 3}
        | ({"metadata": METADATA | {"id": task}} if n % 4 else {})
        for n, task in enumerate([*IDS, "only text"])
    ]
    project.post("tasks", tasks=described)
    project.post("classes/merge", classes=["kitten", "cat"], into="cat")
    project.settled()
    return project


def download(project, content, ending="jsonl"):
    route = content if "/" in content else f"export/{content}"
    reply = project.http.get(f"{project.path}/{route}", params=FORMATS[ending])
    assert reply.is_success, reply.text
    return reply.content


def records(project, content, *, without=()):
    lines = map(json.loads, download(project, content).splitlines())
    return [{name: one[name] for name in one if name not in without} for one in lines]


def stored(project):
    """Gold's history also shows a change that a later one took back."""
    contents = [
        records(project, one, without=["counts_as"]) for one in ("history", "gold", "tasks")
    ]
    return contents, project.get("gold/history"), project.http.get(project.path).json()["classes"]


@pytest.fixture
def import_into(remote_command):
    def run(project, file, *options):
        result = remote_command("import", project.name, file, *options)
        assert not isinstance(result, str | int), result
        return result.err

    return run


@pytest.fixture(scope="module")
def at_first(source):
    return stored(source)


@pytest.fixture
def round_trip(import_into, at_first):
    """Import an export into its own project, which must not change, and give a new one of it."""

    def run(project, content, ending, *options):
        (file := Path(f"out.{ending}")).write_bytes(download(project, content, ending))
        import_into(project, file)
        assert stored(project) == at_first
        import_into(copy := ProjectClient(project.http, secrets.token_hex(6)), file, *options)
        return copy

    return run


@each_format
def test_annotations(source, round_trip, ending):
    copy = round_trip(source, "annotations", ending)
    assert download(copy, "annotations", ending) == download(source, "annotations", ending)
    settings = copy.http.get(copy.path).json()
    assert (sorted(settings["classes"]), settings["confidence_scale"]) == (sorted(CLASSES), [1, 5])


@each_format
def test_history(source, round_trip, ending):
    copy = round_trip(source, "history", ending)
    original, copied = (records(one, "history", without=["recorded_at"]) for one in (source, copy))
    assert {one["action"] for one in original} == {"created", "updated", "retracted", "superseded"}
    assert copied == original
    assert records(copy, "annotations") == records(source, "annotations")


@each_format
def test_gold(source, round_trip, ending):
    copy = round_trip(source, "gold", ending)
    assert download(copy, "gold", ending) == download(source, "gold", ending)


@each_format
def test_tasks(source, round_trip, ending):
    copy = round_trip(source, "tasks", ending, "--class", "x", "--class", "y")
    assert download(copy, "tasks", ending) == download(source, "tasks", ending)


@each_format
@pytest.mark.parametrize("content", ["labels", "soft-labels", "releases/v1/labels"])
def test_labels_bring_their_gold_and_metadata_and_no_estimate(source, round_trip, content, ending):
    if "/" in content and not source.get("releases")["releases"]:
        source.post("releases", name="v1")
    copy = round_trip(source, content, ending)
    exported = {one["task"]: one for one in records(source, content)}
    gold = {one["task"]: one["label"] for one in records(source, "gold") if one["task"] in exported}
    assert {one["task"]: one["label"] for one in records(copy, "gold")} == gold != {}
    for field in ("metadata", "text"):
        given = {task: one[field] for task, one in exported.items() if one.get(field)}
        assert {one["task"]: one[field] for one in records(copy, "tasks") if one[field]} == given
    assert sorted(copy.http.get(copy.path).json()["classes"]) == sorted(CLASSES)


def test_labels_given_as_gold_all_become_gold(source, import_into):
    Path("labels.csv").write_bytes(download(source, "labels", "csv"))
    copy = ProjectClient(source.http, secrets.token_hex(6))
    import_into(copy, "labels.csv", "--gold", "labels.csv")
    labels = {one["task"]: one["label"] for one in records(source, "labels")}
    del labels["gone"], labels["only text"]  # their labels rest on nothing
    assert {one["task"]: one["label"] for one in records(copy, "gold")} == labels


def test_history_gold_and_tasks_together_give_the_same_labels(source, import_into):
    copy = ProjectClient(source.http, secrets.token_hex(6))
    for content in ("history", "gold", "tasks"):
        Path("out.csv").write_bytes(download(source, content, "csv"))
        import_into(copy, "out.csv")
    copy.settled()
    for content in ("labels", "soft-labels", "annotators"):
        assert records(copy, content) == records(source, content)


@each_format
def test_annotators_are_refused(source, remote_command, ending):
    Path(f"out.{ending}").write_bytes(download(source, "annotators", ending))
    message = remote_command("import", source.name, f"out.{ending}")
    assert "an export of annotators' statistics, which cannot be read back" in message


@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet"])
def test_an_empty_export_stores_nothing(project, import_into, ending):
    for content in ("labels", "soft-labels", "annotations", "history", "gold", "tasks"):
        Path(f"out.{ending}").write_bytes(download(project, content, ending))
        assert f"out.{ending} is an export" in import_into(project, f"out.{ending}")
    assert records(project, "tasks") == []


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_large_export_is_as_exact_when_it_is_read_by_columns(
    http, import_into, monkeypatch, ending
):
    project, copy = ProjectClient.create(http, CLASSES), ProjectClient(http, secrets.token_hex(6))
    annotations = [
        {"task": task, "annotator": IDS[n - 1], "label": CLASSES[n % 7]}
        for n, task in enumerate(IDS)
    ]
    project.post("annotations", annotations=annotations)
    Path(f"out.{ending}").write_bytes(download(project, "annotations", ending))
    monkeypatch.setattr(delimited, "BY_COLUMNS_FROM_BYTES", 0)
    import_into(copy, f"out.{ending}")
    assert records(copy, "annotations") == records(project, "annotations")


@pytest.fixture
def merged(http, tmp_path):
    """It leaves its exports from before the merge in the folder."""
    project = ProjectClient.create(http, "xyz")
    stated = {"task": "t", "annotator": "llm", "label": "x"}
    stated |= {"probabilities": {"x": 0.5, "y": 0.25, "z": 0.25}}
    project.post("annotations", annotations=[*rows("t:a=x/0.8/y,b=y/0.6/z,c=z"), stated])
    project.post("gold", gold=[{"task": "t", "label": "y", "picked": "chosen"}])
    for content in ("annotations", "gold"):
        (tmp_path / f"{content}.csv").write_bytes(download(project, content, "csv"))
    project.post("classes/merge", classes=["x", "y"], into="w")
    return project


def test_exports_from_before_and_after_a_merge_give_the_merged_classes(merged, import_into):
    before = [records(merged, content) for content in ("annotations", "gold")]
    assert [one["label"] for one in before[0]] == ["w", "w", "z", "w"]
    Path("after.csv").write_bytes(download(merged, "annotations", "csv"))
    import_into(copy := ProjectClient(merged.http, secrets.token_hex(6)), "after.csv")
    assert records(copy, "annotations") == before[0]
    import_into(merged, "annotations.csv", "--gold", "gold.csv")
    assert [records(merged, content) for content in ("annotations", "gold")] == before


def test_an_import_after_a_merge_adds_nothing_to_the_history(merged, import_into):
    before = stored(merged)
    import_into(merged, "annotations.csv", "--gold", "gold.csv")
    assert stored(merged) == before


_PIECES = [*" '\"=+-@,;|\t\n\r.01aAé[]{}\u200b", "NA", "p_", ".0"]
_MADE_UP = st.lists(st.sampled_from(_PIECES), max_size=4).map("".join).filter(str.strip)
_NAMES = st.sampled_from(IDS) | _MADE_UP


@st.composite
def crowds(draw):
    classes, tasks, people = (
        draw(st.lists(_NAMES, min_size=least, max_size=3, unique=True)) for least in (2, 1, 1)
    )
    label, task = st.sampled_from(classes), st.sampled_from(tasks)
    annotation = st.fixed_dictionaries(
        {"task": task, "annotator": st.sampled_from(people), "label": label},
        optional={
            "confidence": st.floats(0, 1),
            "seconds": st.floats(0, 1e6),
            "annotated_at": st.integers(0, 2**31),
        },
    )
    gold = st.fixed_dictionaries({"task": task, "label": label}, optional={"note": _NAMES})
    return classes, draw(st.lists(annotation, min_size=1, max_size=5)), draw(gold)


@settings(max_examples=8, suppress_health_check=list(HealthCheck))
@given(
    crowd=crowds(),
    ending=st.sampled_from(list(FORMATS)),
    content=st.sampled_from(["annotations", "history"]),
)
def test_any_small_project(http, import_into, crowd, ending, content):
    classes, annotations, gold = crowd
    # Raw CSV does not say whether this was a formula that got its apostrophe in the export.
    assume(ending != "raw.csv" or not re.search(r"'[=+\-@\\]", json.dumps(crowd)))
    project, copy = ProjectClient.create(http, classes), ProjectClient(http, secrets.token_hex(6))
    project.post("annotations", annotations=annotations)
    project.post("gold", gold=[gold])
    for name in (content, "gold"):
        Path(f"{name}.{ending}").write_bytes(download(project, name, ending))
    import_into(copy, f"{content}.{ending}", "--gold", f"gold.{ending}")
    for name in (content, "gold"):
        original, copied = (
            records(one, name, without=["recorded_at", "counts_as"]) for one in (project, copy)
        )
        assert copied == original
