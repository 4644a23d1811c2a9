"""`labelfuse jobs`"""

import math
from collections.abc import Mapping
from operator import itemgetter
from typing import Annotated, Any

import typer

from labelfuse.cli.evaluation_report import print_report
from labelfuse.cli.options import DEFAULT_URL, Key, ProjectName, Seed, Url
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import note, print_table, progress_bar
from labelfuse.methods import JobKind, MethodName

app = typer.Typer(name="jobs", help="Start, watch and cancel jobs.")


@app.command()
def start(
    project: ProjectName,
    kind: JobKind,
    seed: Seed = 0,
    max_epochs: Annotated[int | None, typer.Option(help="Stop SuperLA after this many.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Watch it until it ends.")] = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
    base_model: Annotated[str | None, typer.Option(help="bert: the encoder.")] = None,
    method: Annotated[MethodName | None, typer.Option(help="bert: what makes the labels.")] = None,
    epochs: Annotated[int | None, typer.Option(help="bert: 20 on a GPU, or 3 to 5.")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="bert: 2e-5 on a GPU.")] = None,
    batch_size: Annotated[int | None, typer.Option(help="bert: 8 on a GPU, or 16.")] = None,
    max_length: Annotated[int | None, typer.Option(help="bert: 256 tokens by default.")] = None,
    folds: Annotated[int | None, typer.Option(help="bert: cross-fit in so many folds.")] = None,
    hold_out: Annotated[bool, typer.Option(help="bert: score and gate it on a tenth.")] = True,
    alone: Annotated[bool, typer.Option("--alone", help="superla: without its pool.")] = False,
) -> None:
    """Queue a job and print its id."""
    if learning_rate is not None and not math.isfinite(learning_rate):
        raise typer.BadParameter("must be a finite number", param_hint="--learning-rate")
    options = {
        "seed": seed,
        "max_epochs": max_epochs,
        "base_model": base_model,
        "method": method,
        "epochs": epochs,
        "learning_rate": learning_rate,
        "batch_size": batch_size,
        "max_length": max_length,
        "folds": folds,
        "hold_out": None if hold_out else False,
        "alone": alone or None,
    }
    job = connect(url, key).start_job(project, kind.value, **options)
    print(job["id"], flush=True)
    if wait:
        watch(project, job["id"], url, key)


@app.command()
def watch(project: ProjectName, job_id: str, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """Show a job's progress until it ends. The exit status is 0 only if it succeeds."""
    with progress_bar("working") as progress:
        job = connect(url, key).wait_for_job(project, job_id, progress=progress)
    for question, result in results_of(job).items():
        if result["evaluation"]:
            print_report(result["evaluation"], question)
        for model in result["models"]:
            outcome = "is live" if model["live"] else f"was held back: {model['held_back']}"
            whose = f"{question}: " if question else ""
            note(f"{whose}{model['kind']} version {model['version']} {outcome}")


def results_of(job: Mapping[str, Any]) -> dict[str, Any]:
    """Give a succeeded job's results by question. The name is empty if the job is for just one."""
    return {name: one["result"] for name, one in (job.get("questions") or {"": job}).items()}


@app.command()
def cancel(project: ProjectName, job_id: str, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """Cancel a queued or running job."""
    connect(url, key).cancel_job(project, job_id)
    note(f"job {job_id} is cancelled")


@app.command("list")
def list_jobs(project: ProjectName, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """List the newest jobs."""
    columns = ["id", "kind", "status", "progress", "created_at", "error"]
    print_table(columns, map(itemgetter(*columns), connect(url, key).jobs(project)))
