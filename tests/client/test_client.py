import asyncio
import inspect
import io
import secrets
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas
import pytest

from harness.servers import free_port, wait_until
from labelfuse import ApiError, AsyncClient, Client, JobFailed, Unreachable
from labelfuse.client import steps
from scripts import generate_replies
from tests.support.crowds import rows


class Blocking:
    """The async client, behind the plain one's manners."""

    def __init__(self, *arguments, **options):
        self._client, self._runner = AsyncClient(*arguments, **options), asyncio.Runner()

    def close(self):
        with self._runner:
            self._runner.run(self._client.close())

    def __getattr__(self, name):
        async def call(*arguments, **options):
            outcome = getattr(self._client, name)(*arguments, **options)
            return [one async for one in outcome] if inspect.isasyncgen(outcome) else await outcome

        return lambda *arguments, **options: self._runner.run(call(*arguments, **options))


@pytest.fixture(params=[Client, Blocking], ids=["sync", "async"])
def make(request):
    with ExitStack() as stack:
        yield lambda *given, **options: stack.enter_context(
            closing(request.param(*given, **options))
        )


@pytest.fixture
def client(make, embedded):
    return make(embedded.urls[0], embedded.admin_key, batch_size=3)


@pytest.fixture
def name(client):
    return client.create_project(secrets.token_hex(6), "xyz", auto_retrain=False)["name"]


def deliver(client, name, folder, own_url):
    assert client.set_tasks(name, [{"task": "t", "metadata": {"k": 1}}])["changed"] == 1
    assert client.breakdown(name, "other")[0]["value"] is None
    assert client.change_project(name, keep_done=True)["keep_done"]
    assert (client.doubts(name), client.reopen(name, ["t"])["unchanged"]) == ([], 1)
    assert client.create_release(name, "r1") == client.release(name, "r1")
    assert client.plan_spot_check(name, 0.1, release="r1")["size"] == 2
    check = client.draw_spot_check(name, 1, release="r1")
    (asked,) = client.unanswered_tasks(name, check["id"])
    client.set_gold(name, {asked["task"]: "z"})
    assert client.spot_check(name, check["id"], by="k")["groups"][0]["answered"] == 1
    client.download_quality_report(name, "r1", folder / "report.html")
    assert "An expert answered 1 task" in (folder / "report.html").read_text()
    client.create_release(name, "r2", status="done")
    assert client.compare_releases(name, "r2", "r1")["counts"]["relabelled"] == 1
    client.download_release(name, "r2", folder / "labels.csv")
    assert (folder / "labels.csv").read_text().startswith("task,label,")
    assert client.undo_gold(name, next(iter(client.gold_history(name)))["id"])["new"] is None
    client.delete_spot_check(name, check["id"])
    client.delete_release(name, "r1")
    assert (client.spot_checks(name), len(client.releases(name))) == ([], 1)
    assert client.delete_tasks(name, ["t"], from_releases=True)["changed"] == 1
    assert "v" in client.merge_classes(name, ["w"], "v")["classes"]
    assert client.webhooks(name) == []
    assert client.connections(name) == []
    for refused in (
        lambda: client.connect("label-studio", own_url, 1, "token"),
        lambda: client.connect_project(name, "label-studio", own_url, 1, "token"),
        lambda: client.sync_connection(name),
        lambda: client.connection_event(name, {}),
        lambda: client.disconnect(name),
        lambda: client.create_webhook(name, own_url),
        lambda: client.retry_webhook(name, "1"),
        lambda: client.rotate_webhook_secret(name, "1"),
        lambda: client.delete_webhook(name, "1"),
    ):
        with pytest.raises(ApiError, match=r"LABELFUSE_WEBHOOK_HOSTS|no webhook|no platform"):
            refused()


