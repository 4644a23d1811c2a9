"""Prints and draws the campaign that `labelfuse simulate --campaign` has replayed."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from labelfuse.cli.paths import writing
from labelfuse.cli.terminal import print_table
from labelfuse.percentages import at_least

if TYPE_CHECKING:
    from labelfuse_models.campaign.replay import Stage

MOST_ROWS = 15


def show(
    stages: Sequence["Stage"], target: float | None, plot: Path | None, *, as_json: bool
) -> None:
    if as_json:
        print(json.dumps({"stages": list(map(asdict, stages))}, indent=2))
    else:
        _print(stages, target)
    if plot is not None:
        _draw(stages, target, plot)


def _print(stages: Sequence["Stage"], target: float | None) -> None:
    rows = [
        [
            one.annotations,
            one.expert_answers,
            f"{one.accuracy:.1%}",
            None if one.proved is None else at_least(one.proved),
            f"{one.share_done:.1%}",
            None if one.done_accuracy is None else f"{one.done_accuracy:.1%}",
        ]
        for one in stages[:: -1 - len(stages) // MOST_ROWS][::-1]
    ]
    print_table(["annotations", "expert", "accuracy", "proved", "done", "done and right"], rows)
    end = stages[-1]
    print(
        f"\nThe campaign ended after {end.annotations:,} annotations and {end.expert_answers:,} "
        f"answers of the expert, with {end.accuracy:.1%} of the labels right."
    )
    if target is not None:
        is_proved = end.proved is not None and end.proved >= target
        print(f"The target of {target:.1%} was {'proved' if is_proved else 'not proved'}.")


def _draw(stages: Sequence["Stage"], target: float | None, path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(9, 4.5), layout="constrained")
    costs = {"annotations": "annotations bought", "expert_answers": "answers of the expert"}
    for axes, (cost, title) in zip(figure.subplots(1, 2, sharey=True), costs.items(), strict=True):
        spent = [getattr(one, cost) for one in stages]
        axes.plot(spent, [one.accuracy for one in stages], color="#3b5bdb", label="true accuracy")
        axes.plot(spent, [one.proved for one in stages], color="0.55", label="proved at least")
        if target is not None:
            axes.axhline(target, color="0.2", linestyle=":", label="target")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set(xlabel=title)
        axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    with writing(path):
        figure.savefig(path, dpi=120)
