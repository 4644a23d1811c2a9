"""The question "which of these classes apply?". A stored label lists their positions, in order."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import Any

import numpy as np
import orjson

from labelfuse_models.cells.reader import Note
from labelfuse_models.core.answers import Answers, Values
from labelfuse_models.core.counts import AnnotatorCounts
from labelfuse_models.core.data import Annotations, Dataset, Floats, Indices, Mask
from labelfuse_models.core.model import Model, Training
from labelfuse_models.core.probability import TIE_TOLERANCE
from labelfuse_models.errors import listing
from labelfuse_models.kinds import tags
from labelfuse_models.kinds.head import WithClassifier
from labelfuse_models.kinds.protocol import CLASS_PREFIX, Decisions, Results
from labelfuse_models.kinds.stored import as_stored, parse_all
from labelfuse_models.kinds.tags.cells import TagReader
from labelfuse_models.kinds.tags.head import TagHead
from labelfuse_models.kinds.wording import Measure, Wording
from labelfuse_models.workforce.values import Coarsening


class Tags(WithClassifier):
    name = "tags"
    label_type = list
    cells = TagReader
    head = TagHead
    least_classes = 1

    @property
    def classes(self) -> tuple[str, ...]:
        return self.question.classes

    def why_invalid(self, label: Any) -> str | None:
        if not isinstance(label, list) or not all(isinstance(one, str) for one in label):
            return "must be a list of tags, which may be empty"
        if unknown := [name for name in label if name not in self.question.position]:
            return f"{unknown[0]!r} is not a tag of this project, which has {listing(self.classes)}"
        return None

    def encode_label(self, label: Any) -> str:
        return as_stored(sorted({self.question.position[name] for name in label}))

    def decode_label(self, stored: Any, *, as_given: bool = False) -> list[str] | None:
        names = self.question.names if as_given else self.question.present
        return None if stored is None else sorted({names[one] for one in orjson.loads(stored)})

    @classmethod
    def with_classes(cls, label: Any, rename: Callable[[str], Any]) -> list[Any]:
        return sorted({rename(str(one)) for one in label}, key=str)

    def values(self, given: Annotations) -> Values:
        sets = parse_all(given.classes)
        row = [number for number, one in enumerate(sets) for _ in one]
        table = np.zeros((len(sets), len(self.classes)), dtype=np.bool_)
        table[row, self.question.column[list(chain.from_iterable(sets))]] = True
        return table

    def plain(self, answers: Answers) -> Floats:
        return tags.vote(answers)

    def answering(self, model: Model | None) -> Callable[[Annotations], Floats]:
        if model:  # a new name takes over what was learned under an old one
            new = {
                old: now for old, now in self.question.merged.items() if now not in model.classes
            }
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

    def rate_names(self) -> Sequence[str]:
        return self.classes

    def traits(self, model: Model, annotators: Sequence[str]) -> dict[str, Floats]:
        return tags.traits(model, annotators)

    def stored(self, values: Values, given: Annotations) -> list[str]:
        places = self.question.position_of_column.tolist()
        return [as_stored(sorted(compress(places, on))) for on in values.tolist()]

    def coarsening(self, answers: Answers) -> Coarsening:
        return tags.coarsening(answers)

    def further_scores(self, estimates: Floats, truth: Values) -> dict[str, float]:
        said = self.best(estimates)[0]
        in_either = said.sum() + truth.sum()
        return {"micro_f1": float(2 * (said & truth).sum() / in_either) if in_either else 1.0}

    def encode_estimates(self, estimates: Floats) -> list[str]:
        by_position = np.zeros((len(estimates), len(self.question.names)))
        by_position[:, self.question.position_of_column] = estimates
        return super().encode_estimates(by_position)

    def decode_estimates(self, stored: Sequence[str]) -> Floats:
        """A tag that was added since has no chance, and merged tags have their highest."""
        table = np.zeros((len(stored), len(self.classes)))
        for cells, chances in zip(table, parse_all(stored), strict=True):
            np.maximum.at(cells, self.question.column[: len(chances)], chances)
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

    def results(self, dataset: Dataset, estimates: Floats, note: Note) -> Results:
        labels = [list(compress(self.classes, on)) for on in self.best(estimates)[0].tolist()]
        chances = zip(self.classes, estimates.T, strict=True)
        return {"task": dataset.tasks, "labels": labels} | {CLASS_PREFIX + n: p for n, p in chances}

    def expected_gain(
        self, estimates: Floats, answers: Indices, annotator: AnnotatorCounts | None = None
    ) -> Floats:
        return tags.expected_gain(estimates, answers)

    def wording(self) -> Wording:
        return Wording(
            f"labels from {len(self.classes):,} tags",
            right="are right in every tag",
            right_means="A label counts as right only if it has exactly the expert's tags.",
            matching="have the same tags {} of the time",
            unit="tag",
            units="tags",
            measures=[Measure("micro_f1", "F1 over all tags", "{:.1%}")],
        )