def test_every_route(client, name, embedded, monkeypatch, tmp_path):
    called, arguments = set(), steps.Request.arguments
    monkeypatch.setattr(
        steps.Request, "arguments", lambda one: called.add((one.verb, one.path)) or arguments(one)
    )
    other = client.create_project(secrets.token_hex(6), [0, 1])["name"]
    assert other in [one["name"] for one in client.projects()]
    assert client.change_project(name, target_confidence=0.8)["target_confidence"] == 0.8
    assert client.add_classes(name, ["w"])["classes"] == client.project(name)["classes"]
    pairs = client.create_project(secrets.token_hex(6), kind="comparison")["name"]
    client.annotate(pairs, [{"task": "t", "annotator": "a", "left": 1, "right": 2, "label": 2}])
    assert [one["item"] for one in client.ranking(pairs)["ranking"]] == ["2", "1"]
    assert client.summary(pairs)["groups"][0]["win_rates"]["2"]["estimate"] == 1
    assert "3" in client.next_pairs(pairs, 1, new_items=[3])[0].values()
    client.export(pairs, "pairs", tmp_path / "pairs.jsonl")
    client.export(pairs, "ranking", tmp_path / "ranking.csv")
    client.create_release(pairs, "r1")
    client.download_release(pairs, "r1", tmp_path / "released.csv", content="ranking")
    assert (tmp_path / "released.csv").read_text() == (tmp_path / "ranking.csv").read_text()
    assert '"chosen":"2"' in (tmp_path / "pairs.jsonl").read_text()

    done = []
    stored = client.annotate(name, iter(rows("t:a=x,b=x,c=y u:a=y v:a=z")), progress=done.append)
    assert (stored, done) == ({"created": 5, "updated": 0, "unchanged": 0}, [3, 5])
    assert client.retract(name, [{"task": "v", "annotator": "a"}])["retracted"] == 1
    assert client.set_gold(name, {"u": "x", "v": "x"})["changed"] == 2
    assert client.retract_gold(name, ["v"])["changed"] == 1
    assert client.set_texts(name, {"t": "words"})["changed"] == 1
    numbered = {"id": 1, "task": "w", "annotator": "a", "label": "w"}
    assert client.label_studio_annotations(name, [numbered])["created"] == 1
    event = {"action": "TASKS_DELETED", "tasks": [{"id": "w"}]}
    assert client.label_studio_event(name, event)["retracted"] == 1

    assert client.label(name, "u")["method"] == "gold"
    assert [one["label"] for one in client.labels(name, ["u", "t"], method="majority")] == [
        "y",
        "x",
    ]
    assert [one["task"] for one in client.all_labels(name, page_size=2)] == ["t", "u", "v"]
    assert len(client.explain(name, "t")["annotations"]) == 3
    assert client.tasks(name, ["t"]) == list(client.all_tasks(name, page_size=1))[:1]
    assert [one["action"] for one in client.history(name, task="v")] == ["created", "retracted"]
    for content in (
        "labels",
        "soft-labels",
        "annotations",
        "history",
        "annotators",
        "gold",
        "tasks",
    ):
        client.export(name, content, tmp_path / "out.csv")
        assert (tmp_path / "out.csv").read_text().startswith(("task,", "annotator,"))

    first = client.train(name)["result"]["models"][0]["version"]
    second = client.wait_for_job(name, client.start_job(name, "auto", seed=1)["id"])
    assert client.jobs(name)[0] == client.job(name, second["id"])
    assert client.roll_back(name)["version"] == first
    assert client.promote(name, client.models(name)[0]["version"])["live"]
    assert len(list(client.annotators(name))) == 3
    for refused in (
        lambda: client.cancel_job(name, second["id"]),
        lambda: client.predict(name, ["words"]),
        lambda: client.download_model(name, first, io.BytesIO()),
    ):
        with pytest.raises(ApiError) as error:
            refused()
        assert error.value.status == 409
    assert client.progress(name)["saved_against"] == 5
    assert (
        client.changes(name, client.changes(name, limit=1)["next_cursor"])["changes"][0]["number"]
        == 2
    )
    client.change_project(name, target_confidence=1)
    assert client.report(name)["annotators"] == len(list(client.annotator_reports(name))) == 3
    wait_until(lambda: client.progress(name)["caught_up"])
    assert [one["task"] for one in client.disputes(name)] == ["t"]
    assert [one["task"] for one in client.all_labels(name, status="done")] == ["u"]
    assert client.gold_suggestions(name, 1) == client.awaiting_gold(name)
    assert client.awaiting_gold(name)[0]["task"] == "t"
    assert [one["task"] for one in client.review(name, 1, expert="ana")] == ["t"]
    assert client.cannot_tell(name, ["t"]) == {"changed": 1, "unchanged": 0}
    assert client.next_tasks(name, "d", 5, skip=["v", "u"])[0]["text"] == "words"
    assert client.exclude(name, "c", reason="why") == client.include(name, "c") == {"tasks": 1}
    assert client.erase(name, "c")["tasks"] == 1
    assert next(iter(client.audit_log(name)))["action"] == "annotator.erase"
    pool = client.change_project(pairs, pool=f"{name}0")["pool"]
    assert pool in [one["name"] for one in client.pools()]
    assert client.pool(pool)["projects"] == [pairs]
    assert client.pool_report(pool, "a")["tasks"] == 1
    assert client.exclude_from_pool(pool, "a") == client.include_in_pool(pool, "a")
    assert client.erase_from_pool(pool, "a")["tasks"] == 1
    for target in (name, None):
        assert client.read_upload(target, "a.csv", b"item,rater\n")["columns"] == ["item", "rater"]
    client.delete_project(other)
    assert next(iter(client.audit_log()))["project"] == other
    key = client.create_key(name, ["read"])
    assert client.revoke_key(name, key["id"]) == client.keys(name)[0]
    assert (client.health()["status"], client.readiness()["status"]) == ("alive", "ready")
    assert "labelfuse_requests" in client.metrics()

    deliver(client, name, tmp_path, embedded.urls[0])

    def shape(verb, path):
        parts = path.split("/")
        return verb.upper(), [one for one in parts if one.replace("-", "").isalpha() or one == "v1"]

    paths = embedded.client().get("/openapi.json").json()["paths"]
    reached = [shape(*one) for one in called]
    assert [
        (verb, path) for path in paths for verb in paths[path] if shape(verb, path) not in reached
    ] == []


