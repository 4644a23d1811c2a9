"""How each model compares with the people, whatever the kind of question."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from labelfuse_models.core.data import Annotations, Floats, Mask
from labelfuse_models.kinds.flags import LEAST_TO_JUDGE
from labelfuse_models.reports.findings import Accuracy, MachineReport

STANDARD_ERRORS = 2


def compare_with_people(
    given: Annotations, backing: Callable[[Annotations], Floats], on_gold: Floats
) -> list[MachineReport]:
    """Judge each model on random gold if there is enough, and else by agreement with people.

    `backing` counts the others who match each answer. `on_gold` is 1 for a right answer, 0 for a
    wrong one and NaN without random gold.
    """
    people, machines = given.people_and_machines()
    if not len(machines):
        return []
    by_model, size = given.is_machine[given.annotator], people.per_task
    matches = (backing(given)[by_model] - backing(machines)) / np.maximum(size[machines.task], 1)
    among_people = np.bincount(people.task, backing(people), given.n_tasks)
    among_people = among_people / np.maximum(size * (size - 1), 1)
    people_right = np.bincount(people.task, on_gold[~by_model], given.n_tasks) / np.maximum(size, 1)

    reports = []
    order = np.argsort(machines.annotator, kind="stable")
    annotators, starts = np.unique(machines.annotator[order], return_index=True)
    for who, rows in zip(annotators.tolist(), np.split(order, starts[1:]), strict=True):
        tasks, right = machines.task[rows], on_gold[by_model][rows]
        has_gold, with_people = ~np.isnan(right), size[tasks] > 0
        both, several = has_gold & with_people, size[tasks] > 1
        edge = (right - people_right[tasks])[both]
        if not (by_gold := len(edge) >= LEAST_TO_JUDGE):
            edge = (matches[rows] - among_people[tasks])[several]
        reports.append(
            MachineReport(
                machines.annotators[who],
                len(rows),
                _verdict(edge),
                "gold" if by_gold else "agreement" if len(edge) >= LEAST_TO_JUDGE else None,
                Accuracy.of(right[has_gold].sum(), int(has_gold.sum())),
                Accuracy.of(people_right[tasks][both].sum(), int(both.sum())),
                _mean(matches[rows], with_people),
                _mean(among_people[tasks], several),
            )
        )
    return reports


def _verdict(edge: Floats) -> Literal["better", "worse", "alike", "unknown"]:
    if len(edge) < LEAST_TO_JUDGE:
        return "unknown"
    if abs(edge.mean()) <= STANDARD_ERRORS * edge.std() / math.sqrt(len(edge)):
        return "alike"
    return "better" if edge.mean() > 0 else "worse"


def _mean(values: Floats, rows: Mask) -> float | None:
    return float(values[rows].mean()) if rows.any() else None
