"""Carries what is known of annotators from each question of a file to the others."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from labelfuse.files.interpreting.reading import Reading
from labelfuse.files.labelling.datasets import dataset_of, kind_of
from labelfuse_models.core.counts import FIELDS
from labelfuse_models.core.data import NO_CLASS
from labelfuse_models.core.selection import without_chosen_gold
from labelfuse_models.workforce.other_questions import Matches, trust


def with_trust(questions: Mapping[str, Reading]) -> dict[str, Reading]:
    if len(questions) < 2:
        return dict(questions)
    weights = trust(list(map(_matches, questions.values())))
    return {
        name: replace(read, assumptions=replace(read.assumptions, trust=its))
        for (name, read), its in zip(questions.items(), weights, strict=True)
    }


def _matches(read: Reading) -> dict[str, Matches]:
    kind, dataset = kind_of(read), without_chosen_gold(dataset_of(read))
    given = dataset.annotations
    stored = (
        list(map(kind.encode_label, given.classes)) if kind.labels_are_classes else given.classes
    )
    tasks: list[dict[str, Any]] = [{} for _ in dataset.tasks]
    columns = (given.task.tolist(), given.annotator.tolist(), given.label.tolist())
    for task, who, label in zip(*columns, strict=True):
        tasks[task][given.annotators[who]] = stored[label]
    gold = [None if one == NO_CLASS else stored[one] for one in dataset.gold.tolist()]
    totals = kind.count(tasks, gold, given.annotators).sum(axis=1).tolist()
    return {
        who: Matches.of(dict(zip(FIELDS, counts, strict=True)), kind.full_credit)
        for who, counts in zip(given.annotators, totals, strict=True)
    }
