"""What a classifier learns from and is judged on: texts with the crowd's labels."""

import io
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from labelfuse_models.core import selection
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import NO_CLASS, Dataset, Floats, Indices, Mask
from labelfuse_models.core.model import Predictor
from labelfuse_models.errors import TooLittleData
from labelfuse_models.kinds.head import Head, References
from labelfuse_models.text.card import fingerprints

HELD_OUT_ONE_IN = 10
LEAST_TEXTS = 2


@dataclass(frozen=True)
class Examples:
    classes: tuple[str, ...]
    """The names of the network's outputs."""
    tasks: list[str]
    texts: list[str]
    targets: Floats
    reference: References
    """What to score against: gold, or else `auto`'s answer."""
    from_one: Floats
    """`auto`'s answer from one of the task's annotations, or from none if that is all it has."""
    from_the_rest: References
    """Gold, or else `auto`'s answer from the other annotations."""
    has_gold: Mask
    per_task: Indices
    revisions: Indices
    """Which edit of each text this is. They are only carried along."""

    def held_out(self) -> Mask:
        """Mark the held-out examples. There are none if too little would be left to train on."""
        held_out = is_held_out(self.texts)
        return np.asarray(held_out & ((~held_out).sum() >= LEAST_TEXTS))

    def folds(self, count: int) -> Indices:
        return np.asarray(_text_numbers(self.texts) // HELD_OUT_ONE_IN % count, dtype=np.intp)

    def texts_at(self, rows: Indices) -> list[str]:
        return [self.texts[row] for row in rows.tolist()]

    def tasks_at(self, rows: Indices) -> list[str]:
        return [self.tasks[row] for row in rows.tolist()]

    def dump(self) -> bytes:
        names = json.dumps([self.classes, self.tasks, self.texts]).encode()
        arrays = {one.name: getattr(self, one.name) for one in fields(self)[3:]}
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, names=np.frombuffer(names, dtype=np.uint8), **arrays)
        return file.getvalue()

    @classmethod
    def parse(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            arrays = dict(archive)
        classes, tasks, texts = json.loads(arrays.pop("names").tobytes())
        return cls(tuple(classes), tasks, texts, **arrays)


def is_held_out(texts: Sequence[str]) -> Mask:
    """Hold out by a text's hash, so it is on the same side in every task and on every day."""
    return np.asarray(_text_numbers(texts) % HELD_OUT_ONE_IN == 0)


def _text_numbers(texts: Sequence[str]) -> Indices:
    folded = [" ".join(text.casefold().split()) for text in texts]
    return (fingerprints(folded) >> np.uint64(1)).astype(np.intp)


def _labelled_rows(dataset: Dataset, texts: Collection[str]) -> Indices:
    """The tasks that have a text, and gold or annotations."""
    rows = np.flatnonzero([task in texts for task in dataset.tasks])
    rows = rows[(dataset.gold[rows] != NO_CLASS) | (dataset.annotations.per_task[rows] > 0)]
    if len(rows) < LEAST_TEXTS:
        raise TooLittleData(
            f"bert needs at least {LEAST_TEXTS} tasks that have both a text and annotations or "
            f"gold, and there are {len(rows)}; {len(texts)} tasks have a text"
        )
    return np.asarray(rows)


def gather(
    head: Head,
    dataset: Dataset,
    texts: Mapping[str, tuple[str, int]],
    *,
    labelling: Predictor,
    auto: Predictor,
    hard: bool,
    seed: int,
) -> Examples:
    """Gold overrules `labelling`. `texts` has each text with its revision."""
    counts, random = counts_in(dataset), np.random.default_rng(seed)
    part = dataset.take(_labelled_rows(dataset, texts))
    given, with_gold = part.annotations, head.kind.with_gold
    labels = with_gold(part, labelling(given, counts))
    targets = head.targets(head.hardened(labels, random) if hard else labels)

    # One annotation needs something independent to be judged by.
    can_spare_one = (selection.with_random_gold(part).gold != NO_CLASS) | (given.per_task > 1)
    shown = (given.random_arrival(random) == 0) & can_spare_one[given.task]
    rest = with_gold(part.hiding_gold(~can_spare_one), auto(given.where(~shown), counts))
    is_judged = (can_spare_one & (given.per_task > 0)) | head.trusts_lone_answers
    return Examples(
        classes=head.outputs,
        tasks=list(part.tasks),
        texts=[texts[task][0] for task in part.tasks],
        targets=targets,
        reference=head.references(with_gold(part, auto(given, counts)), np.ones_like(is_judged)),
        from_one=auto(given.where(shown), counts),
        from_the_rest=head.references(rest, is_judged),
        has_gold=part.gold != NO_CLASS,
        per_task=given.per_task,
        revisions=np.array([texts[task][1] for task in part.tasks]),
    )
