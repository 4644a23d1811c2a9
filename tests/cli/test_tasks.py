import io
import json
from pathlib import Path

import pytest

from harness.project import ProjectClient
from tests.support.crowds import rows

TABLE = 'id;Text;priority;batch;size\n007;"a; b";2,0;01;3\n猫;;;02;\n'


@pytest.fixture
def deployment(embedded):
    """The commands only call routes, which have their own tests on Postgres."""
    return embedded


@pytest.fixture
def would_set(command):
    def run(table, *options):
        Path("tasks.csv").write_text(table, "utf-8")
        result = command("tasks", "set", "any", "tasks.csv", "--dry-run", *options)
        return result if isinstance(result, str) else list(map(json.loads, result.out.splitlines()))

    return run


def test_set_stores_a_table_and_an_empty_cell_changes_nothing(remote_command, project):
    project.post("tasks", tasks=[{"task": "猫", "text": "kept", "priority": 1}])
    Path("tasks.csv").write_text(TABLE, "utf-8")
    arguments = ("tasks", "set", project.name, "tasks.csv", "--metadata", "batch")
    notes = remote_command(*arguments).err
    assert "left out 'size'" in notes
    assert "tasks: 2 changed, 0 unchanged" in notes
    assert [
        (one["task"], one["text"], one["priority"], one["metadata"])
        for one in project.all_pages("tasks")
    ] == [("007", "a; b", 2, {"batch": "01"}), ("猫", "kept", 1, {"batch": "02"})]
    assert "tasks: 0 changed, 2 unchanged" in remote_command(*arguments).err


def test_set_adds_plain_columns_to_a_json_object(would_set):
    record = '{"task": 5, "metadata": {"share": 0.5, "tags": ["a"]}, "batch": 7}\n'
    assert would_set(record, "--metadata", "batch") == [
        {"task": "5", "metadata": {"share": 0.5, "tags": ["a"], "batch": "7"}}
    ]


def test_set_finds_the_header_by_its_names_and_not_by_a_columns_number(would_set):
    assert would_set("Tasks\n,text\n0,a\n1,b\n", "--task-field", 1) == [
        {"task": "0", "text": "a"},
        {"task": "1", "text": "b"},
    ]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("name,text\nt,a\n", [], "line 1: no column named 'task' (--task-field"),
        ("task,batch\nt,a\n", [], "line 1: no column is named text, priority or metadata"),
        ("task,text\nt,a\n", ["--metadata", "batch"], "line 1: no column named 'batch'"),
        ("task,text\nt,a\n,b\n", [], "line 3: the task is empty"),
        ("task,priority\nt,high\n", [], "line 2: the priority 'high' is not a whole number"),
        ("task,priority\nt,-1\n", [], "line 2: the priority '-1' is not a whole number"),
        ("task,metadata\nt,[1]\n", [], "line 2: the metadata, '[1]', is not a JSON object"),
        (f"task,a\nt,{'x' * 100_000}\n", ["--metadata", "a"], "line 2: the metadata has 100,008"),
    ],
    ids=lambda one: str(one)[:20],
)
def test_set_names_what_is_wrong_with_a_table(would_set, table, options, message):
    assert message in would_set(table, *options)


def test_delete_asks_first(remote_command, project, monkeypatch):
    project.post("annotations", annotations=rows("t:a=x u:a=y"))
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert remote_command("tasks", "delete", project.name, "t") == 1
    assert len(project.all_pages("tasks")) == 2
    notes = remote_command("tasks", "delete", project.name, "t", "t", "absent", "--yes").err
    assert "deleted 1 task; 1 did not exist" in notes
    assert [one["task"] for one in project.all_pages("tasks")] == ["u"]


def test_delete_takes_tasks_out_of_releases_only_if_told_to(remote_command, project):
    project.post("annotations", annotations=rows("t:a=x u:a=y"))
    project.post("releases", name="v1")
    remote_command("tasks", "delete", project.name, "t", "--yes")
    remote_command("tasks", "delete", project.name, "u", "--yes", "--from-releases")
    lines = project.http.get(f"{project.path}/releases/v1/labels?format=jsonl").text.splitlines()
    assert [json.loads(line)["task"] for line in lines] == ["t"]


def test_doubts_are_listed_and_reopened(remote_command, http):
    project = ProjectClient.create(http, "xy", keep_done=True, target_confidence=0.7)
    project.post("annotations", annotations=rows(" ".join(f"{t}:a=x,b=x,c=x,d=x" for t in "tuvw")))
    assert project.settled()["statuses"]["done"] == 4
    project.post("annotations", annotations=rows("t:a=y,b=y,c=y,d=y u:a=y,b=y v:a=y,b=y"))
    project.settled()

    listed = remote_command("tasks", "doubts", project.name, "--limit", 1)
    task, kept, _, now, _ = listed.out.splitlines()[-1].split()
    assert (task, kept, now) == ("t", "x", "y")
    assert "the worst 1 of 3" in listed.err
    doubts = json.loads(remote_command("tasks", "doubts", project.name, "--json").out)
    assert {one["task"] for one in doubts} == {"t", "u", "v"}

    assert "reopened 1 task\n" in remote_command("tasks", "reopen", project.name, "t").err
    assert project.label("t")["label"] == "y"
    assert "reopened 2 tasks" in remote_command("tasks", "reopen", project.name, "--doubted").err
    assert [project.label(task)["status"] == "done" for task in "uvw"] == [False, False, True]


def test_reopen_says_what_it_needs(remote_command, project):
    assert "either name the tasks" in remote_command("tasks", "reopen", project.name)
    assert "keep_done" in remote_command("tasks", "reopen", project.name, "--doubted")


def test_breakdown_counts_the_statuses_for_each_value(remote_command, project):
    project.post("annotations", annotations=rows("t:a=x u:a=x v:a=x"))
    project.post("gold", gold=[{"task": "t", "label": "x"}])
    project.post("tasks", tasks=[{"task": task, "metadata": {"batch": "b1"}} for task in "tu"])
    project.settled()
    lines = remote_command("tasks", "breakdown", project.name, "batch").out.splitlines()
    assert lines[0].split() == ["batch", "tasks", "done", "needs_annotations", "needs_expert"]
    assert lines[1].split() == ["b1", "2", "1", "1", "0"]
    groups = json.loads(remote_command("tasks", "breakdown", project.name, "batch", "--json").out)
    assert [(one["value"], one["tasks"]) for one in groups] == [("b1", 2), (None, 1)]
    notes = remote_command("tasks", "breakdown", project.name, "bacth").err
    assert "no task's metadata has the key 'bacth'" in notes


def test_export_takes_a_status(remote_command, project):
    project.post("annotations", annotations=rows("t:a=x u:a=x"))
    project.post("gold", gold=[{"task": "t", "label": "x"}])
    written = remote_command("export", project.name, "tasks", "--status", "done").out
    assert [json.loads(line)["task"] for line in written.splitlines()] == ["t"]
    refusal = remote_command("export", project.name, "annotators", "--status", "done")
    assert "--status has no bearing on annotators" in refusal
