"""Labels a file of several projects, each with the help of the others."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

import numpy as np

from labelfuse.files.interpreting.reading import Reading
from labelfuse.files.labelling.datasets import dataset_of, kind_of
from labelfuse.files.options import Note
from labelfuse.files.writing.output import stacked
from labelfuse_models.core.data import NO_CLASS, Dataset, Floats, Indices, Mask, reindex
from labelfuse_models.core.model import Device, Training
from labelfuse_models.core.probability import normalise
from labelfuse_models.core.selection import gold_needed, random_gold, unstated_gold
from labelfuse_models.kinds.protocol import Results
from labelfuse_models.pools.offline import label_all

MISSED_BY_LUCK = 0.05
"""A project has a class that it never shows, if it is this likely that none of its tasks would."""


def label_projects(
    reading: Reading, method: str, training: Training, device: Device, note: Note
) -> Results:
    datasets = by_project(reading)
    if not reading.shares_classes:
        classes = _classes_of(datasets)
        datasets = {name: _narrowed(one, classes[name]) for name, one in datasets.items()}
    labelled = label_all(method, datasets, training, device)
    n_sets = len({one.annotations.classes for one in datasets.values()})
    if n_sets > 1:
        note(f"the projects have {n_sets} sets of classes, and only those with the same set share")
    note(f"labelled {len(reading.projects)} tasks of {len(datasets)} projects with {method}")
    tell_of_unchecked(datasets, method, note)
    kind = kind_of(reading)
    results = {n: kind.results(one, labelled[n], lambda _: None) for n, one in datasets.items()}
    return stacked(results, "project")


def tell_of_unchecked(datasets: Mapping[str, Dataset], method: str, note: Note) -> None:
    unchecked = sum(gold_needed(int(random_gold(one).sum())) > 0 for one in datasets.values())
    if unchecked and method == "auto":
        has_unstated = any(unstated_gold(one).any() for one in datasets.values())
        hint = "; if the gold was drawn at random, give --picked random" * has_unstated
        note(f"{unchecked} projects have too little random gold to check their probabilities{hint}")


def by_project(reading: Reading) -> dict[str, Dataset]:
    whole, places = dataset_of(reading), defaultdict[str, list[int]](list)
    for number, name in enumerate(whole.tasks):
        if name in reading.projects:  # else it only has gold
            places[reading.projects[name][0]].append(number)
    return {name: _part(whole, np.array(places[name]), reading) for name in sorted(places)}


def _part(whole: Dataset, tasks: Indices, reading: Reading) -> Dataset:
    given = whole.annotations.take(tasks)
    present, annotator = np.unique(given.annotator, return_inverse=True)
    names = tuple(given.annotators[row] for row in present.tolist())
    return Dataset(
        [reading.projects[whole.tasks[task]][1] for task in tasks.tolist()],
        replace(given, annotators=names, annotator=annotator),
        whole.gold[tasks],
        None if whole.picked is None else whole.picked[tasks],
    )


def _classes_of(datasets: Mapping[str, Dataset]) -> dict[str, Mask]:
    """Give each project the classes that it shows, or another's if it is too small to show all."""
    shown: dict[str, Mask] = {}
    shares: dict[bytes, Floats] = {}
    for name, one in datasets.items():
        given = one.annotations
        used = np.concatenate([given.label, given.second_choice, one.gold])
        shown[name] = np.isin(np.arange(given.n_classes), used)
        tasks = np.bincount(given.label, 1 / given.per_task[given.task], given.n_classes)
        shares[shown[name].tobytes()] = shares.get(shown[name].tobytes(), 0) + tasks.astype(float)
    largest_first = sorted(shares, key=lambda key: -np.sum(shares[key]))
    classes = dict(shown)
    for name, own in shown.items():
        for key in largest_first:
            theirs = np.frombuffer(key, dtype=np.bool_)
            chance = normalise(np.asarray(shares[key]))[own].sum() ** len(datasets[name].tasks)
            is_wider = (theirs >= own).all() and theirs.sum() > own.sum()
            if is_wider and (own.sum() == 1 or chance >= MISSED_BY_LUCK):
                classes[name] = theirs
                break
    return classes


def _narrowed(dataset: Dataset, keep: Mask) -> Dataset:
    if keep.all():
        return dataset
    given, index = dataset.annotations, np.where(keep, np.cumsum(keep) - 1, NO_CLASS)
    narrow = given.with_classes(list(compress(given.classes, keep)), index)
    return replace(dataset, annotations=narrow, gold=reindex(dataset.gold, index))
