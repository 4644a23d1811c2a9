"""`labelfuse simulate`: what each target would have cost and given on a past project."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from labelfuse.cli import options, simulate_campaign
from labelfuse.cli.file_options import reads_files
from labelfuse.cli.paths import check_plot, writing
from labelfuse.cli.terminal import note, print_table, progress_bar
from labelfuse.errors import LabelfuseError
from labelfuse.files.options import ReadOptions

if TYPE_CHECKING:
    from labelfuse_models.training.spending import Simulation

_WIDTH, _HEIGHT = 60, 12


@reads_files
def simulate(
    file: Annotated[Path, typer.Argument(help=options.FILE_HELP)],
    gold: options.Gold = None,
    min_annotations: Annotated[int, typer.Option(min=1, help="The least for a task.")] = 1,
    max_annotations: Annotated[int | None, typer.Option(min=1, help="The most.")] = None,
    campaign: Annotated[
        bool, typer.Option("--campaign", help="Replay one whole campaign, with its expert.")
    ] = False,
    target_confidence: Annotated[
        float | None, typer.Option(min=0.01, max=1, help="For the campaign: 0.9.")
    ] = None,
    target_accuracy: Annotated[
        float | None, typer.Option(min=0.01, max=1, help="What the campaign must prove.")
    ] = None,
    budget: Annotated[
        int | None, typer.Option(min=0, help="The most annotations that it buys.")
    ] = None,
    expert_answers: Annotated[
        int | None, typer.Option(min=0, help="The most that its expert gives.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Also draw it: .png, .svg or .pdf.")] = None,
    as_json: options.AsJson = False,
    seed: options.Seed = 0,
    **reading: Any,
) -> None:
    """Replay a past project, and plot accuracy against cost: for each target, or for a campaign."""
    from labelfuse.files.labelling.datasets import dataset_of, kind_of
    from labelfuse.files.read import read_and_account
    from labelfuse_models.campaign.replay import Terms, replay_campaign
    from labelfuse_models.core.model import Training
    from labelfuse_models.core.stopping import USUAL_CAP, StopRule
    from labelfuse_models.training import spending

    if max_annotations is not None and max_annotations < min_annotations:
        raise LabelfuseError("--max-annotations is under --min-annotations")
    check_plot(plot, [file, gold])
    read = read_and_account(file, gold, ReadOptions(**reading), note)
    terms = (target_confidence, target_accuracy, budget, expert_answers)
    if campaign or any(one is not None for one in terms):
        cap = max_annotations or max(USUAL_CAP, min_annotations)
        rule = StopRule(target_confidence or 0.9, min_annotations, cap)
        with progress_bar("replaying") as progress:
            training = Training(seed=seed, progress=progress)
            stages = replay_campaign(
                kind_of(read), dataset_of(read), Terms(rule, *terms[1:]), training
            )
        simulate_campaign.show(stages, target_accuracy, plot, as_json=as_json)
        return
    with progress_bar("replaying") as progress:
        training = Training(seed=seed, progress=progress)
        kind, dataset = kind_of(read), dataset_of(read)
        result = spending.simulate(kind, dataset, min_annotations, max_annotations, training)
    if as_json:
        print(json.dumps(asdict(result), indent=2))
    else:
        _print(result)
    for warning in result.warnings:
        note(f"warning: {warning}")
    if plot is not None:
        _draw(result, plot)


def _print(result: "Simulation") -> None:
    print(f"{result.gold_tasks} gold tasks, each replayed under a model that had not seen it.\n")
    rows = [
        [
            f"{one.target:g}",
            f"{one.annotations_per_task:.2f}",
            *(f"{share:.1%}" for share in (one.share_bought, one.accuracy, one.share_done)),
            None if one.done_accuracy is None else f"{one.done_accuracy:.1%}",
        ]
        for one in result.by_target
    ]
    header = ["target", "per task", "bought", "accuracy", "done", "done and right"]
    if result.machines:
        print(
            f"The {result.machines} models answer first. Only people's answers count as bought.\n"
        )
        header.append("done by models alone")
        for row, one in zip(rows, result.by_target, strict=True):
            row.append(f"{one.share_without_people:.1%}")
    print_table(header, rows)
    print("\n" + "\n".join(_chart(result)) + "\n")
    vote = result.majority[-1]
    print(f"A majority vote over all the annotations is {vote.accuracy:.1%} right.")
    if enough := [one for one in result.by_target if one.accuracy >= vote.accuracy]:
        print(
            f"Target {enough[0].target:g} matches that with {enough[0].share_bought:.0%} of them."
        )


def _chart(result: "Simulation") -> list[str]:
    marks = [(".", one) for one in result.majority] + [("*", one) for one in result.by_target]
    low, high = (end(one.accuracy for _, one in marks) for end in (min, max))
    span = max(high - low, 0.01)
    grid = [[" "] * (_WIDTH + 1) for _ in range(_HEIGHT + 1)]
    for mark, one in marks:
        grid[round((high - one.accuracy) / span * _HEIGHT)][round(one.share_bought * _WIDTH)] = mark
    lines = ["accuracy (* a target, . a majority vote over a fixed number)"]
    for at, cells in enumerate(grid):
        level = "" if at % 3 else f"{high - span * at / _HEIGHT:.1%}"
        lines.append(f"{level:>6} |{''.join(cells)}".rstrip())
    axis = "0%" + "annotations bought".center(_WIDTH - 5) + "100%"
    return [*lines, " " * 7 + "+" + "-" * (_WIDTH + 1), " " * 8 + axis]


def _draw(result: "Simulation", path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.add_subplot()
    curves = {
        "labelfuse, by target": result.by_target,
        "majority vote, fixed number": result.majority,
    }
    for (title, outcomes), colour in zip(curves.items(), ("#3b5bdb", "0.55"), strict=True):
        points = [(one.annotations_per_task, one.accuracy) for one in outcomes]
        axes.plot(*zip(*points, strict=True), "o-", color=colour, label=title, markersize=4)
    labelled, gap = -1.0, result.majority[-1].annotations_per_task / 14
    for one in result.by_target:
        if one.annotations_per_task - labelled > gap:
            place = (labelled := one.annotations_per_task, one.accuracy)
            axes.annotate(f"{one.target:g}", place, (-4, 7), textcoords="offset points", ha="right")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(
        xlabel="annotations bought per task", ylabel=f"accuracy on {result.gold_tasks} gold tasks"
    )
    axes.margins(0.1)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    with writing(path):
        figure.savefig(path, dpi=120)
