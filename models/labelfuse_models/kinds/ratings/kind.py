"""The question "how much, on this scale?". A stored label is a JSON list of the one number."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from labelfuse_models.cells.reader import Note
from labelfuse_models.core.answers import Answers, Values
from labelfuse_models.core.counts import AnnotatorCounts
from labelfuse_models.core.data import Annotations, Dataset, Floats, Indices, Mask
from labelfuse_models.core.model import Model, Training
from labelfuse_models.errors import LONGEST_QUOTED
from labelfuse_models.kinds import ratings
from labelfuse_models.kinds.head import WithClassifier
from labelfuse_models.kinds.protocol import Decisions, Results
from labelfuse_models.kinds.question import USUAL_TOLERANCE, Question
from labelfuse_models.kinds.ratings.cells import RatingReader
from labelfuse_models.kinds.ratings.head import RatingHead
from labelfuse_models.kinds.wording import Measure, Wording
from labelfuse_models.workforce.values import Coarsening

NOTICEABLE = 0.01
"""As a share of the scale. An estimate that moves less makes no entry in the feed of changes."""

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)")
_ROUNDING = 1 + 1e-9


class Rating(WithClassifier):
    name = "rating"
    methods = ("auto", "mean")
    label_type = float
    cells = RatingReader
    head = RatingHead
    has_scale = True

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        lowest, highest = question.scale or (0, 1)
        self.scale: ratings.Scale = (lowest, highest)
        self._width = highest - lowest
        usual = USUAL_TOLERANCE * self._width
        self.tolerance = usual if question.tolerance is None else question.tolerance
        # Not the project's tolerance, which may change after the statistics have been counted.
        self.matching_distance = usual * _ROUNDING

    def why_invalid(self, label: Any) -> str | None:
        lowest, highest = self.scale
        if isinstance(label, list) or (isinstance(label, str) and not _NUMBER.fullmatch(label)):
            shown = "a list" if isinstance(label, list) else repr(label[:LONGEST_QUOTED])
            return f"{shown} is not a number, and this project's scale is {lowest:g} to {highest:g}"
        if not lowest <= float(label) <= highest:
            shown = str(label)[:LONGEST_QUOTED]
            return f"{shown} is off this project's scale, which is {lowest:g} to {highest:g}"
        return None

    def encode_label(self, label: Any) -> str:
        return f"[{float(label) + 0.0!r}]"  # the sum makes -0.0 the same as 0.0

    def decode_label(self, stored: Any, *, as_given: bool = False) -> float | None:
        return None if stored is None else float(stored[1:-1])

    def are_alike(self, one: Any, other: Any, *, closely: bool = False) -> bool:
        gap = abs(float(one[1:-1]) - float(other[1:-1]))
        return gap <= (NOTICEABLE * self._width if closely else self.tolerance * _ROUNDING)

    def comparable(self, stored: Sequence[Any]) -> Floats:
        return np.array([float(one[1:-1]) for one in stored], dtype=np.float64)

    def values(self, given: Annotations) -> Values:
        return self.comparable(given.classes)

    def plain(self, answers: Answers) -> Floats:
        return ratings.mean(answers, self.scale)

    def answering(self, model: Model | None) -> Callable[[Annotations], Floats]:
        predict = ratings.load(model, self.scale)
        return lambda given: predict(self.answers(given))

    def fit(self, dataset: Dataset, training: Training) -> Model:
        answers = self.answers(dataset.annotations)
        return ratings.fit(answers, self.truths(dataset), self.scale, training)

    def best(self, estimates: Floats) -> tuple[Values, Mask]:
        return estimates[:, 0], np.zeros(len(estimates), dtype=np.bool_)

    def certain_of(self, truth: Values) -> Floats:
        return np.column_stack([truth, np.zeros(len(truth))])

    def chance_of(self, estimates: Floats, values: Values) -> Floats:
        return ratings.chance_of(estimates, values, self.tolerance, self.scale)

    def support(self, estimates: Floats, decided_from: Floats) -> Floats:
        """A rating moves with every answer, so each estimate speaks of its own."""
        return self.chance_of(estimates, estimates[:, 0])

    def as_seen(self, estimates: Floats, answers: Values) -> Floats:
        return (estimates[:, :1] - self.scale[0]) / self._width

    def rate_names(self) -> Sequence[str]:
        return ["mean"]

    def moments(self, estimates: Floats) -> tuple[Floats, Floats]:
        return estimates[:, :1], estimates[:, 1:] ** 2

    def traits(self, model: Model, annotators: Sequence[str]) -> dict[str, Floats]:
        return ratings.traits(model, annotators)

    def is_right(self, values: Values, truth: Values) -> Mask:
        return np.asarray(np.abs(values - truth) <= self.tolerance * _ROUNDING)

    def stored(self, values: Values, given: Annotations) -> list[str]:
        return [f"[{one!r}]" for one in values.tolist()]

    def coarsening(self, answers: Answers) -> Coarsening:
        return ratings.coarsening(answers)

    def further_scores(self, estimates: Floats, truth: Values) -> dict[str, float]:
        return {"rmse": float(np.sqrt(np.mean((estimates[:, 0] - truth) ** 2)))}

    def describe(self, dataset: Dataset, decisions: Decisions) -> list[dict[str, Any]]:
        bounds = ratings.interval(decisions.estimates, self.scale)
        columns = (decisions.estimates[:, 0], *bounds, decisions.confidence)
        return [
            {"label": label, "low": low, "high": high, "confidence": sure, "probabilities": {}}
            for label, low, high, sure in zip(*(one.tolist() for one in columns), strict=True)
        ]

    def results(self, dataset: Dataset, estimates: Floats, note: Note) -> Results:
        low, high = ratings.interval(estimates, self.scale)
        return {"task": dataset.tasks, "label": estimates[:, 0], "low": low, "high": high}

    def expected_gain(
        self, estimates: Floats, answers: Indices, annotator: AnnotatorCounts | None = None
    ) -> Floats:
        return ratings.expected_gain(estimates, answers, self.scale)

    @classmethod
    def detail_columns(cls, classes: Sequence[str]) -> dict[str, type]:
        return {"low": float, "high": float}

    @classmethod
    def details(cls, label: Mapping[str, Any]) -> list[Any]:
        return [label["low"], label["high"]]

    def decode_estimates(self, stored: Sequence[str]) -> Floats:
        return super().decode_estimates(stored).reshape(-1, 2)

    def wording(self) -> Wording:
        (lowest, highest), tolerance = self.scale, self.tolerance
        digits = max(3 - math.ceil(math.log10(self._width)), 0)
        return Wording(
            f"ratings from {lowest:g} to {highest:g}",
            right=f"are right to within {tolerance:g}",
            right_means=f"A rating counts as right if it is within {tolerance:g} of the expert's.",
            matching=f"lie within {USUAL_TOLERANCE * self._width:g} of each other {{}} of the time",
            measures=[
                Measure("mae", "mean distance from the expert", f"{{:.{digits}f}}"),
                Measure("rmse", "root mean square error", f"{{:.{digits}f}}"),
                Measure("bias", "mean excess over the expert", f"{{:+z.{digits}f}}"),
            ],
        )
