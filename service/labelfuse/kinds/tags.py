"""The question "which of these classes apply?". A stored label lists their positions, in order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import Any

import numpy as np
import orjson

from labelfuse.errors import listing
from labelfuse.kinds import tallies
from labelfuse.kinds.protocol import Decisions, StoredLabel
from labelfuse.kinds.valued import ValuedKind, as_stored, parse_all
from labelfuse_models import data, tags
from labelfuse_models.answers import Answers, Values
from labelfuse_models.counts import AnnotatorCounts
from labelfuse_models.data import NO_CLASS, Annotations, Dataset, Floats, Indices, Mask
from labelfuse_models.model import Model, Training
from labelfuse_models.probability import TIE_TOLERANCE
from labelfuse_models.reports.findings import Rate
from labelfuse_models.reports.rates import estimate_rates
from labelfuse_models.workforce.values import Coarsening


class Tags(ValuedKind):
    name = "tags"
    job_kinds = (*ValuedKind.job_kinds, "bert")

    def __init__(self, names: Sequence[str], merged: Mapping[str, str], *common: Any) -> None:
        """`names` has every tag there has been. Those in `merged` now stand for another."""
        super().__init__(*common)
        self._names, self._merged, self._index = names, merged, data.positions(names)
        self._present = [merged.get(name, name) for name in names]
        # The methods see only the present tags, each as a column, in sorted order.
        self.classes = tuple(sorted(set(self._present)))
        self.estimate_width = len(self.classes)
        self._column = data.look_up(self._present, data.positions(self.classes), missing=NO_CLASS)
        self._position_of_column = [self._index[name] for name in self.classes]

    def why_invalid(self, label: Any) -> str | None:
        if not isinstance(label, list):
            return "must be a list of tags, which may be empty"
        if unknown := [name for name in label if name not in self._index]:
            return f"{unknown[0]!r} is not a tag of this project, which has {listing(self.classes)}"
        return None

    def encode_label(self, label: Any) -> str:
        return as_stored(sorted({self._index[name] for name in label}))

    def decode_label(self, stored: Any, *, as_given: bool = False) -> list[str] | None:
        names = self._names if as_given else self._present
        return None if stored is None else sorted({names[one] for one in orjson.loads(stored)})

    def present_label(self, stored: Any) -> StoredLabel:
        return self.encode_label(self.decode_label(stored)) if self._merged else str(stored)

    def comparable(self, stored: Sequence[Any]) -> Floats:
        return tallies.numbered(stored)

    def values(self, given: Annotations) -> Values:
        sets = parse_all(given.classes)
        row = [number for number, one in enumerate(sets) for _ in one]
        table = np.zeros((len(sets), len(self.classes)), dtype=np.bool_)
        table[row, self._column[list(chain.from_iterable(sets))]] = True
        return table

    def plain(self, answers: Answers) -> Floats:
        return tags.vote(answers)

    def answering(self, model: Model | None) -> Callable[[Annotations], Floats]:
        if model:  # a new name takes over what was learned under an old one
            new = {old: now for old, now in self._merged.items() if now not in model.classes}
            model = replace(model, classes=tuple(new.get(name, name) for name in model.classes))
        predict = tags.load(model, self.classes)
        return lambda given: predict(self.answers(given))

    def fit(self, dataset: Dataset, training: Training) -> Model:
        answers = self.answers(dataset.annotations)
        return tags.fit(answers, self.truths(dataset), self.classes, training)

    def best(self, estimates: Floats) -> tuple[Values, Mask]:
        lead = estimates - 0.5
        return lead > TIE_TOLERANCE, np.asarray((np.abs(lead) <= TIE_TOLERANCE).any(axis=1))

    def certain_of(self, truth: Values) -> Floats:
        return truth.astype(np.float64)

    def chance_of(self, estimates: Floats, values: Values) -> Floats:
        return np.asarray(np.where(values, estimates, 1 - estimates).prod(axis=1))

    def rates(self, dataset: Dataset, model: Model | None) -> list[Rate]:
        def estimator(given: Annotations) -> tuple[Floats, Floats]:
            return (chances := self.answering(model)(given)), chances * (1 - chances)

        gold = self.truths(dataset)
        return estimate_rates(
            self.classes, dataset.annotations, estimator, (gold.task, gold.value * 1.0)
        )

    def traits(self, model: Model, annotators: Sequence[str]) -> dict[str, Floats]:
        return tags.traits(model, annotators)

    def is_right(self, values: Values, truth: Values) -> Mask:
        return np.asarray((values == truth).all(axis=1))

    def stored(self, values: Values, given: Annotations) -> list[str]:
        return [as_stored(sorted(compress(self._position_of_column, on))) for on in values.tolist()]

    def coarsening(self, answers: Answers) -> Coarsening:
        return tags.coarsening(answers)

    def further_scores(self, estimates: Floats, truth: Values) -> dict[str, float]:
        said = self.best(estimates)[0]
        in_either = said.sum() + truth.sum()
        return {"micro_f1": float(2 * (said & truth).sum() / in_either) if in_either else 1.0}

    def encode_estimates(self, estimates: Floats) -> list[str]:
        by_position = np.zeros((len(estimates), len(self._names)))
        by_position[:, self._position_of_column] = estimates
        return super().encode_estimates(by_position)

    def decode_estimates(self, stored: Sequence[str]) -> Floats:
        """A tag that was added since has no chance, and merged tags have their highest."""
        table = np.zeros((len(stored), len(self.classes)))
        for cells, chances in zip(table, parse_all(stored), strict=True):
            np.maximum.at(cells, self._column[: len(chances)], chances)
        return table

    def describe(self, dataset: Dataset, decisions: Decisions) -> list[dict[str, Any]]:
        columns = (decisions.label, decisions.confidence, decisions.estimates)
        return [
            {
                "label": self.decode_label(label),
                "confidence": confidence,
                "probabilities": dict(zip(self.classes, row, strict=True)),
            }
            for label, confidence, row in zip(*(one.tolist() for one in columns), strict=True)
        ]

    def expected_gain(
        self, estimates: Floats, answers: Indices, annotator: AnnotatorCounts | None = None
    ) -> Floats:
        return tags.expected_gain(estimates, answers)
