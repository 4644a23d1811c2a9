"""Turns a file that has been read into the kind and the dataset that the service would have."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from labelfuse.files.interpreting.answers import NO_ANSWER
from labelfuse.files.interpreting.reading import Reading
from labelfuse.files.values.column import Column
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
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.kinds.question import Question
from labelfuse_models.kinds.stored import as_stored


def kind_of(read: Reading) -> QuestionKind:
    return read.kind(Question(read.classes, scale=read.scale, assumptions=read.assumptions))


def dataset_of(read: Reading) -> Dataset:
    read.check_has_votes()
    rows, kind = read.rows, kind_of(read)
    keep = slice(None) if read.current.all() else read.current  # a slice copies nothing
    task, annotator = rows.task.where(read.current), rows.annotator.where(read.current)
    # A dataset lists classes by name, and other labels as they are stored.
    stored = positions(read.classes) if kind.labels_are_classes else {}

    def numbered(keys: Iterable[str]) -> Indices:
        """Number these labels, and add NO_CLASS at the end for NO_ANSWER to find."""
        return np.array(
            [*(stored.setdefault(key, len(stored)) for key in keys), NO_CLASS], np.int32
        )

    encode = str if kind.labels_are_classes else kind.encode_label
    of_answer = numbered(str(encode(one)) for one in read.labels)

    def labels_in(column: Indices) -> Indices | None:
        if ((answers := column[keep]) == NO_ANSWER).all():
            return None
        if not rows.sides:
            return np.asarray(of_answer[answers])
        # An answer is stored with its sides, and gold without.
        given = np.flatnonzero(answers != NO_ANSWER)
        parts = [Column(side.values, side.codes[keep][given]) for side in rows.sides]
        parts.append(Column(list(read.labels), answers[given].astype(np.int32)))
        firsts, codes = Column.combinations(parts)
        keys = map(as_stored, zip(*(part.at(firsts) for part in parts), strict=True))
        found = np.full(len(answers), NO_CLASS)
        found[given] = numbered(keys)[codes]
        return found

    numbers = positions(task.values) if read.gold else {}
    gold = {
        numbers.setdefault(name, len(numbers)): int(of_answer[answer])
        for name, answer in read.gold.items()
    }
    label, second, suggested = map(labels_in, (rows.answer, rows.second_choice, rows.suggested))
    dataset = Dataset.build(
        classes=list(stored),
        annotators=annotator.values,
        tasks=list(numbers) or task.values,
        gold=gold,
        task=task.codes,
        annotator=annotator.codes,
        label=label,
        confidence=from_ratings(rows.confidence[keep], read.confidence_scale),
        second_choice=second,
        picked={
            numbers[t]: Picked[it.picked.name] for t, it in read.gold_details.items() if it.picked
        },
        distributions=(stated := read.distributions) and replace(stated, row=stated.row[keep]),
        assumptions=read.assumptions,
        suggested=suggested,
        moment=rows.moment[keep],
    )
    pairs = {name: as_stored(sorted(pair)) for name, pair in read.gold_pairs.items()}
    return kind.with_texts(kind.with_pairs(dataset, pairs), read.texts)


def seconds_of(read: Reading) -> Floats:
    """Give the time spent on each annotation, in the order of the dataset."""
    task, annotator, keep = read.rows.task, read.rows.annotator, read.current
    order = sorted_order(task.values, annotator.values, task.codes[keep], annotator.codes[keep])
    return np.asarray(read.rows.seconds[keep][order])