@pytest.mark.thorough
def test_the_reply_types_are_up_to_date():
    written = generate_replies.FILE.read_text(encoding="utf-8")
    assert written == generate_replies.source(), "run scripts/generate_replies.py"


def test_a_data_frame_with_gaps(client, name):
    frame = pandas.DataFrame({"task": np.arange(2), "annotator": "a", "label": "x"})
    frame["confidence"] = [0.5, np.nan]
    frame["annotated_at"] = pandas.to_datetime(["2026-03-01", None])
    assert client.annotate(name, frame)["created"] == 2
    assert client.set_gold(name, pandas.Series({0: "y"}))["changed"] == 1


def test_a_fault_is_placed_among_all_the_items(client, name):
    with pytest.raises(ApiError, match=r"annotations\[4\].label.*first 3 items went") as error:
        client.annotate(name, rows("t:a=x,b=x,c=x,d=x,e=wrong"))
    assert (error.value.status, error.value.stored, error.value.errors[0]["index"]) == (422, 3, 4)


def test_long_texts_and_many_long_ids_are_split_to_fit(embedded):
    with Client(embedded.urls[0], embedded.admin_key) as client:
        name = client.create_project(secrets.token_hex(6), "xy")["name"]
        texts = {f"{n:é>200}": "é" * 90_000 for n in range(100)}
        assert client.set_texts(name, texts)["changed"] == 100
        assert [one["task"] for one in client.labels(name, texts)] == list(texts)


def test_a_failed_job_raises_its_cause(embedded):
    with Client(embedded.urls[0], embedded.admin_key) as client:
        name = client.create_project(secrets.token_hex(6), "xy")["name"]
        job = client.start_job(name, "auto")
        with pytest.raises(TimeoutError):
            client.wait_for_job(name, job["id"], timeout=0)
        with pytest.raises(JobFailed, match="no annotations"):
            client.wait_for_job(name, job["id"])


@contextmanager
def faltering(*outcomes):
    """A server that gives these statuses in turn. For None it hangs up."""
    left = list(outcomes)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            if status := left.pop(0):
                self.send_response(status)
                self.send_header("Retry-After", "0")
                self.end_headers()
                self.wfile.write(b'{"created": 1}' if status == 200 else b'{"detail": "busy"}')

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", left
        finally:
            server.shutdown()


@pytest.mark.thorough
def test_only_what_is_safe_is_retried(make, monkeypatch):
    monkeypatch.setattr(steps, "FIRST_DELAY_SECONDS", 0.001)
    with faltering(503, None, 429, 200) as (url, _):
        assert make(url, "key").annotate("p", rows("t:a=x")) == {"created": 1}
    with faltering(503, 503, 503, 200) as (url, _), pytest.raises(ApiError, match="busy"):
        make(url, "key", retries=2).annotate("p", rows("t:a=x"))
    with faltering(429, None, 200) as (url, left), pytest.raises(Unreachable):
        make(url, "key").start_job("p", "auto")
    assert left == [200]
    with pytest.raises(Unreachable, match="cannot reach the service"):
        make(f"http://127.0.0.1:{free_port()}", "key", retries=1).health()


def test_importing_it_loads_nothing_heavy():
    code = "import sys; from labelfuse import Client, aggregate; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "pydantic", "sqlalchemy", "fastapi", "pyarrow"} & {*loaded}
