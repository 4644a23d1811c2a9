import json

import numpy as np
import pytest

from harness import judges
from harness.kinds import SETTINGS
from harness.project import ProjectClient
from tests.features.quality_report.test_routes import MARKUP, Page

pytestmark = pytest.mark.thorough


def test_a_project_and_its_file_give_the_same_summary(http, remote_command):
    given = judges.ratings(np.random.default_rng(0), size=60, share=0.4)
    questions = {"good": {"kind": "rating", "scale": [1, 5]}, "safe": {"classes": ["no", "yes"]}}
    name = f"rubric{np.random.default_rng().integers(10**9)}"
    http.post("/v1/projects", json={"name": name, "questions": questions, "machines": ["llm:*"]})
    project = ProjectClient(http, name)
    rows = given.rows[["task", "annotator", "label"]].assign(question="good")
    project.post("annotations", annotations=rows.to_dict("records"))
    facts = given.rows.groupby("task")[["system", "prompt_id"]].first().to_dict("index")
    project.post("tasks", tasks=[{"task": n, "metadata": one} for n, one in facts.items()])
    given.rows.to_csv("ratings.csv", index=False)

    served = project.get("summary", question="good", by="system")
    printed = remote_command("summary", "ratings.csv", "--machines=llm:*", "--json", *given.options)
    assert json.loads(printed.out) | {"recheck_rate": served["recheck_rate"]} == served
    assert served["differences"][0]["paired"]
    for group in served["groups"]:
        assert group["mean"]["low"] < given.truth[group["value"], "mean"] < group["mean"]["high"]
    table = remote_command("summary", "--project", name, "--question=good", "--by=system").out
    assert f"A       mean  {served['groups'][0]['mean']['estimate']:.3f}" in table

    assert project.get("summary", question="safe", by="system")["groups"] == []
    assert http.get(f"{project.path}/summary").status_code == 422
    refused = http.get(f"{project.path}/summary", params={"question": "good", "by": "model"})
    assert refused.status_code == 409
    assert "their keys are 'prompt_id', 'system'" in refused.json()["detail"]


def test_next_tasks_hands_out_the_done_tasks_that_settle_a_comparison(http, remote_command):
    project = ProjectClient.create(
        http, **SETTINGS["comparison"], machines=["llm:*"], target_confidence=0.51, recheck_rate=0
    )
    truth = ["B" if n % 4 == 0 else "A" for n in range(200)]

    def answer(who, tasks):
        rows = [{"task": n, "annotator": who, "label": truth[int(n)]} for n in tasks]
        project.post("annotations", annotations=[one | {"left": "A", "right": "B"} for one in rows])

    answer("llm:judge", range(200))
    assert project.settled()["statuses"]["done"] == 200
    assert project.post("next-tasks", annotator="ana", count=100)["tasks"] == []
    before = project.get("summary")
    assert before["groups"][0]["win_rates"]["A"] == {"estimate": 0.75, "low": 0, "high": 1}

    for _ in range(2):  # asking again buys no more
        assert (
            "set recheck_rate"
            in remote_command("summary", "--project", project.name, "--settle").err
        )
    project.settled()
    offers = [project.post("next-tasks", annotator=who, count=100) for who in ("ana", "bo")]
    assert len(offers[0]["tasks"]) == pytest.approx(
        before["differences"][0]["answers_needed"], abs=1
    )
    assert offers[1]["tasks"] == []
    answer("ana", [one["task"] for one in offers[0]["tasks"]])
    assert project.post("next-tasks", annotator="bo", count=100)["tasks"] == []
    after = project.get("summary")
    assert (after["differences"][0]["settled"], after["recheck_rate"]) == (True, None)


def test_tags_have_shares_that_need_not_add_up(http):
    project = ProjectClient.create(http, **SETTINGS["tags"])
    labels = [["art"], ["art", "food"], ["art", "food"], []]
    rows = [{"task": n, "annotator": "ana", "label": one} for n, one in enumerate(labels)]
    project.post("annotations", annotations=rows)
    project.post("tasks", tasks=[{"task": "later", "text": "not answered yet"}])
    project.post("gold", gold=[{"task": 3, "label": ["art"], "picked": "random"}])
    found = project.get("summary")
    (group,) = found["groups"]
    assert [group["shares"][tag]["estimate"] for tag in ("art", "food")] == [1, 0.5]
    assert "no answers are left out: 1" in found["warnings"][-1]


def test_the_quality_report_has_it_with_names_as_text(in_process):
    project = ProjectClient.create(in_process.client(), **SETTINGS["rating"])
    rows = [{"task": n, "annotator": "ana", "label": 2 + n % 2} for n in range(40)]
    project.post("annotations", annotations=rows)
    systems = [{"task": n, "metadata": {"system": [MARKUP, "new"][n % 2]}} for n in range(40)]
    project.post("tasks", tasks=systems)
    project.post("releases", name="v1")
    page = Page(project, by="system")
    assert f"{MARKUP} less new mean rating -1.00" in page.text
    assert "img" not in page.tags
    assert "Summary" not in Page(project).text + Page(project, by="unknown").text
