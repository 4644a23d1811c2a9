"""`labelfuse aggregate`: label a file with no server."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from labelfuse.cli import options
from labelfuse.cli.file_options import reads_files
from labelfuse.cli.paths import check_output, writing
from labelfuse.cli.terminal import note, progress_bar
from labelfuse.errors import LabelfuseError
from labelfuse.files.options import ReadOptions
from labelfuse.methods import Method

_LEARNING_FROM_GOLD = (Method.AUTO, Method.DAWID_SKENE, Method.SUPERLA)


@reads_files(multi_label=True)
def aggregate(
    file: Annotated[Path, typer.Argument(help=options.FILE_HELP)],
    gold: options.Gold = None,
    method: Method = Method.AUTO,
    output: options.Output = None,
    label_field: options.LabelField = None,
    classes: options.Classes = None,
    confidence_scale: options.ConfidenceScale = None,
    encoding: options.Encoding = None,
    exact_labels: options.ExactLabels = False,
    raw: options.Raw = False,
    seed: options.Seed = 0,
    max_iterations: Annotated[
        int, typer.Option(min=1, help="Stop dawid_skene's EM here if it has not settled.")
    ] = 100,
    dry_run: options.DryRun = False,
    **reading: Any,
) -> None:
    """Label every task of a file."""
    from labelfuse.files.history import read_file
    from labelfuse.files.output import write_label_sets, write_labels
    from labelfuse.settings import read_settings
    from labelfuse_models import picking
    from labelfuse_models.methods.auto import gold_needed
    from labelfuse_models.model import Training
    from labelfuse_models.offline import label_all

    check_output(output, [file, gold])
    how = ReadOptions(label_field, classes, confidence_scale, encoding, exact_labels, **reading)
    read = read_file(file, gold, how, note)
    (print if dry_run else note)("\n".join(read.account.lines()))
    if dry_run:
        return
    device = read_settings().device
    with progress_bar(method.value) as progress:
        training = Training(seed=seed, progress=progress, max_iterations=max_iterations)
        if how.multi_label:
            chances, n_options = {}, len(read.classes)
            for number, option in enumerate(read.classes):
                history = read.of_option(number).history()
                part = training.between(number / n_options, (number + 1) / n_options)
                chances[option] = label_all(method.value, history, part, device)[:, 1]
            if not chances:
                raise LabelfuseError("nobody chose any option; name the options with --class")
        else:
            history = read.history()
            del read  # a large file's rows would add to the fit's memory
            history = picking.settled(history) if method in _LEARNING_FROM_GOLD else history
            probabilities = label_all(method.value, history, training, device)
    with _opened(output) as destination:
        if how.multi_label:
            write_label_sets(destination, history.tasks, chances, escape=not raw)
        else:
            write_labels(destination, history, probabilities, escape=not raw, note=note)
    annotations = history.annotations
    note(
        f"labelled {annotations.n_tasks} tasks with {method.value}, from {len(annotations)} "
        f"annotations by {len(annotations.annotators)} annotators and {history.has_gold.sum()} gold"
    )
    if method not in _LEARNING_FROM_GOLD:
        return
    at_random = int(picking.random_gold(history).sum())
    if (chosen := int(history.has_gold.sum()) - at_random) and not how.multi_label:
        note(
            f"{chosen} gold tasks were chosen, or do not look like a random sample, so they settle "
            "their own labels and check nothing; if they were drawn at random, give --picked random"
        )
    if method == Method.AUTO and (needed := gold_needed(at_random)):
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
