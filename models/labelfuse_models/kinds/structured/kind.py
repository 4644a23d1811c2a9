"""A kind of question whose answers have parts. A value is a tuple of them."""

import zlib
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from labelfuse_models.core.answers import Answers, Values
from labelfuse_models.core.counts import FIELDS, AnnotatorCounts, Counts
from labelfuse_models.core.data import (
    Annotations,
    Dataset,
    Floats,
    Indices,
    Mask,
    positions,
)
from labelfuse_models.core.model import Model, Training
from labelfuse_models.kinds.protocol import Estimates, QuestionKind
from labelfuse_models.kinds.stored import as_stored, parse_all
from labelfuse_models.kinds.structured import learning
from labelfuse_models.kinds.structured.answering import Aggregator, vote
from labelfuse_models.kinds.structured.estimate import Estimate, Parts, objects
from labelfuse_models.kinds.structured.form import Form
from labelfuse_models.kinds.structured.likeness import OfParts, backing, with_others
from labelfuse_models.workforce import Workforce
from labelfuse_models.workforce.values import Coarsening, weighed, weighed_for_training

COARSE_CLASSES, DIRECTIONS = 16, 64
ANSWER_CELLS = 200
"""About how many numbers it takes to work out one answer."""


class Structured(QuestionKind):
    form: ClassVar[Form]
    has_parts = True
    full_credit = 1_000

    @abstractmethod
    def parts_in(self, stored: list[Any]) -> Parts:
        """Read a stored label, which has been parsed."""

    def parts_of(self, stored: str) -> Parts:
        return self.parts_in(parse_all([stored])[0])

    # How stored answers become arrays.

    def values(self, given: Annotations) -> Values:
        return objects(map(self.parts_in, parse_all(given.classes)))

    def _values_on(self, given: Annotations, labels: Indices, tasks: Indices) -> Values:
        """Read just these of `given.classes`, each as an answer to that task."""
        stored = [given.classes[one] for one in labels.tolist()]
        return objects(map(self.parts_in, parse_all(stored)))

    def answers(self, given: Annotations) -> Answers:
        unread = self._unread(given)
        if shown := unread.suggested:
            shown = shown._replace(value=self._values_on(given, shown.value, given.task))
        value = self._values_on(given, given.label, given.task)
        return replace(unread, value=value, suggested=shown)

    def _unread(self, given: Annotations) -> Answers:
        """Each value is only its label's number, which is enough to weigh the answers."""
        return self._with_values(given, np.arange(given.n_classes))

    def _true_values(self, dataset: Dataset, tasks: Indices) -> Values:
        return self._values_on(dataset.annotations, dataset.gold[tasks], tasks)

    def coarsening(self, answers: Answers) -> Coarsening:
        def class_of(value: Parts) -> int:
            return zlib.crc32(" ".join(map(self.form.signature, value)).encode()) % COARSE_CLASSES

        return Coarsening(COARSE_CLASSES, lambda it: np.array(list(map(class_of, it)), np.intp))

    # How a model is fitted, and how it answers.

    def plain(self, answers: Answers) -> Estimates:
        return vote(self.form, answers)

    def baseline(self, given: Annotations, workforce: Workforce | None = None) -> Estimates:
        of_chunk = super().baseline
        return np.concatenate([of_chunk(one, workforce) for one in given.chunks(ANSWER_CELLS)])

    def fit(self, dataset: Dataset, training: Training) -> Model:
        given, truths, classes = dataset.annotations, self.truths(dataset), self.question.classes
        answers = self.answers(given)
        answers, workforce = weighed_for_training(
            answers, truths, self.coarsening(answers), given.label
        )
        fitted = learning.fit(self.form, answers, truths, len(classes), training)
        return Model(
            self.name, classes, given.annotators, {**fitted.arrays(), **workforce.arrays()}
        )

    def answering(self, model: Model | None) -> Callable[[Annotations], Estimates]:
        aggregate, workforce = self._aggregator(model), Workforce.stored_in(model)

        def answer(given: Annotations) -> Estimates:
            weights = weighed(self._unread(given), workforce, given.label).weights
            return aggregate(replace(self.answers(replace(given, suggested=None)), weight=weights))

        return lambda given: np.concatenate(list(map(answer, given.chunks(ANSWER_CELLS))))

    def _aggregator(self, model: Model | None) -> Aggregator:
        if model is None:
            return Aggregator.untrained(self.form, len(self.question.classes))
        # A new name takes over what was learned under an old one.
        new = {old: now for old, now in self.question.merged.items() if now not in model.classes}
        model = replace(model, classes=tuple(new.get(name, name) for name in model.classes))
        return Aggregator.stored_in(model, self.form, self.question.classes)

    # How a label is decided, and when it is right.

    def best(self, estimates: Estimates) -> tuple[Values, Mask]:
        is_tie = np.array([one.is_tie for one in estimates], np.bool_)
        return objects(one.label for one in estimates), is_tie

    def certain_of(self, truth: Values) -> Estimates:
        return objects(Estimate(one, (1.0,) * len(one), 1.0) for one in truth)

    def chance_of(self, estimates: Estimates, values: Values) -> Floats:
        both = zip(estimates, values, strict=True)
        return np.array([one.chance_of(value, self.form.pairs) for one, value in both], np.float64)

    def is_right(self, values: Values, truth: Values) -> Mask:
        return np.array(list(map(self.form.is_same, values, truth)), np.bool_)

    def are_alike(self, one: Any, other: Any, *, closely: bool = False) -> bool:
        if one == other or one is None or other is None:
            return bool(one == other)
        return self._are_alike(*parse_all([one, other]), closely=closely)

    @abstractmethod
    def _are_alike(self, one: list[Any], other: list[Any], *, closely: bool) -> bool: ...

    def likeness(self, values: Values, truth: Values) -> Floats:
        return np.array(list(map(self.form.similarity, values, truth)), np.float64)

    def expected_likeness(self, estimates: Estimates, values: Values) -> Floats:
        return self.likeness(values, self.best(estimates)[0])

    def expected_gain(
        self, estimates: Estimates, answers: Indices, annotator: AnnotatorCounts | None = None
    ) -> Floats:
        """The doubt of a task's parts, which levels off so that long tasks do not take all."""
        doubt = np.array(
            [sum(p * (1 - p) for p in (*one.chances, *one.other_chances)) for one in estimates]
        )
        doubt = doubt + (1 - np.array([one.confidence for one in estimates])) / 4
        return np.asarray(doubt / (1 + doubt) / (1 + answers))

    # How labels are shown and kept.

    @classmethod
    def detail_columns(cls, classes: Sequence[str]) -> dict[str, type]:
        return {}

    @classmethod
    def details(cls, label: Mapping[str, Any]) -> list[Any]:
        return [label[name] for name in cls.detail_columns(())]

    def encode_estimates(self, estimates: Estimates) -> list[str]:
        place = self.question.position_of_column.tolist() or [0]

        def rows(parts: Parts) -> list[list[Any]]:
            return [list(one._replace(column=place[one.column])) for one in parts]

        return [
            as_stored(list(one._replace(label=rows(one.label), others=rows(one.others))))
            for one in estimates
        ]

    def decode_estimates(self, stored: Sequence[str]) -> Estimates:
        column = self.question.column.tolist() or [0]

        def parts(rows: Parts) -> Parts:
            read = map(self.form.part_type._make, rows)
            return tuple(one._replace(column=column[one.column]) for one in read)

        kept = map(Estimate._make, parse_all(stored))
        return objects(it._replace(label=parts(it.label), others=parts(it.others)) for it in kept)

    # How annotators are credited and reported on.

    def count(
        self, tasks: Sequence[Mapping[str, Any]], gold: Sequence[Any], names: Sequence[str]
    ) -> Counts:
        """Labels count as they are given, so a count can still be undone after a merge."""
        if self.question.merged:
            return type(self)(replace(self.question, merged={})).count(tasks, gold, names)
        row, table = positions(names), np.zeros((len(names) + 1, len(FIELDS)), dtype=np.int64)
        fields = ("given", "on_gold", "right_on_gold", "pairs", "agreeing_pairs")
        columns, similarity = list(map(FIELDS.index, fields)), self.form.similarity
        for labels, truth in zip(tasks, gold, strict=True):
            authors = sorted(labels)
            said = list(map(self.parts_in, parse_all([labels[who] for who in authors])))
            true = None if truth is None else self.parts_of(truth)
            for who, one, backed in zip(authors, said, with_others(said, similarity), strict=True):
                right = 0 if true is None else round(self.full_credit * similarity(one, true))
                counts = (
                    1,
                    true is not None,
                    right,
                    len(said) - 1,
                    round(self.full_credit * backed),
                )
                table[row.get(who, -1), columns] += counts
        return table[:-1, None]

    def backing(self, given: Annotations) -> Floats:
        return backing(self.answers(given), self.form.similarity)

    def agreement(self) -> OfParts:
        return OfParts(self.answers, self.form.similarity)

    def as_seen(self, estimates: Estimates, answers: Values) -> Floats:
        """Each part points in a direction of its own, and one that the answer has in that one's."""
        table = np.zeros((len(estimates), DIRECTIONS))
        for row, estimate, answer in zip(table, estimates, answers, strict=True):
            theirs = dict(self.form.pairs(estimate.label, answer))
            for at, (part, chance) in enumerate(zip(estimate.label, estimate.chances, strict=True)):
                named = self.form.signature(answer[theirs[at]] if at in theirs else part)
                direction, is_back = divmod(_scrambled(named) % (2 * DIRECTIONS), 2)
                row[direction] += (-chance if is_back else chance) / len(estimate.label) ** 0.5
        return table

    def traits(self, model: Model, annotators: Sequence[str]) -> dict[str, Floats]:
        fitted = self._aggregator(model)
        habits = fitted.habits
        found = {"recall": habits.recall, "invention_rate": habits.inventions.sum(axis=1)}
        found |= {"wrong_class": 1 - habits.right_class} if len(model.classes) > 1 else {}
        found |= self.form.traits(fitted.learned, habits.shapes)
        return model.of_annotators(annotators, **{name: it[:-1] for name, it in found.items()})


def _scrambled(name: str) -> int:
    """A checksum alone is linear, so similar names would share their last bits too often."""
    return zlib.crc32(name.encode()) * 2654435761 >> 16
