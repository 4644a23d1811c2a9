import json
from pathlib import Path

import pytest

ROWS = [
    f"{n},{system},ana,{'xy'[n % every > 0]}"
    for n in range(30)
    for system, every in (("old", 2), ("new", 3))
]


@pytest.fixture
def answers(command):
    Path("answers.csv").write_text("\n".join(["prompt_id,system,annotator,label", *ROWS]))
    return lambda *options: command("summary", "answers.csv", *options)


def shares(output):
    return {one["value"]: one["shares"]["x"]["estimate"] for one in json.loads(output)["groups"]}


def test_the_group_may_be_part_of_the_tasks_id(answers):
    output = answers("--task-field=prompt_id,system", "--by=system", "--json").out
    assert shares(output) == pytest.approx({"new": 1 / 3, "old": 1 / 2})
    assert json.loads(output)["differences"][0]["paired"]


def test_groups_may_come_from_a_table_of_tasks(answers):
    Path("tasks.csv").write_text("task,batch\n0:old,=1+1\n1:old,=1+1\n")
    options = ("--task-field=prompt_id,system", "--tasks=tasks.csv", "--by=batch", "--json")
    assert shares(answers(*options).out) == pytest.approx({"=1+1": 1 / 2, None: 24 / 58})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--task-field=prompt_id,system", "--by=model"], "no column named 'model'"),
        (["--task-field=prompt_id", "--keep-latest", "--by=system"], "more than one system"),
        (["--settle"], "--settle needs --project"),
        (["--project=p"], "either a FILE or --project"),
    ],
)
def test_bad_input_names_its_cause(answers, options, cause):
    assert cause in answers(*options)
