"""What spans and boxes share: a label lists regions, each with some numbers and a class.

A stored label has a row for each, in order, with those numbers and then the class's position.
"""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import orjson

from labelfuse_models.core.answers import Values
from labelfuse_models.core.data import Dataset, Indices
from labelfuse_models.errors import LONGEST_QUOTED, listing
from labelfuse_models.kinds.protocol import Decisions, Estimates
from labelfuse_models.kinds.stored import as_stored
from labelfuse_models.kinds.structured.estimate import Parts
from labelfuse_models.kinds.structured.kind import Structured
from labelfuse_models.kinds.wording import Measure, Wording

MOST_REGIONS = 1_000
PROBABILITY = "probability"
"""A label that was read may be posted again as it is, so this field is allowed and ignored."""


class Regions(Structured):
    label_type = list
    least_classes = 1
    region: ClassVar[str]
    """What one is called."""
    numbers: ClassVar[tuple[str, ...]]
    right_means: ClassVar[str]

    @abstractmethod
    def why_misplaced(self, numbers: Sequence[float]) -> str | None:
        """Say what is wrong with one region's numbers."""

    @abstractmethod
    def tidy(self, number: float) -> float:
        """Give the one way in which a number is stored."""

    def why_invalid(self, label: Any) -> str | None:
        if not isinstance(label, list):
            return f"must be a list of {self.name}, which may be empty"
        if len(label) > MOST_REGIONS:
            return f"has {len(label):,} {self.name}, and the limit is {MOST_REGIONS:,}"
        for index, one in enumerate(label):
            if cause := self._why_no_region(one):
                return f"{self.region} {index} {cause}"
        return None

    def _why_no_region(self, region: Any) -> str | None:
        fields = (*self.numbers, "class")
        if not isinstance(region, dict) or region.keys() - {PROBABILITY} != {*fields}:
            return f"must be an object with just the fields {listing(fields, most=len(fields))}"
        numbers = [region[name] for name in self.numbers]
        for name, one in zip(self.numbers, numbers, strict=True):
            if type(one) not in (int, float) or not abs(one) < 1e15:
                return f"must have a number as its {name}"
        if type(name := region["class"]) not in (str, int) or str(name) not in self._known:
            known = listing(self.question.classes)
            return (
                f"has the class {str(name)[:LONGEST_QUOTED]!r}, and this project has only {known}"
            )
        return self.why_misplaced(numbers)

    @property
    def _known(self) -> Mapping[str, int]:
        return self.question.position

    def encode_label(self, label: Any) -> str:
        return self._encoded(
            (*(self.tidy(one[name]) for name in self.numbers), self._known[str(one["class"])])
            for one in label
        )

    def _encoded(self, rows: Iterable[tuple[float, ...]]) -> str:
        return as_stored(sorted(set(rows)))

    def decode_label(self, stored: Any, *, as_given: bool = False) -> list[dict[str, Any]] | None:
        if stored is None:
            return None
        names, size = self.question.names if as_given else self.question.present, len(self.numbers)
        rows = sorted({(*row[:size], names[row[size]]) for row in orjson.loads(stored)})
        return [dict(zip((*self.numbers, "class"), row, strict=True)) for row in rows]

    def present_label(self, stored: Any) -> Any:
        if stored is None or not self.question.merged:
            return stored
        size, present = len(self.numbers), self.question.present
        return self._encoded(
            (*row[:size], self._known[present[row[size]]], *row[size + 1 :])
            for row in orjson.loads(stored)
        )

    def further_scores(self, estimates: Estimates, truth: Values) -> dict[str, float]:
        labels = self.best(estimates)[0]
        common = sum(map(len, map(self.form.pairs, labels, truth)))
        in_either = sum(map(len, labels)) + sum(map(len, truth))
        return {"micro_f1": 2 * common / in_either if in_either else 1.0}

    def count_parts(self, label: str, truth: str) -> Indices:
        ours, theirs = self._comparable(orjson.loads(label), orjson.loads(truth))
        common = [ours[at] for at, _ in self.form.pairs(ours, theirs)]
        columns = ([one.column for one in parts] for parts in (common, ours, theirs))
        size = len(self.question.classes)
        return np.array([np.bincount(np.array(one, np.intp), minlength=size) for one in columns])

    def _comparable(self, one: list[Any], other: list[Any]) -> tuple[Parts, Parts]:
        return self.parts_in(one), self.parts_in(other)

    def describe(self, dataset: Dataset, decisions: Decisions) -> list[dict[str, Any]]:
        fields, classes, size = (
            (*self.numbers, "class", PROBABILITY),
            self.question.classes,
            len(self.numbers),
        )

        def shown(parts: Parts, chances: Sequence[float]) -> list[dict[str, Any]]:
            return [
                dict(zip(fields, (*one[:size], classes[one.column], chance), strict=True))
                for one, chance in zip(parts, chances, strict=True)
            ]

        return [
            {
                "label": shown(one.label, one.chances),
                "alternatives": shown(one.others, one.other_chances),
                "confidence": confidence,
                "probabilities": {},
            }
            for one, confidence in zip(
                decisions.estimates, decisions.confidence.tolist(), strict=True
            )
        ]

    @classmethod
    def chances_by_class(cls, label: Mapping[str, Any]) -> dict[str, float]:
        chances = defaultdict(list)
        for one in label["label"]:
            chances[one["class"]].append(one[PROBABILITY])
        return {name: sum(own) / len(own) for name, own in chances.items()}

    def wording(self) -> Wording:
        return Wording(
            f"labels with {self.name}",
            right=f"are right in every {self.region}",
            right_means=self.right_means,
            matching=f"agree with a mean F1 of {{}} over their {self.name}",
            counted=self.name,
            measures=[Measure("micro_f1", f"F1 over all {self.name}", "{:.1%}")],
        )
