"""Hands a benchmark's arrays to labelfuse as a user would: as data frames, or as files."""

import io
import json
import tempfile
import warnings
from collections.abc import Mapping
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from typer.main import get_command

import labelfuse
from labelfuse.cli.main import app
from labelfuse_models.core.answers import Answers, Truths
from labelfuse_models.core.data import NO_CLASS, NO_ROW, Dataset, Floats, Indices, Picked

_COMMANDS = get_command(app)
"""Built once, since that takes longer than a small run."""
_PICKED = np.array([None if one == Picked.UNSTATED else one.name.lower() for one in Picked])
_START = pd.Timestamp("2026-01-01", tz="UTC")


def tables_of(dataset: Dataset) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The annotations and the gold, with tasks and classes by number."""
    given = dataset.annotations
    names = np.array(given.annotators, dtype=object)
    frame = pd.DataFrame(
        {"task": given.task, "worker": names[given.annotator], "label": given.label}
    )
    if not np.isnan(given.confidence).all():
        frame["confidence"] = given.confidence
    if given.suggested is not None:
        frame["suggested"] = pd.Series(given.suggested, dtype="Int64").mask(given.suggested < 0)
    if given.moment is not None:
        frame["annotated_at"] = _START + pd.to_timedelta(given.moment, unit="us")
    if (stated := given.distributions) is not None:
        for label, column in enumerate(stated.table.T):
            frame[f"p_{label}"] = np.where(stated.row == NO_ROW, np.nan, column[stated.row])
    task = np.flatnonzero(dataset.gold != NO_CLASS)
    picked = np.zeros_like(task) if dataset.picked is None else dataset.picked[task]
    return frame, gold_table(task, dataset.gold[task], picked)


def gold_table(task: Indices, label: Any, picked: Indices) -> pd.DataFrame:
    return pd.DataFrame({"task": task, "label": label, "picked": _PICKED[picked]})


def probabilities(dataset: Dataset, method: str = "auto") -> Floats:
    """(tasks, classes), by `labelfuse.probabilities`."""
    given = dataset.annotations
    with warnings.catch_warnings(action="ignore"):
        table = labelfuse.probabilities(
            *tables_of(dataset), method=method, machines=given.assumptions.machines
        )
    table = table.reindex(columns=range(given.n_classes), fill_value=0)
    return np.asarray(table.reindex(range(given.n_tasks), fill_value=1 / given.n_classes), float)


def estimates(
    answers: Answers, columns: Mapping[str, Any], gold: pd.DataFrame | None, **settings: Any
) -> pd.DataFrame:
    """By `labelfuse.estimates`, for the other kinds. `columns` has the answers' labels."""
    names = np.where(answers.is_machine, "llm:", "").astype(object) + np.array(answers.annotators)
    frame = pd.DataFrame({"task": answers.task, "worker": names[answers.annotator], **columns})
    if answers.moment is not None:
        frame["annotated_at"] = _START + pd.to_timedelta(answers.moment, unit="us")
    machines = ["llm:*"] * bool(answers.is_machine.any())
    with warnings.catch_warnings(action="ignore"):
        return labelfuse.estimates(frame, gold, machines=machines, **settings)


def truths_table(gold: Truths, labels: Any) -> pd.DataFrame:
    return gold_table(gold.task, labels, gold.picked.astype(np.intp))


def run(command: str, frame: pd.DataFrame, gold: pd.DataFrame, *options: str) -> str:
    """What a command prints for these tables."""
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(annotations := Path(folder) / "annotations.csv", index=False)
        gold.to_csv(truths := Path(folder) / "gold.csv", index=False)
        arguments = [command, str(annotations), *["--gold", str(truths)] * (len(gold) > 0)]
        return printed(*arguments, *options)


def printed(*arguments: object) -> str:
    with redirect_stdout(output := io.StringIO()), redirect_stderr(io.StringIO()):
        _COMMANDS.main(list(map(str, arguments)), standalone_mode=False)
    return output.getvalue()


def as_json(command: str, dataset: Dataset) -> Any:
    machines = (f"--machines={one}" for one in dataset.annotations.assumptions.machines)
    return json.loads(run(command, *tables_of(dataset), "--json", *machines))
