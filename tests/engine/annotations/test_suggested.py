"""The answer that an annotator was shown beforehand."""

import pytest

from harness import kinds
from harness.project import ProjectClient
from labelfuse.files.read import ReadOptions, read_file
from labelfuse.files.upload import Upload
from tests.support import crowds

SHOWN = {"class": "y", "rating": 2.0, "tags": [], "comparison": "tie"}


def answers(kind):
    given = crowds.rows("t:a=x,b=y") if kind == "class" else kinds.crowd(kind, 1, 2).annotations
    return [given[0] | {"task": "t", "suggested": SHOWN[kind]}, given[1] | {"task": "t"}]


@pytest.mark.parametrize("kind", SHOWN)
def test_it_is_stored_checked_and_exported(http, kind, tmp_path):
    project = ProjectClient.create(http, **kinds.SETTINGS.get(kind, {}))
    assert project.post("annotations", annotations=answers(kind))["created"] == 2
    assert project.post("annotations", annotations=answers(kind))["unchanged"] == 2
    stored = project.get("tasks", task="t")["tasks"][0]["annotations"]
    expected = {one["annotator"]: one.get("suggested") for one in answers(kind)}
    assert {one["annotator"]: one.get("suggested") for one in stored} == expected

    refused = project.send("annotations", annotations=[answers(kind)[0] | {"suggested": "?"}])
    assert (refused.status_code, "suggested" in refused.text) == (422, True)

    for form in ("csv", "jsonl"):
        reply = http.get(f"{project.path}/export/annotations", params={"format": form})
        (file := tmp_path / f"out.{form}").write_bytes(reply.content)
        upload = Upload(
            read_file(file, None, ReadOptions(), print), [], is_scaled=False, exact=False
        )
        assert {one["annotator"]: one.get("suggested") for one in upload.annotations()} == expected


def test_accepting_it_counts_for_less_than_agreeing_unprompted(http):
    project = ProjectClient.create(http)
    crowds.post(project, "shown:a=x,b=x,c=x", suggested="x")
    crowds.post(project, "defied:d=x,e=x,f=x", suggested="y")
    crowds.post(project, "blind:g=x,h=x,i=x")
    project.caught_up()
    shown, defied, blind = (
        project.label(one)["confidence"] for one in ("shown", "defied", "blind")
    )
    assert (shown < blind - 0.03, defied) == (True, pytest.approx(blind))
