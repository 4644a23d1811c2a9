"""Files run the same engine as the service, for every kind."""

import csv
import json
from pathlib import Path

import pytest

from harness.kinds import SETTINGS, crowd


@pytest.fixture
def people(kind):
    return crowd(kind, tasks=150)


@pytest.fixture
def arguments(kind, people, tmp_path):
    for name, rows in (("said", people.annotations), ("gold", people.gold(60))):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return [tmp_path / "said.jsonl", "--gold", tmp_path / "gold.jsonl", "--kind", kind, "--json"]


@pytest.mark.slow
@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
def test_a_files_report_and_evaluation_are_those_of_the_service(
    kind, create, people, arguments, command
):
    project = create(kind)
    project.post_all("annotations", people.annotations)
    project.post_all("gold", people.gold(60))
    project.train("auto")
    made = json.loads(command("report", *arguments).out)
    assert made["project"]["alpha"] == pytest.approx(project.get("report")["alpha"])
    for ours, theirs in zip(
        made["annotators"], project.get("report/annotators")["reports"], strict=True
    ):
        assert ours["gold_accuracy"] == theirs["gold_accuracy"]
        assert ours["agreement"] == pytest.approx(theirs["agreement"])
    evaluations = (
        json.loads(command("evaluate", *arguments).out),
        project.train("evaluate")["result"]["evaluation"],
    )
    ours, theirs = ({it["method"]: it["accuracy"] for it in one["methods"]} for one in evaluations)
    assert ours[people.baseline] == pytest.approx(theirs[people.baseline])
    assert ours["auto"] == pytest.approx(theirs["auto"], abs=0.1)


@pytest.mark.thorough
def test_a_higher_target_buys_more_answers(arguments, command):
    outcomes = json.loads(command("simulate", *arguments).out)["by_target"]
    bought = [one["share_bought"] for one in outcomes]
    assert bought == sorted(bought)
    assert bought[0] < bought[-1] <= 1


def labels_file(kind, source, arguments, create, people, command):
    """Give the file's name, the options that go with it, and each task's label."""
    if source == "aggregate":
        pairs = ["--pairs"] * (kind == "comparison")
        command("aggregate", *arguments[:-1], *pairs, "-o", "labels.csv")
        with Path("labels.csv").open(newline="") as file:
            cells = {row["task"]: list(row.values())[1] for row in csv.DictReader(file)}
        read = str if kind == "comparison" else json.loads
        return "labels.csv", arguments[1:3], {task: read(one) for task, one in cells.items()}
    project = create(kind)
    project.post_all("annotations", people.annotations)
    project.post_all("gold", people.gold(60))
    exported = project.http.get(f"{project.path}/export/labels", params={"format": source})
    Path(name := f"labels.{source}").write_bytes(exported.content)
    return name, [], {one["task"]: one["label"] for one in project.all_pages("labels")}


@pytest.mark.thorough
@pytest.mark.parametrize("source", ["aggregate", "csv", "jsonl", "parquet"])
@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
def test_a_files_spot_check_of_every_task_finds_the_true_accuracy(
    kind, source, arguments, create, people, command
):
    name, gold, labels = labels_file(kind, source, arguments, create, people, command)
    command("spot-check", "draw", name, *gold, "-o", "sheet.csv")
    with Path("sheet.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(labels) - 60
    for row in rows:
        truth = people.truth[row["task"]]
        row["label"] = (", ".join(truth).title() or "none") if kind == "tags" else truth
        assert kind != "comparison" or row["left"] < row["right"]
    with Path("sheet.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    scoring = ["spot-check", "score", name, "sheet.csv", *gold, "--json"]
    if kind == "rating":
        assert "give --tolerance" in command(*scoring)
        scoring += ["--tolerance", 0.5]
    found = json.loads(command(*scoring).out)
    right = sum(people.is_right(*one) for one in labels.items()) / len(labels)
    assert list(found["accuracy"].values()) == pytest.approx([right] * 3)
    measures = {"rating": {"mae", "rmse", "bias"}, "tags": {"micro_f1"}, "comparison": set()}
    assert found["measures"].keys() == measures[kind]
    assert list(found["classes"]) == SETTINGS[kind]["classes"]
