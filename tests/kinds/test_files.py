"""Files run the same engine as the service, for every kind."""

import json

import pytest

from harness.kinds import crowd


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
