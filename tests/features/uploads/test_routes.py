"""Reading an uploaded file, and storing it with the requests that the reply lists."""

import base64
import gzip
import secrets
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest

from harness.project import ProjectClient
from labelfuse.features.uploads import service
from labelfuse.features.uploads.order import Order
from labelfuse.features.uploads.reading import read_upload
from labelfuse.limits import MAX_UPLOAD_BYTES, MAX_UPLOAD_UNPACKED_BYTES
from tests.support.tiers import is_slow

VOTES = """task,annotator,label,confidence,text,annotated_at
t1,ann,Cat,0.9,a purr,2026-03-01T10:00:00Z
t1,bob,dog,0.6,a purr,2026-03-01T11:00:00Z
t2,ann,dog,,a bark,2026-03-02T10:00:00Z
t2,bob,,,a bark,
"""
RUBRIC = "task,annotator,question,label\n" + "".join(
    f"t{task},{who},correct,{'yes' if task else 'no'}\nt{task},{who},helpful,{task + 2}\n"
    for task in range(3)
    for who in "ab"
)


def file(content, name="votes.csv"):
    raw = content.encode() if isinstance(content, str) else content
    return {"name": name, "content": base64.b64encode(raw).decode()}


@pytest.fixture
def deployment(request):
    """Reading a file does not touch the database, so one kind of that is enough."""
    return request.getfixturevalue("embedded" if is_slow(request.node) else "in_process")


@pytest.fixture
def read(tmp_path_factory, monkeypatch):
    """Does the work of the service's child process, without the second that it takes to start."""

    def read(content, project=None, **request):
        monkeypatch.chdir(tmp_path_factory.mktemp("upload"))
        view = project and project.http.get(project.path).json()
        targets = list(view.get("questions", {"": view}).values()) if view else []
        targets = [one | {"created_at": 0} for one in targets]
        order = Order(request={"file": file(content)} | request, targets=targets)
        return orjson.loads(read_upload(order).model_dump_json())

    return read


def store(http, reply, project=None):
    assert reply["refusal"] is None
    if project is None:
        project = ProjectClient(http, f"p{secrets.token_hex(6)}")
        body = {"name": project.name, "auto_retrain": False, **reply["settings"]}
        http.post("/v1/projects", json=body).raise_for_status()
    elif reply["settings"]:
        http.patch(project.path, json=reply["settings"]).raise_for_status()
    for post in reply["posts"]:
        query = {"question": post["question"]} if post["question"] else {}
        sent = http.post(f"{project.path}/{post['route']}", params=query, json=post["body"])
        assert sent.is_success, sent.text
    return project


@pytest.mark.slow
def test_it_stores_nothing_and_its_posts_give_what_an_import_gives(http, remote_command, tmp_path):
    gold = "task,label,picked\nt2,dog,random\n"
    before = http.get("/v1/projects").json()
    body = {"file": file(VOTES, "../../votes.csv"), "gold": file(gold, "gold.csv")}
    reply = http.post("/v1/uploads", json=body).json()
    assert http.get("/v1/projects").json() == before
    assert reply["questions"][0]["account"][0].startswith("_.._votes.csv is ")
    assert "read 4 rows: 3 used, 0 replaced, 1 dropped" in reply["questions"][0]["account"]
    uploaded = store(http, reply)

    (tmp_path / "votes.csv").write_text(VOTES)
    (tmp_path / "gold.csv").write_text(gold)
    imported = ProjectClient(http, f"{uploaded.name}-imported")
    remote_command("import", imported.name, "votes.csv", "--gold", "gold.csv")
    assert uploaded.all_pages("tasks") == imported.all_pages("tasks")
    assert len(uploaded.all_pages("tasks")) == 2


def test_a_file_that_is_not_understood_gives_its_columns_and_can_be_corrected(http, read):
    content = "photo,who,verdict,mood\np1,ann,cat,ok\np1,bob,dog,ok\n"
    reply = read(content, options={"input_format": "long"})
    assert reply["columns"] == ["photo", "who", "verdict", "mood"]
    assert reply["rows"][0] == ["p1", "ann", "cat", "ok"]
    assert "--task-field" in reply["refusal"]
    assert reply["posts"] == []
    named = {"task_field": "photo", "annotator_field": "who", "label_field": "verdict"}
    assert store(http, read(content, options=named)).label("p1")["annotations"] == 2


def test_a_project_keeps_its_spellings_and_gains_the_classes_that_it_lacks(http, read):
    project = ProjectClient.create(http, ["CAT", "fish"])
    reply = read(VOTES, project, options={"machines": ["bob"]})
    assert reply["questions"][0]["new_classes"] == ["dog"]
    store(http, reply, project)
    answers = project.get("tasks", task="t1")["tasks"][0]["annotations"]
    assert [one["label"] for one in answers] == ["CAT", "dog"]
    assert http.get(project.path).json()["machines"] == ["bob"]


