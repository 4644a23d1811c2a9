"""Plants random, constant and reversed annotators in each set, and sees who is flagged."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks import crowd_data, public
from benchmarks.crowd_data import CrowdSet, print_header, print_row
from labelfuse_models.core.data import NO_CLASS, Annotations, Dataset

KINDS = ("random", "constant", "reversed")
VOLUMES = (30, 60, 120)
DRAWS = 2
REVERSER_ACCURACY = 0.9

Tally = dict[str, list[float]]


def planted(crowd: CrowdSet, seed: int) -> Dataset:
    """One more annotator of each kind and volume, on tasks whose truth is known."""
    dataset, random = crowd.dataset, np.random.default_rng(seed)
    given, n_classes = dataset.annotations, dataset.annotations.n_classes
    names, columns = list(given.annotators), [(given.task, given.annotator, given.label)]
    for kind in KINDS:
        for volume in VOLUMES:
            tasks = random.permutation(np.flatnonzero(dataset.has_gold))[:volume]
            slips = (random.random(len(tasks)) > REVERSER_ACCURACY) * random.integers(
                1, n_classes, len(tasks)
            )
            labels = {
                "random": random.integers(n_classes, size=len(tasks)),
                "constant": np.full(len(tasks), random.integers(n_classes)),
                "reversed": n_classes - 1 - (dataset.gold[tasks] + slips) % n_classes,
            }
            columns.append((tasks, np.full(len(tasks), len(names)), labels[kind]))
            names.append(f"planted {kind} {volume}")
    task, annotator, label = map(np.concatenate, zip(*columns, strict=True))
    annotations = Annotations.build(
        classes=given.classes,
        annotators=names,
        n_tasks=given.n_tasks,
        task=task,
        annotator=annotator,
        label=label,
    )
    return replace(dataset, annotations=annotations)


def gold_accuracies(dataset: Dataset) -> dict[str, float]:
    given = dataset.annotations
    gold = dataset.gold[given.task]
    n, right = (
        np.bincount(given.annotator, one) for one in (gold != NO_CLASS, gold == given.label)
    )
    return {given.annotators[who]: right[who] / n[who] for who in np.flatnonzero(n)}


def count(tally: Tally, crowd: CrowdSet, annotators: list[Any]) -> None:
    accuracies = gold_accuracies(crowd.dataset)
    median = np.median(list(accuracies.values()))
    for one in annotators:
        who, flags, estimate = one["annotator"], one["flags"], one["estimated_accuracy"]
        if who.startswith("planted"):
            _, kind, volume = who.split()
            for name in ("planted", kind, f"with {volume}"):
                tally[name].append(bool(flags))
            tally["named rightly"].append(any(flag["kind"] == kind for flag in flags))
        elif accuracies.get(who, 0) > median:
            tally["good"].append(bool(flags))
            if one["annotations"] >= VOLUMES[0]:
                tally["good, with 30 or more"].append(bool(flags))
        # Only where every answer has gold is the accuracy that is estimated also known.
        if who in accuracies and estimate and estimate["answers"] >= 30 and crowd.scored.all():
            low, high = estimate["interval"]
            tally["interval holds"].append(low <= accuracies[who] <= high)
            tally["estimate is off by"].append(abs(estimate["value"] - accuracies[who]))


def run(crowd: CrowdSet, situation: str, tally: Tally) -> None:
    splits = list(crowd.splits(situation))
    for draw in range(DRAWS):
        shown = crowd.showing(splits[draw % len(splits)][0])
        dataset = replace(shown, annotations=planted(crowd, draw).annotations)
        count(tally, crowd, public.as_json("report", dataset)["annotators"])


def main() -> None:
    arguments = crowd_data.argument_parser(__doc__).parse_args()
    crowds = [crowd_data.read_set(path) for path in crowd_data.set_folders(arguments)]
    tallies: dict[str, Tally] = {
        gold: defaultdict(list) for gold in ("three folds", "50 tasks", "none")
    }
    for situation, tally in tallies.items():
        for crowd in crowds:
            run(crowd, situation, tally)
    print_header(["per cent", "of", *tallies])
    for name, cases in tallies["none"].items():
        print_row(
            [name, len(cases), *(f"{100 * np.mean(one[name]):.1f}" for one in tallies.values())]
        )


if __name__ == "__main__":
    main()
