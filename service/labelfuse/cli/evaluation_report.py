"""Shows an evaluation, in the form that an `evaluate` job returns it."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from labelfuse.cli.paths import writing
from labelfuse.cli.terminal import print_table

_BAR_WIDTH = 40
_PLOT_COLUMNS = 4


def print_report(evaluation: Mapping[str, Any], question: str = "") -> None:
    if question:
        print(f"\nThe question {question!r}:")
    print(f"{evaluation['gold_tasks']} gold tasks, in {evaluation['folds']} folds.\n")
    if chosen := evaluation.get("chosen_gold_tasks"):
        print(f"Another {chosen} were chosen, and are not scored.\n")
    rows = [
        [
            one["method"],
            f"{one['accuracy']:.1%}",
            "{:.1%} to {:.1%}".format(*one["accuracy_interval"]),
            one["log_loss"],
            one["ece"],
            *one.get("measures", {}).values(),
        ]
        for one in evaluation["methods"]
    ]
    measures = evaluation["methods"][0].get("measures", {})
    print_table(["method", "accuracy", "95% interval", "log loss", "ECE", *measures], rows)
    for method, reason in evaluation["skipped"].items():
        print(f"{method} was skipped: {reason}")

    auto = next(one for one in evaluation["methods"] if one["method"] == "auto")
    print("\nReliability of auto. It is honest where the bar (right) ends at the mark (stated).\n")
    rows = [
        [f"{one['confidence']:.0%}", f"{one['accuracy']:.0%}", one["tasks"], _bar(one)]
        for one in auto["reliability"]
    ]
    print_table(["stated", "right", "tasks", "0%".ljust(_BAR_WIDTH - 3) + "100%"], rows)


def _bar(one: Mapping[str, float]) -> str:
    cells = list(("#" * round(one["accuracy"] * _BAR_WIDTH)).ljust(_BAR_WIDTH + 1, "."))
    cells[round(one["confidence"] * _BAR_WIDTH)] = "|"
    return "".join(cells)


def draw_plot(evaluation: Mapping[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    methods = evaluation["methods"]
    n_rows = math.ceil(len(methods) / _PLOT_COLUMNS)
    figure = Figure(figsize=(3 * _PLOT_COLUMNS, 3.3 * n_rows), layout="constrained")
    for index, one in enumerate(methods):
        axes = figure.add_subplot(n_rows, _PLOT_COLUMNS, index + 1, aspect="equal")
        stated, right, tasks = (
            [point[field] for point in one["reliability"]]
            for field in ("confidence", "accuracy", "tasks")
        )
        axes.axline((0, 0), (1, 1), color="0.7", linestyle="--", linewidth=1)
        axes.plot(stated, right, linewidth=1)
        axes.scatter(
            stated, right, [8 + 300 * count / sum(tasks) for count in tasks], clip_on=False
        )
        title = f"{one['method']}: {one['accuracy']:.1%}, ECE {one['ece']:.3f}"
        axes.set(xlim=(0, 1), ylim=(0, 1))
        axes.set_title(title, fontsize=10, pad=12)
    figure.suptitle(f"Reliability on {evaluation['gold_tasks']} gold tasks (area: share of tasks)")
    figure.supxlabel("stated probability of the label")
    figure.supylabel("share of labels that are right")
    with writing(path):
        figure.savefig(path, dpi=120)
