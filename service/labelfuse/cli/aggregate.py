"""`labelfuse aggregate`: label a file with no server."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TextIO

import typer

from labelfuse.cli import options
from labelfuse.cli.paths import check_output, writing
from labelfuse.cli.terminal import note, progress_bar
from labelfuse.methods import Method


def aggregate(
    file: Annotated[Path, typer.Argument(help="CSV with task,annotator,label; - for stdin.")],
    gold: options.Gold = None,
    method: Method = Method.AUTO,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")
    ] = None,
    label_field: options.LabelField = "label",
    classes: options.Classes = None,
    confidence_scale: options.ConfidenceScale = None,
    encoding: options.Encoding = None,
    exact_labels: options.ExactLabels = False,
    raw: Annotated[
        bool, typer.Option("--raw", help="Do not put ' before cells that look like formulas.")
    ] = False,
    seed: options.Seed = 0,
    max_iterations: Annotated[
        int, typer.Option(min=1, help="Stop dawid_skene's EM here if it has not settled.")
    ] = 100,
) -> None:
    """Label every task of a file."""
    from labelfuse.files.history import ReadOptions, read_history
    from labelfuse.files.output import write_labels
    from labelfuse.settings import read_settings
    from labelfuse_models.methods.auto import gold_needed
    from labelfuse_models.model import Training
    from labelfuse_models.offline import label_all

    check_output(output, [file, gold])
    reading = ReadOptions(label_field, classes or (), confidence_scale, encoding, exact_labels)
    history = read_history(file, gold, reading, note)
    with progress_bar(method.value) as progress:
        training = Training(seed=seed, progress=progress, max_iterations=max_iterations)
        probabilities = label_all(method.value, history, training, read_settings().device)
    with _opened(output) as destination:
        write_labels(destination, history, probabilities, escape=not raw, note=note)
    annotations = history.annotations
    note(
        f"labelled {annotations.n_tasks} tasks with {method.value}, from {len(annotations)} "
        f"annotations by {len(annotations.annotators)} annotators and {history.has_gold.sum()} gold"
    )
    if method == Method.AUTO and (needed := gold_needed(int(history.has_gold.sum()))):
        note(
            "the probabilities are unchecked, since a crowd can be wrong together; to check them, "
            f"give --gold the true labels of {needed} more tasks, picked at random"
        )


@contextmanager
def _opened(output: Path | None) -> Iterator[TextIO]:
    if output is None or str(output) == "-":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        yield sys.stdout
        return
    with writing(output), output.open("w", encoding="utf-8", newline="") as file:
        yield file
