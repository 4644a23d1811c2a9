"""Lays the datasets of projects with the same classes end to end."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from labelfuse_models.core.data import Annotations, Dataset, look_up, positions
from labelfuse_models.kinds.classes.auto.stated import with_implied_confidence


def people_of(given: Annotations) -> Annotations:
    """Leave out the models that annotate, since each project declares and prompts its own."""
    return with_implied_confidence(given.people_and_machines()[0])


def of_people(dataset: Dataset) -> Dataset:
    return replace(dataset, annotations=people_of(dataset.annotations))


def joined(datasets: Sequence[Dataset]) -> Dataset:
    """Annotators of the same name are one person. Tasks are never the same, and are numbered."""
    parts = [one.annotations for one in datasets]
    authors = [[one.annotators[row] for row in np.unique(one.annotator).tolist()] for one in parts]
    row_of = positions(sorted(set().union(*authors)))
    ends = np.cumsum([one.n_tasks for one in parts])
    given = Annotations.build(
        classes=parts[0].classes,
        annotators=list(row_of),
        n_tasks=int(ends[-1]),
        task=np.concatenate([p.task + end - p.n_tasks for p, end in zip(parts, ends, strict=True)]),
        annotator=np.concatenate(
            [look_up(one.annotators, row_of, missing=-1)[one.annotator] for one in parts]
        ),
        label=np.concatenate([one.label for one in parts]),
        confidence=np.concatenate([one.confidence for one in parts]),
        second_choice=np.concatenate([one.second_choice for one in parts]),
    )
    names = [f"{number:09}" for number in range(given.n_tasks)]
    gold = np.concatenate([one.gold for one in datasets])
    return Dataset(names, given, gold, np.concatenate([one.picks for one in datasets]))