def test_each_question_is_read_in_its_own_kind(http, read):
    project = store(http, read(RUBRIC, kinds={"helpful": {"kind": "rating", "scale": [1, 5]}}))
    more = RUBRIC.replace("correct", "safe").replace(",a,", ",c,")
    store(http, read(more, project), project)
    asked = http.get(project.path).json()["questions"]
    kinds = {name: one["kind"] for name, one in asked.items()}
    assert kinds == {"correct": "class", "helpful": "rating", "safe": "class"}
    assert project.label("t1")["questions"]["helpful"]["annotations"] == 3
    assert "choose the one that it answers" in read(VOTES, project)["refusal"]
    assert "choose one with --question" in read(RUBRIC, ProjectClient.create(http))["refusal"]


def test_a_file_of_tasks_gives_their_texts(http, read, project):
    other = store(http, read(VOTES))
    store(http, read(http.get(f"{other.path}/export/tasks").content, project), project)
    assert [one["text"] for one in project.all_pages("tasks")] == ["a purr", "a bark"]
    plain, options = "id,image\nt1,a.png\n", {"only_tasks": True, "metadata": ["image"]}
    store(http, read(plain, project, options=options), project)
    assert project.all_pages("tasks")[0]["metadata"] == {"image": "a.png"}
    assert "holds no annotations" in read(plain, options=options)["refusal"]


def test_many_or_long_items_are_split_into_requests_that_fit(http, read):
    rows = (f"t{at},a,{'xy'[at % 2]},{'w' * 90_000 * (at < 4)}\n" for at in range(2_500))
    reply = read("task,annotator,label,text\n" + "".join(rows))
    assert [one["route"] for one in reply["posts"]] == ["annotations"] * 2 + ["tasks"] * 2
    assert len(store(http, reply).all_pages("labels")) == 2_500


def test_what_cannot_make_a_project_says_why(read):
    assert "needs at least 2 classes" in read("task,annotator,label\nt,a,x\n")["refusal"]
    assert "the file is empty" in read("")["refusal"]
    assert "not base64" in read("", file={"name": "a", "content": "é"})["refusal"]
    packed = gzip.compress(bytes(MAX_UPLOAD_UNPACKED_BYTES + 1), 1)
    assert "unpacks to more than 100 MiB" in read(packed)["refusal"]


def test_a_large_file_and_a_path_are_refused_before_anything_is_read(project, monkeypatch):
    monkeypatch.delattr(service, "subprocess")
    large = project.send("uploads", file=file(bytes(MAX_UPLOAD_BYTES + 1)))
    assert large.status_code == 422
    assert "at most 10 MiB" in large.json()["detail"]
    with_path = project.send("uploads", file=file(VOTES), options={"more_files": ["a.csv"]})
    assert with_path.json()["errors"][0]["field"] == "more_files"


def test_slow_files_hold_up_nothing_and_are_given_up(project, monkeypatch):
    started, may_end = threading.Barrier(service.AT_ONCE + 1), threading.Event()

    def never_ends(command, *, timeout, **_):
        started.wait(60)
        may_end.wait(60)
        raise subprocess.TimeoutExpired(command, timeout)

    def send(_=None):
        return project.send("uploads", file=file(VOTES))

    monkeypatch.setattr(service.subprocess, "run", never_ends)
    with ThreadPoolExecutor() as threads:
        slow = threads.map(send, range(service.AT_ONCE))
        started.wait(60)
        one_more, progress = send(), project.get("progress")
        may_end.set()
    assert (one_more.status_code, progress["tasks"]) == (429, 0)
    assert all("takes over 120 seconds" in one.json()["detail"] for one in slow)


def test_columns_for_the_metadata_keep_its_other_keys(http, read):
    project = ProjectClient.create(http)
    project.post("tasks", tasks=[{"task": "t", "metadata": {"image": "t.png", "width": "1"}}])
    options = {"only_tasks": True, "metadata": ["width"]}
    store(http, read("task,width\nt,640\n", project, options=options), project)
    (task,) = project.get("tasks", task="t")["tasks"]
    assert task["metadata"] == {"image": "t.png", "width": "640"}


def test_a_form_names_its_column_of_free_text_and_can_read_it_as_transcripts(read):
    rows = [f"t{n // 3},a{n % 3},{'and so on ' * n}{n},{'yn'[n % 2]}" for n in range(30)]
    form = "\n".join(["task,annotator,words,clear", *rows])
    (left_out,) = read(form, options={"all_questions": True})["notes"]
    assert "left out 'words'" in left_out
    both = read(form, options={"label_field": "words,clear"})["questions"]
    assert {one["question"]: one["kind"] for one in both} == {
        "words": "transcript",
        "clear": "class",
    }
