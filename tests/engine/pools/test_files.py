"""A `project` column in a file."""

import csv
import io

import numpy as np
import pytest

from labelfuse_models.core.model import Training
from labelfuse_models.pools import offline
from tests.support.crowds import as_rows, rows, write_csv
from tests.support.pools import member, newcomer


def labelled(command, *arguments):
    output = command("aggregate", "votes.csv", *arguments)
    return output if isinstance(output, str) else list(csv.DictReader(io.StringIO(output.out)))


def write_votes(folder, **projects):
    votes = [{"project": name} | one for name, text in projects.items() for one in rows(text)]
    write_csv(folder / "votes.csv", votes)


@pytest.mark.thorough
def test_projects_that_use_the_same_task_ids_help_each_other(command, tmp_path):
    datasets = {"old": member(80, seed=1)[0], "new": newcomer(60)[0]}
    for at, file in enumerate(("votes.csv", "gold.csv")):
        items = [{"project": n} | one for n, h in datasets.items() for one in as_rows(h)[at]]
        write_csv(tmp_path / file, items)
    table = labelled(command, "--gold", "gold.csv", "--picked", "random")
    new = [one for one in table if one["project"] == "new"]
    assert [one["task"] for one in new] == list(datasets["new"].tasks)
    expected = offline.label_all("auto", datasets, Training(), "cpu")["new"]
    assert np.allclose([float(one["p_y"]) for one in new], expected[:, 1])

    write_csv(tmp_path / "gold.csv", as_rows(datasets["old"])[1])
    assert "gold needs a column 'project'" in labelled(command, "--gold", "gold.csv")


def test_each_project_has_its_own_classes_unless_it_is_too_small_to_show_them(command, tmp_path):
    many = " ".join(f"t{n}:a={'xyz'[n % 3]},b={'xyz'[n % 3]}" for n in range(30))
    write_votes(tmp_path, big=many, small="u:a=x,b=y", other="v:a=no w:a=yes")
    (tmp_path / "gold.csv").write_text("task,label\nu,y\n")
    table = {one["task"]: one for one in labelled(command, "--gold", "gold.csv")}
    filled = {t: [k for k, cell in table[t].items() if k[:2] == "p_" and cell] for t in "uv"}
    assert filled == {"u": ["p_x", "p_y", "p_z"], "v": ["p_no", "p_yes"]}
    assert (table["u"]["project"], table["u"]["p_y"]) == ("small", "1.0")


def test_the_column_is_left_unread_if_it_names_one_project_or_the_user_says_so(command, tmp_path):
    write_votes(tmp_path, only="t:a=x,b=y")
    assert "project" not in labelled(command)[0]
    write_votes(tmp_path, first="t:a=x", second="t:b=y")
    assert [len(labelled(command, *flags)) for flags in ([], ["--project-field", ""])] == [2, 1]
    assert "project" not in labelled(command, "--task-field", "project,task")[0]
    assert "no column named 'batch'" in labelled(command, "--project-field", "batch")
    write_votes(tmp_path, **{"first": "t:a=x", "second": "u:b=y", "": "v:a=x"})
    assert "line 4: the project is empty" in labelled(command)
