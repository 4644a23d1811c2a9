import json

import pytest

from harness.project import ProjectClient
from labelfuse.engine.reports import service as reporting
from tests.support import crowds
from tests.support.crowds import rows


def test_the_services_report_is_the_files(project, remote_command, tmp_path):
    assert project.get("report")["why_no_alpha"] == "no task has two annotations"
    annotations, gold = crowds.as_rows(crowds.mixed_crowd(80))
    annotations = [one | {"seconds": 1 + n % 7} for n, one in enumerate(annotations)]
    crowds.write_csv(tmp_path / "in.csv", annotations)
    crowds.write_csv(tmp_path / "gold.csv", gold[:30])
    remote_command("import", project.name, "in.csv", "--gold", "gold.csv")
    project.train("auto")
    project.settled()
    live, filed = (
        json.loads(
            remote_command("report", *source, "--json").out,
            parse_float=lambda one: round(float(one), 6),
        )
        for source in (["--project", project.name], ["in.csv", "--gold", "gold.csv"])
    )
    assert live["project"] == filed["project"] | {
        "made_at": live["project"]["made_at"],
        "stale": False,
    }
    assert live["annotators"] == [
        one | {"excluded": False, "questions": None, "name": None} for one in filed["annotators"]
    ]


def test_a_large_projects_report_is_made_by_a_job(production):
    classes = list(map(str, range(500)))
    project = ProjectClient.create(production.client(), classes)
    count = reporting.MOST_ON_REQUEST // 50 + 10
    many = [{"task": n // 2, "annotator": n % 4, "label": n // 3 % 500} for n in range(count)]
    project.post("annotations", annotations=many)
    project.settled()
    assert "is being made" in project.http.get(f"{project.path}/report").json()["detail"]
    (job,) = project.get("jobs")["jobs"]
    assert project.finished(job["id"])["status"] == "succeeded"
    assert (project.get("report")["annotations"], project.get("report")["stale"]) == (count, False)
    project.post("annotations", annotations=rows("new:a=0"))
    assert project.get("report")["stale"]
    assert len(project.get("jobs")["jobs"]) == 1


@pytest.mark.parametrize(
    "route", ["report", "report/annotators", "progress", "disputes", "changes"]
)
def test_an_empty_project_has_answers(project, route):
    assert project.get(route)
