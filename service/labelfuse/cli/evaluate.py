"""`labelfuse evaluate`: how well each method does on the user's own gold."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from labelfuse.cli import options
from labelfuse.cli.evaluation_report import draw_plot, print_report
from labelfuse.cli.file_options import reads_files
from labelfuse.cli.jobs import results_of
from labelfuse.cli.paths import check_plot
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import note, progress_bar
from labelfuse.errors import LabelfuseError
from labelfuse.files.options import ReadOptions


@reads_files
def evaluate(
    file: Annotated[Path | None, typer.Argument(help=options.FILE_HELP)] = None,
    gold: options.Gold = None,
    project: Annotated[str | None, typer.Option(help="Evaluate a live project instead.")] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Also draw the reliability plots: .png, .svg or .pdf.")
    ] = None,
    as_json: options.AsJson = False,
    label_field: options.LabelField = None,
    classes: options.Classes = None,
    confidence_scale: options.ConfidenceScale = None,
    encoding: options.Encoding = None,
    exact_labels: options.ExactLabels = False,
    seed: options.Seed = 0,
    url: options.Url = options.DEFAULT_URL,
    key: options.Key = None,
    **reading: Any,
) -> None:
    """Cross-validate every method on your gold: accuracy, log loss, ECE and reliability."""
    check_plot(plot, [file, gold])

    if project is not None and file is None and gold is None:
        client = connect(url, key)
        if plot is not None and len(client.project(project).get("questions") or ()) > 1:
            raise LabelfuseError(f"--plot draws one question; give --project {project}/QUESTION")
        job = client.start_job(project, "evaluate", seed=seed)
        with progress_bar("evaluating") as progress:
            job = client.wait_for_job(project, job["id"], progress=progress)
        found = {question: one["evaluation"] for question, one in results_of(job).items()}
    elif project is None and file is not None:
        from labelfuse.files.labelling.datasets import dataset_of, kind_of
        from labelfuse.files.read import read_and_account
        from labelfuse_models.core.model import Training
        from labelfuse_models.training.evaluation import evaluate as cross_validate

        how = ReadOptions(label_field, classes, confidence_scale, encoding, exact_labels, **reading)
        kind = kind_of(read := read_and_account(file, gold, how, note))
        with progress_bar("evaluating") as progress:
            training = Training(seed=seed, progress=progress)
            found = {"": asdict(cross_validate(kind, dataset_of(read), kind.methods, training))}
    else:
        raise LabelfuseError("give either a FILE or --project")

    if as_json:
        print(json.dumps(found.get("") or {"questions": found}, indent=2))
    else:
        for question, evaluation in found.items():
            print_report(evaluation, question)
    if plot is not None:
        draw_plot(next(iter(found.values())), plot)
