"""What a classifier learns from and is judged on: texts with the crowd's labels."""

import io
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from labelfuse_models.core import selection
from labelfuse_models.core.counts import CountsSource, counts_in
from labelfuse_models.core.data import NO_CLASS, Annotations, Dataset, Floats, Indices, Mask
from labelfuse_models.core.model import Predictor
from labelfuse_models.core.probability import decide, leaders, set_to_gold
from labelfuse_models.errors import TooLittleData
from labelfuse_models.text.card import fingerprints

HELD_OUT_ONE_IN = 10
LEAST_TEXTS = 2


@dataclass(frozen=True)
class Examples:
    """For tags and ratings, `reference` and `from_the_rest` are rows of estimates, or of NaN."""

    classes: tuple[str, ...]
    tasks: list[str]
    texts: list[str]
    targets: Floats
    reference: NDArray[Any]
    """The class to score against: gold, or else `auto`'s label. NO_CLASS for a tie."""
    from_one: Floats
    """`auto`'s answer from one of the task's annotations, or from none if that is all it has."""
    from_the_rest: NDArray[Any]
    """Gold, or else `auto`'s label from the other annotations. NO_CLASS for a tie."""
    has_gold: Mask
    per_task: Indices
    revisions: Indices
    """Which edit of each text this is. They are only carried along."""

    def held_out(self) -> Mask:
        """None, if that would leave too little to train on."""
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
    """Chosen by text, so a text is on the same side in every task and on every day."""
    return np.asarray(_text_numbers(texts) % HELD_OUT_ONE_IN == 0)


def _text_numbers(texts: Sequence[str]) -> Indices:
    folded = [" ".join(text.casefold().split()) for text in texts]
    return (fingerprints(folded) >> np.uint64(1)).astype(np.intp)


def with_gold(probabilities: Floats, gold: Indices) -> Floats:
    return set_to_gold(probabilities.copy(), gold)


def labelled_rows(dataset: Dataset, texts: Collection[str]) -> Indices:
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
    dataset: Dataset,
    texts: Mapping[str, tuple[str, int]],
    *,
    labelling: Predictor,
    auto: Predictor,
    hard: bool,
    seed: int,
) -> Examples:
    """Gold overrules `labelling`. `texts` has each text with its revision."""
    rows = labelled_rows(dataset, texts)
    annotations, gold = dataset.annotations.take(rows), dataset.gold[rows]
    random_gold = selection.with_random_gold(dataset).gold[rows]
    counts, random = counts_in(dataset), np.random.default_rng(seed)
    targets = with_gold(labelling(annotations, counts), gold)
    if hard:
        # A tie is drawn, since always giving it to the first class would teach that class.
        drawn = (leaders(targets) * (1 + random.random(targets.shape))).argmax(axis=1)
        targets = with_gold(targets, drawn)

    can_spare_one = (random_gold != NO_CLASS) | (annotations.per_task > 1)
    shown = (annotations.random_arrival(random) == 0) & can_spare_one[annotations.task]
    tasks = [dataset.tasks[row] for row in rows.tolist()]
    return Examples(
        classes=annotations.classes,
        tasks=tasks,
        texts=[texts[task][0] for task in tasks],
        targets=targets,
        reference=_label(auto, annotations, counts, gold),
        from_one=auto(annotations.where(shown), counts),
        from_the_rest=_label(
            auto, annotations.where(~shown), counts, np.where(can_spare_one, gold, NO_CLASS)
        ),
        has_gold=gold != NO_CLASS,
        per_task=annotations.per_task,
        revisions=np.array([texts[task][1] for task in tasks]),
    )


def _label(
    auto: Predictor, annotations: Annotations, counts: CountsSource, gold: Indices
) -> Indices:
    label, is_tie = decide(with_gold(auto(annotations, counts), gold))
    return np.where(is_tie, NO_CLASS, label)
