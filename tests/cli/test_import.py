import secrets

import pytest

from harness.project import ProjectClient
from labelfuse.client import base
from tests.support import exports

FILE = """task,annotator,label,confidence,second_choice,annotated_at,seconds,text
t1,a,x,4,y,2026-03-02T00:00:00Z,2.5,words
t1,a,y,5,,2026-03-01T00:00:00Z,,words
t1,b,Y,,,,,words
t2,b,,,,,,more words
"""


@pytest.fixture
def run_import(remote_command, tmp_path):
    def run(name, content, *options):
        (tmp_path / "in").write_bytes(exports.as_bytes(content))
        return remote_command("import", name, "in", *options)

    return run


def test_an_import_creates_its_project_and_can_be_repeated(run_import, http, tmp_path):
    project = ProjectClient(http, secrets.token_hex(6))
    (tmp_path / "gold.csv").write_text("task,label\nt1,x\n")
    arguments = (project.name, FILE, "--confidence-scale", 1, 5, "--gold", "gold.csv")
    assert "read 4 rows: 2 used, 1 replaced, 1 dropped" in run_import(*arguments, "--dry-run").out
    assert http.get(project.path).status_code == 404

    assert "annotations: 2 created" in run_import(*arguments).err
    assert "annotations: 0 created, 0 updated, 2 unchanged" in run_import(*arguments).err
    first, second = project.all_pages("tasks")
    assert (first["gold"], first["text"], second["text"]) == ("x", "words", "more words")
    assert first["annotations"][0] == {
        "annotator": "a",
        "label": "x",
        "confidence": 4,
        "second_choice": "y",
        "annotated_at": "2026-03-02T00:00:00Z",
        "seconds": 2.5,
        "probabilities": None,
    }


def test_ratings_and_spellings_are_put_in_the_projects_terms(run_import, http):
    project = ProjectClient.create(http, "XY")
    run_import(project.name, FILE, "--confidence-scale", 1, 5)
    first = project.all_pages("tasks")[0]["annotations"][0]
    assert (first["label"], first["confidence"]) == ("X", pytest.approx(0.9))


def test_an_unknown_class_stops_it_before_anything_is_stored(run_import, project):
    file = "task,annotator,label\nt,a,x\nt,b,w\n"
    assert "no class 'w'" in run_import(project.name, file)
    assert project.all_pages("tasks") == []
    assert "2 created" in run_import(project.name, file, "--add-classes").err


def test_an_interrupted_import_is_finished_by_running_it_again(run_import, project, monkeypatch):
    file = "task,annotator,label\n" + "".join(f"t{n},a,x\n" for n in range(30))
    split = base._split

    def one_batch(items, size, _most_items, most_size):
        yield next(split(items, size, 10, most_size))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(base, "_split", one_batch)
        assert run_import(project.name, file) == 130
    assert "20 created, 0 updated, 10 unchanged" in run_import(project.name, file).err


def test_one_option_of_a_multi_label_file(run_import, http):
    project = ProjectClient(http, secrets.token_hex(6))
    file = "task,annotator,label\nt,a,x|y\nu,a,x\n"
    run_import(project.name, file, "--option", "y")
    assert [project.label(task)["label"] for task in "tu"] == ["yes", "no"]
