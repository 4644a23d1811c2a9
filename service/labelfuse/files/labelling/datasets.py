"""Turns a file that has been read into the kind and the dataset that the service would have."""

from dataclasses import replace

import numpy as np

from labelfuse.files.interpreting.answers import NO_ANSWER
from labelfuse.files.interpreting.reading import Reading
from labelfuse_models.core.confidence import from_ratings
from labelfuse_models.core.data import (
    NO_CLASS,
    Dataset,
    Floats,
    Indices,
    Picked,
    positions,
    sorted_order,
)
from labelfuse_models.kinds.comparisons.outcomes import stored_pair
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.kinds.question import Question
from labelfuse_models.kinds.registry import KINDS
from labelfuse_models.kinds.stored import as_stored


def kind_of(read: Reading) -> QuestionKind:
    kind = KINDS[read.kind]
    names = read.classes if kind.least_classes else ()
    return kind(Question(names, scale=read.scale, assumptions=read.assumptions))


def dataset_of(read: Reading) -> Dataset:
    read.check_has_votes()
    rows, kind = read.rows, kind_of(read)
    keep = slice(None) if read.current.all() else read.current  # a slice copies nothing
    task, annotator = rows.task.where(read.current), rows.annotator.where(read.current)
    labels, shown = _Labels(read, kind), rows.suggested[keep]
    numbers = positions(task.values) if read.gold else {}
    gold = {
        numbers.setdefault(name, len(numbers)): int(labels.of_answer[answer])
        for name, answer in read.gold.items()
    }
    picked = {
        numbers[name]: Picked[one.picked.name]
        for name, one in read.gold_details.items()
        if one.picked and name in read.gold
    }
    label = labels.of_rows(rows.answer[keep])
    suggested = labels.of_rows(shown) if (shown != NO_ANSWER).any() else None
    stated = read.distributions if kind.labels_are_classes else None
    dataset = Dataset.build(
        classes=list(labels.numbers),
        annotators=annotator.values,
        tasks=list(numbers) or task.values,
        gold=gold,
        task=task.codes,
        annotator=annotator.codes,
        label=label,
        confidence=from_ratings(rows.confidence[keep], read.confidence_scale),
        second_choice=rows.second_choice[keep] if kind.labels_are_classes else None,
        picked=picked,
        distributions=stated and replace(stated, row=stated.row[keep]),
        assumptions=read.assumptions,
        suggested=suggested,
        moment=rows.moment[keep],
    )
    pairs = {name: stored_pair(*pair) for name, pair in read.gold_pairs.items()}
    return kind.with_pairs(dataset, pairs)


def seconds_of(read: Reading) -> Floats:
    """Give the time spent on each annotation, in the order of the dataset."""
    task, annotator, keep = read.rows.task, read.rows.annotator, read.current
    order = sorted_order(task.values, annotator.values, task.codes[keep], annotator.codes[keep])
    return np.asarray(read.rows.seconds[keep][order])


class _Labels:
    """Numbers the `classes` of a dataset: classes by name, and other labels as they are stored."""

    def __init__(self, read: Reading, kind: QuestionKind) -> None:
        self._read, self._has_sides = read, kind.has_sides
        self._named = [[read.classes[one] for one in answer] for answer in read.answers]
        self.numbers = positions(read.classes) if kind.labels_are_classes else {}
        if kind.labels_are_classes:
            keys = [name for (name,) in self._named]
        else:
            labels = (one if kind.label_type is list else one[0] for one in self._named)
            keys = [str(kind.encode_label(one)) for one in labels]
        self.of_answer = self._numbered(keys)

    def of_rows(self, answers: Indices) -> Indices:
        if not self._has_sides:
            return np.asarray(self.of_answer[answers])
        left, right = self._read.rows.sides
        columns = np.column_stack([left.codes, right.codes])[self._read.current]
        is_given = answers != NO_ANSWER
        distinct, of_row = np.unique(
            np.column_stack([columns, answers])[is_given], axis=0, return_inverse=True
        )
        keys = [
            as_stored([left.values[a], right.values[b], *self._named[won]])
            for a, b, won in distinct.tolist()
        ]
        found = np.full(len(answers), NO_CLASS)
        found[is_given] = self._numbered(keys)[of_row]
        return found

    def _numbered(self, keys: list[str]) -> Indices:
        """It ends in NO_CLASS, which is what NO_ANSWER then finds."""
        found = [self.numbers.setdefault(key, len(self.numbers)) for key in keys]
        return np.array([*found, NO_CLASS], np.int32)
