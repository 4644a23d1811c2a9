"""Bad input gets a problem document that names the item and the cause, and stores nothing."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from labelfuse import limits

GOOD = {"task": "t", "annotator": "a", "label": "x"}
JSON = {"Content-Type": "application/json"}


def send(project, route, content, headers=JSON):
    return project.http.post(f"{project.path}/{route}", content=content, headers=headers)


def problem(reply, status=422):
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == status
    return reply.json()


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("task", "", "blank"),
        ("task", " ", "blank"),
        ("task", "a\0b", "NUL"),
        ("task", "\ud800", "unicode"),
        ("task", "x" * 257, "256"),
        ("task", 10**300, "256"),
        ("task", 1.5, "text or an integer"),
        ("annotator", True, "text or an integer"),
        ("annotator", None, "text or an integer"),
        ("label", "bird", "'bird' is not a class of this project, which has 'x', 'y', 'z'"),
        ("label", ["x", "y"], "several labels"),
        ("second_choice", "bird", "not a class"),
        ("confidence", 1.01, "0 to 1"),
        ("confidence", -1, "0 to 1"),
        ("confidence", float("nan"), "finite"),
        ("confidence", float("inf"), "finite"),
        ("confidence", 10**400, "number"),
        ("confidence", "0.5", "number"),
        ("confidence", True, "number"),
        ("seconds", -1, "greater than or equal to 0"),
        ("annotated_at", "yesterday", "datetime"),
        ("annotated_at", "0001-01-01T00:00:00+05:00", "years 1 and 9999"),
        ("confidance", 0.5, "Extra"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_item_is_named_and_the_batch_stores_nothing(project, field, value, cause):
    body = {"annotations": [GOOD, GOOD | {"annotator": "b", field: value}]}
    document = problem(send(project, "annotations", json.dumps(body)))
    assert document["detail"].startswith(f"annotations[1].{field}: ")
    assert cause in document["detail"]
    assert (document["errors"][0]["field"], document["errors"][0]["index"]) == (field, 1)
    assert project.get("labels")["labels"] == []


@pytest.mark.parametrize(
    ("route", "good", "bad", "start"),
    [
        ("gold", {"label": "x"}, {"label": "bird"}, "gold[1].label: 'bird' is not a class"),
        ("gold", {"label": "x"}, {}, "gold[1].label: Field required"),
        ("tasks", {"text": "fine"}, {"text": "a\0"}, "tasks[1].text: must not hold the NUL"),
        ("tasks", {"text": "fine"}, {"text": "\udc00"}, "tasks[1].text: "),
        ("tasks", {"text": "fine"}, {"text": "x" * 100_001}, "tasks[1].text: String should have"),
    ],
    ids=range(5),
)
def test_bad_gold_and_text(project, route, good, bad, start):
    body = {route: [{"task": "t1", **good}, {"task": "t2", **bad}]}
    assert problem(send(project, route, json.dumps(body)))["detail"].startswith(start)
    assert project.get("labels")["labels"] == []


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (b"", 422, "body: Field required"),
        (b'{"annotations": [', 422, "is not JSON"),
        (b"[]", 422, "body: "),
        (b'{"annotations": [], "\\ud800": 1}', 422, "unicode"),
        (b'{"annotations": ["\xff"]}', 400, "not UTF-8"),
        (b"[" * 100_000, 400, "nested too deeply"),
        (b"1" * 100_000, 400, "too many digits"),
    ],
    ids=range(7),
)
def test_a_malformed_body(project, content, status, cause):
    assert cause in problem(send(project, "annotations", content), status)["detail"]


def test_a_body_that_is_not_declared_as_json(project):
    reply = send(project, "annotations", b"{}", headers={"Content-Type": "text/plain"})
    assert "Content-Type: application/json" in problem(reply, 415)["detail"]


@pytest.mark.thorough
def test_the_batch_limit_is_exact(project):
    batch = [GOOD | {"task": n} for n in range(limits.MAX_BATCH_ITEMS + 1)]
    assert "the limit is 10000" in problem(project.send("annotations", annotations=batch))["detail"]
    assert project.post("annotations", annotations=batch[1:])["created"] == 10_000
    assert len(project.get("labels", limit=10_000)["labels"]) == 10_000


@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversized_body(project, chunked):
    chunks = [b" " * 2**20] * 17
    reply = send(project, "annotations", iter(chunks) if chunked else b"".join(chunks))
    assert "16 MiB" in problem(reply, 413)["detail"]


@pytest.mark.parametrize(
    ("query", "start"),
    [
        ("labels?task=a%00b", "task[0]: must not hold the NUL"),
        ("labels?task=", "task[0]: must not be blank"),
        ("labels?" + "task=a&" * 1001, "task: has 1001 items"),
        ("labels?method=best", "method: Input should be 'auto'"),
        ("labels?limit=10001", "limit: "),
        ("labels?limit=0", "limit: "),
        ("labels?cursor=nonsense", "cursor: is not"),
        ("labels?cursor=%C3%A9", "cursor: is not"),
        ("annotators?cursor=Ilx1MDAwMCI", "cursor: is not"),
        ("annotators?annotator=%00", "annotator: "),
        ("history", "task: give a task"),
        ("history?task=t&cursor=InQi", "cursor: is not"),
        ("jobs/%00", "job_id: "),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_query(project, query, start):
    assert problem(project.http.get(f"{project.path}/{query}"))["detail"].startswith(start)


@pytest.mark.parametrize(
    ("change", "start"),
    [
        ({"name": "a/b"}, "name: "),
        ({"name": "a\n"}, "name: "),
        ({"classes": ["x"]}, "classes: a project of the kind 'class' needs at least 2"),
        ({"classes": ["1", 1]}, "classes: lists '1' more than once"),
        ({"classes": list(range(501))}, "classes: has 501 items"),
        ({"confidence_scale": [5, 1]}, "confidence_scale: must be the lowest"),
        ({"target_confidence": 1.5}, "target_confidence: "),
    ],
)
def test_a_bad_project(http, change, start):
    reply = http.post("/v1/projects", json={"name": "new", "classes": ["x", "y"]} | change)
    assert problem(reply)["detail"].startswith(start)


def test_conflicts(project):
    again = project.http.post("/v1/projects", json={"name": project.name, "classes": ["x", "y"]})
    assert "exists already" in problem(again, 409)["detail"]
    too_many = project.send("classes", classes=list(range(limits.MAX_CLASSES)))
    assert "at most 500 classes" in problem(too_many, 409)["detail"]


@pytest.mark.parametrize("path", ["/v1/projects/%00/labels", "/v1/projects/none", "/v1/other"])
def test_an_unknown_path(http, path):
    assert problem(http.get(path), 404)["title"] == "Not Found"


_FIELDS = "annotations gold tasks task annotator label text confidence second_choice annotated_at "
_FIELDS += "retracted_at seconds classes kind options seed scopes name"
_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(_FIELDS.split()), inner, max_size=2)
    ),
    max_leaves=4,
)
_REQUESTS = [
    ("annotations", "annotations", GOOD),
    ("annotations/retract", "annotations", {"task": "t", "annotator": "a"}),
    ("gold", "gold", {"task": "t", "label": "x"}),
    ("tasks", "tasks", {"task": "t", "text": ""}),
    ("classes", None, {"classes": ["x"]}),
    ("keys", None, {"scopes": ["read"]}),
    ("models/rollback", None, {"kind": "auto"}),
]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    request_=st.sampled_from(_REQUESTS),
    other_field=st.sampled_from(_FIELDS.split()),
    value=_values,
    data=st.data(),
)
def test_no_value_causes_a_server_error(project, request_, other_field, value, data):
    route, wrapper, good = request_
    item = good | {data.draw(st.sampled_from([*good, other_field])): value}
    reply = send(project, route, json.dumps({wrapper: [item]} if wrapper else item))
    assert reply.status_code in (200, 201, 409, 422)
