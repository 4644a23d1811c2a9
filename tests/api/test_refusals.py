"""A refusal is cheap for the server, and reaches the client as a problem document."""

import json
import re
import socket
from http.client import HTTPResponse

import pytest

from harness.project import ProjectClient
from labelfuse import limits

GOOD = {"task": "t", "annotator": "a", "label": "x"}
UNKNOWN = {f"u{number}": "?" for number in range(100_000)}
MEBIBYTE = b"a" * 2**20


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("route", "body", "start"),
    [
        ("annotations", [GOOD | dict.fromkeys("abcdefghijklmno")] * 10_000, "annotations[0].a: "),
        ("annotations", [GOOD] * 5_000 + [{}] * 5_000, "annotations[5000].task: "),
        ("annotations", [GOOD | UNKNOWN], "annotations[0]: has 100003 fields"),
        ("annotations", [GOOD | {"probabilities": UNKNOWN}], "annotations[0].probabilities: has"),
        ("annotations", [GOOD | {"label": [None] * 400}] * 400, "annotations[0].label[0]: "),
        ("annotations", [GOOD | {"label": "bird"}] * 10_000, "annotations[0].label: 'bird'"),
        ("gold", [{}] * 10_000, "gold[0].task: "),
    ],
    ids=range(7),
)
def test_the_search_for_faults_stops_early(in_process, route, body, start):
    reply = ProjectClient.create(in_process.client()).send(route, **{route: body})
    detail = reply.json()["detail"]
    assert (reply.status_code, detail[: len(start)]) == (422, start)
    if found := re.search(r"(\d+) more\)$", detail):
        assert int(found[1]) < 4_000
        assert "at least" in detail


def test_a_few_faults_are_all_named_wherever_they_are(in_process):
    batch = [GOOD | {"task": "" if number % 400 == 7 else "t"} for number in range(1_000)]
    document = ProjectClient.create(in_process.client()).send("annotations", annotations=batch)
    assert [one["index"] for one in document.json()["errors"]] == [7, 407, 807]


def test_a_webhook_of_more_annotations_than_could_be_real(in_process):
    event = {"action": "ANNOTATIONS_CREATED", "annotation": [{}] * 100_001}
    reply = ProjectClient.create(in_process.client()).send("label-studio/webhook", **event)
    assert reply.json()["detail"].startswith("annotation: has 100001 items")


def exchange(deployment, *parts):
    """Send everything and only then read, as most clients do."""
    with socket.create_connection(("127.0.0.1", deployment.client().base_url.port), 60) as client:
        for part in parts:
            client.sendall(part)
        with HTTPResponse(client) as reply:
            reply.begin()
            assert reply.getheader("x-request-id")
            document = json.loads(reply.read())
            if reply.status != 200:
                assert reply.getheader("content-type") == "application/problem+json"
            return reply.status, document.get("detail", "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parts", "status", "cause"),
    [
        ([b"GET /healthz HTTP/1.1\r\nx: ", *[MEBIBYTE] * 20], 431, "headers"),
        ([b"GET /healthz HTTP/1.1\r\n", b"x: y\r\n" * 20_000, b"\r\n"], 431, "headers"),
        ([b"GET /", *[MEBIBYTE] * 20], 414, "URL"),
        ([b"GET /healthz?".ljust(4 + 2**16, b"a"), b" HTTP/1.1\r\n\r\n"], 414, "URL"),
        (
            [
                b"GET /healthz?".ljust(3 + 2**16, b"a"),
                b" HTTP/1.1\r\nx: ",
                b"a" * 60_000,
                b"\r\n\r\n",
            ],
            200,
            "",
        ),
        ([b"hello\r\n\r\n"], 400, "not valid HTTP"),
    ],
    ids=["endless header", "many headers", "endless URL", "long URL", "the most", "not HTTP"],
)
def test_the_head_of_a_request_is_limited(embedded, parts, status, cause):
    found, detail = exchange(embedded, *parts)
    assert (found, cause in detail) == (status, True)


def post_head(key, *headers):
    lines = ["POST /v1/projects HTTP/1.1", f"Authorization: Bearer {key}", *headers]
    return "\r\n".join([*lines, "Content-Type: application/json", "\r\n"]).encode()


@pytest.mark.slow
def test_so_are_the_headers_that_follow_a_chunked_body(embedded):
    head = post_head(embedded.admin_key, "Transfer-Encoding: chunked")
    assert exchange(embedded, head, b"2\r\n{}\r\n0\r\nx: ", *[MEBIBYTE] * 20)[0] == 431


@pytest.mark.slow
@pytest.mark.parametrize(("is_known", "status"), [(True, 413), (False, 401)])
def test_a_refusal_outlasts_the_body_on_a_connection_that_closes(embedded, is_known, status):
    size = 2 * limits.MAX_BODY_BYTES
    key = embedded.admin_key if is_known else "wrong"
    head = post_head(key, f"Content-Length: {size}", "Connection: close")
    assert exchange(embedded, head, *[MEBIBYTE] * (size // len(MEBIBYTE)))[0] == status
