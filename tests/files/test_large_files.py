"""A large file is read by columns, and must come out exactly as it would by rows."""

import csv
import io
import itertools
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from labelfuse.errors import BadFile
from labelfuse.files.labelling.datasets import dataset_of
from labelfuse.files.read import ReadOptions, read_and_account
from labelfuse.files.sheets import delimited
from labelfuse.files.sheets.grid import GridSheet
from labelfuse.files.sheets.sheet import SAMPLE_ROWS
from labelfuse.files.writing.output import write_csv
from labelfuse_models.kinds.classes.kind import SingleClass
from labelfuse_models.kinds.question import Question
from tests.support import crowds

pytestmark = pytest.mark.slow

NAMES = ["a", "b", " a ", "007", "7", "NA", "é", '"a"', '"a,;b"', '"two\nlines"', '"say ""a"""']
ODD = ["", " ", "task", '"open', 'in"side', ' "a"', '"a"b', '""', "a\r", "\ufeffa", "a" * 257]
CELLS = {
    "task": NAMES,
    "annotator": NAMES,
    "label": ["x", "X", "y", "1", "1.0", '"y"', ""],
    "confidence": ["", "0.5", "80%", "NaN", '"0,7"'],
    "second_choice": ["", "x", "z"],
    "annotated_at": ["", "2026-03-01T09:30:00Z", "5"],
    "other": NAMES,
}


@st.composite
def files(draw):
    optional = draw(st.lists(st.sampled_from(list(CELLS)[3:]), unique=True))
    header = draw(st.permutations(["task", "annotator", "label", *optional]))
    rows = draw(st.lists(st.tuples(*(st.sampled_from(CELLS[one]) for one in header)), max_size=8))
    rows = [header, *map(list, rows)]
    for _ in range(draw(st.sampled_from([0, 0, 1, 2]))):
        row = draw(st.sampled_from(rows))
        if row is header:
            rows.append(draw(st.sampled_from([header, [], [""] * len(header), ["a"]])))
        elif row:
            row[draw(st.integers(0, len(row) - 1))] = draw(st.sampled_from(ODD))
    delimiter, end = draw(st.sampled_from(",;\t")), draw(st.sampled_from(["\n", "\r\n", "\r"]))
    title = draw(st.sampled_from([[], ["Results", ""], ['"Two\nlines"']]))
    text = end.join([*title, *map(delimiter.join, rows)]) + draw(st.sampled_from(["", end]))
    return text.encode(draw(st.sampled_from(["utf-8", "utf-8", "utf-8-sig", "utf-16"])))


def outcome(path):
    notes = []
    try:
        return asdict(dataset_of(read_and_account(path, None, ReadOptions(), notes.append))), notes
    except BadFile as error:
        return str(error)


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(files())
def test_columns_and_rows_agree_on_results_notes_and_errors(tmp_path, content):
    (path := tmp_path / "file.csv").write_bytes(content)
    by_rows = outcome(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BY_COLUMNS_FROM_BYTES", 0)
        np.testing.assert_equal(outcome(path), by_rows)


def test_a_large_file_is_read_by_columns_and_a_fault_in_it_has_its_line(tmp_path, monkeypatch):
    lines = [f'"t{n // 5}",worker {n % 5},{n % 3},0.{n % 10}\r\n' for n in range(120_000)]
    (path := tmp_path / "large.csv").write_text(
        "task,annotator,label,confidence\r\n" + "".join(lines)
    )
    with monkeypatch.context() as patch:
        rows = GridSheet.rows  # only enough of them to tell the layout by
        patch.setattr(GridSheet, "rows", lambda sheet: itertools.islice(rows(sheet), SAMPLE_ROWS))
        by_columns = outcome(path)
    with monkeypatch.context() as patch:
        patch.setattr(delimited, "BY_COLUMNS_FROM_BYTES", 2**40)
        np.testing.assert_equal(outcome(path), by_columns)
    with path.open("a") as file:
        file.write("t,a,1,sure\r\n")
    assert "line 120002: the confidence 'sure' is not a number" in outcome(path)


@given(st.text(min_size=1), st.floats(0, 1))
def test_any_name_and_number_reads_back_exactly(name, probability):
    history = crowds.dataset([{"task": name, "annotator": "a", "label": name}], [name, name + "z"])
    file, row = io.StringIO(newline=""), [1.0, probability]
    results = SingleClass(Question([name, name + "z"])).results(
        history, np.array([row]), lambda _: None
    )
    write_csv(file, results, escape=False, note=lambda _: None)
    header, (task, label, *numbers) = csv.reader(io.StringIO(file.getvalue(), newline=""))
    assert (header[3], task, label, list(map(float, numbers))) == (
        f"p_{name}",
        name,
        name,
        [1, *row],
    )
