import json

from tests.support import crowds


def test_a_live_project_is_evaluated_like_its_files(project, remote_command, tmp_path):
    annotations, gold = crowds.as_rows(crowds.mixed_crowd(n_tasks=150))
    project.post_all("annotations", annotations)
    project.post_all("gold", gold[:22])
    crowds.write_csv(tmp_path / "annotations", annotations)
    crowds.write_csv(tmp_path / "gold", gold[:22])
    files = [str(tmp_path / "annotations"), "--gold", str(tmp_path / "gold")]

    live = json.loads(remote_command("evaluate", "--project", project.name, "--json").out)
    assert live == json.loads(remote_command("evaluate", *files, "--json").out)
    assert (len(live["methods"]), list(live["skipped"])) == (6, ["superla"])
    assert project.get("models")["models"] == []

    report = remote_command("evaluate", *files, "--plot", str(tmp_path / "plot.svg")).out
    assert f"{live['methods'][0]['accuracy']:.1%}" in report.splitlines()[3]
    assert "Reliability of auto" in report
    assert "dawid_skene" in (tmp_path / "plot.svg").read_text()
    assert "at least 10 annotated tasks with gold" in remote_command("evaluate", files[0])
