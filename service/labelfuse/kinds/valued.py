"""What ratings, tags and comparisons share: an answer is a value, and is stored as a JSON list.

The `classes` of their datasets are the distinct stored labels that occur, and each kind turns those
into the arrays that its methods read.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, cast

import numpy as np
import orjson

from labelfuse import clock
from labelfuse.errors import Fault
from labelfuse.kinds import faults, tallies
from labelfuse.kinds.agreement import OfValues
from labelfuse.kinds.columns import AnswerColumns, as_positions
from labelfuse.kinds.protocol import Answer, Decisions, LiveModelsOf, PostedAnswer, StoredLabel
from labelfuse_models import stopping
from labelfuse_models.answers import Answers, Suggestions, Truths, Values
from labelfuse_models.confidence import from_ratings
from labelfuse_models.counts import AnnotatorCounts, Counts, CountsSource
from labelfuse_models.data import NO_CLASS, Annotations, Assumptions, Dataset, Floats, Indices, Mask
from labelfuse_models.errors import UnreadableModel
from labelfuse_models.model import Device, Model, Predictor, Training
from labelfuse_models.reports.findings import Flag, Rate, Report
from labelfuse_models.workforce import Workforce
from labelfuse_models.workforce.values import Coarsening, as_classes, independent, weighed


@dataclass(frozen=True)
class ValuedPredictor:
    answer: Callable[[Annotations], Floats]
    model: Model | None = None

    def __call__(self, annotations: Annotations, _counts: CountsSource, /) -> Floats:
        return self.answer(annotations)


def as_stored(values: Sequence[Any]) -> str:
    return orjson.dumps(values).decode()


def parse_all(stored: Sequence[str]) -> list[Any]:
    return list(orjson.loads(f"[{','.join(stored)}]"))


class ValuedKind(ABC):
    name: ClassVar[str]
    methods: ClassVar[tuple[str, ...]] = ("auto", "majority")
    job_kinds: ClassVar[tuple[str, ...]] = ("auto", "report")
    estimate_width: int
    """How many numbers a predictor gives for a task."""
    counted_labels = np.array([0])
    matching_distance = 0.0
    """How far apart two of `comparable` may be, and still match in annotators' statistics."""

    def __init__(
        self,
        confidence_scale: tuple[float, float] | None,
        stop_rule: stopping.StopRule,
        assumptions: Assumptions,
    ) -> None:
        self._confidence_scale, self._assumptions = confidence_scale, assumptions
        self._stop_rule = stop_rule

    @abstractmethod
    def why_invalid(self, label: Any) -> str | None: ...

    @abstractmethod
    def encode_label(self, label: Any) -> str: ...

    @abstractmethod
    def decode_label(self, stored: Any, *, as_given: bool = False) -> Any: ...

    @abstractmethod
    def comparable(self, stored: Sequence[Any]) -> Floats:
        """Give numbers that lie together where these labels of one task match."""

    @abstractmethod
    def values(self, given: Annotations) -> Values:
        """Give the value of each of `given.classes`, as `Answers` holds it."""

    @abstractmethod
    def plain(self, answers: Answers) -> Floats:
        """Answer with the mean, the vote or the share of wins."""

    @abstractmethod
    def answering(self, model: Model | None) -> Callable[[Annotations], Floats]: ...

    @abstractmethod
    def fit(self, dataset: Dataset, training: Training) -> Model: ...

    @abstractmethod
    def best(self, estimates: Floats) -> tuple[Values, Mask]:
        """Give each task's likeliest value, and whether another is just as likely."""

    @abstractmethod
    def certain_of(self, truth: Values) -> Floats:
        """Give the estimates that leave no doubt of these values."""

    @abstractmethod
    def chance_of(self, estimates: Floats, values: Values) -> Floats:
        """Say how likely each value is to count as right."""

    @abstractmethod
    def is_right(self, values: Values, truth: Values) -> Mask: ...

    @abstractmethod
    def stored(self, values: Values, given: Annotations) -> list[str]:
        """Encode a value for each task."""

    @abstractmethod
    def coarsening(self, answers: Answers) -> Coarsening: ...

    @abstractmethod
    def traits(self, model: Model, annotators: Sequence[str]) -> dict[str, Floats]:
        """Give what the model knows of each annotator's habits, which is NaN for a stranger."""

    @abstractmethod
    def describe(self, dataset: Dataset, decisions: Decisions) -> list[dict[str, Any]]: ...

    @abstractmethod
    def expected_gain(
        self, estimates: Floats, answers: Indices, annotator: AnnotatorCounts | None = None
    ) -> Floats: ...

    def faults_in(self, answers: Sequence[PostedAnswer]) -> Iterator[Fault]:
        for index, one in enumerate(answers):
            for name, label in (
                ("label", one.label),
                ("suggested", getattr(one, "suggested", None)),
            ):
                if label is not None and (cause := self.why_invalid(label)):
                    yield Fault(("annotations", index, name), cause)
        yield from faults.misplaced_fields(answers, self.name, "annotations")
        yield from faults.confidence_faults(answers, self._confidence_scale)

    def encode(self, answer: PostedAnswer) -> Answer:
        moment = clock.to_microseconds(answer.annotated_at) if answer.annotated_at else None
        if answer.label is None:
            return Answer(None, annotated_at=moment)
        label = self._encode_answer(answer, answer.label)
        if (shown := getattr(answer, "suggested", None)) is not None:
            shown = self._encode_answer(answer, shown)
        return Answer(label, answer.confidence, None, moment, answer.seconds, None, shown)

    def _encode_answer(self, answer: Any, label: Any) -> str:
        return self.encode_label(label)

    def decode(self, row: Mapping[str, Any], *, as_given: bool = False) -> dict[str, Any]:
        labels = ("label", "suggested")
        return {**row, **{one: self.decode_label(row[one], as_given=as_given) for one in labels}}

    def present_label(self, stored: Any) -> StoredLabel:
        return str(stored)

    def are_alike(self, one: Any, other: Any, *, closely: bool = False) -> bool:
        return bool(one == other)

    def dataset(self, columns: AnswerColumns) -> Dataset:
        task, annotator, label, confidence, _, moment, suggested = columns.table[:7]
        return Dataset.build(
            classes=list(columns.labels),
            annotators=list(columns.annotators),
            tasks=list(columns.tasks),
            gold=columns.gold,
            picked=columns.picked,
            task=task,
            annotator=annotator,
            label=label,
            confidence=from_ratings(confidence, self._confidence_scale),
            assumptions=self._assumptions,
            suggested=as_positions(suggested),
            moment=moment,
        )

    def label_at(self, given: Annotations, position: int) -> Any:
        return self.decode_label(given.classes[position])

    def answers(self, given: Annotations) -> Answers:
        values, shown = self.values(given), given.suggested
        return Answers(
            *(given.annotators, given.is_machine, given.n_tasks, given.task, given.annotator),
            value=values[given.label],
            suggested=None if shown is None else Suggestions(shown != NO_CLASS, values[shown]),
            moment=given.moment,
            lapses=given.assumptions.lapses,
        )

    def truths(self, dataset: Dataset) -> Truths:
        task = np.flatnonzero(dataset.gold != NO_CLASS)
        picked = np.zeros_like(task) if dataset.picked is None else dataset.picked[task]
        return Truths(task, self._true_values(dataset, task), picked)

    def _true_values(self, dataset: Dataset, tasks: Indices) -> Values:
        return self.values(dataset.annotations)[dataset.gold[tasks]]

    def as_classes(self, dataset: Dataset) -> Dataset:
        answers = self.answers(dataset.annotations)
        coarse = as_classes(answers, self.truths(dataset), self.coarsening(answers))
        return replace(coarse, tasks=dataset.tasks)

    def baseline(self, given: Annotations, workforce: Workforce | None = None) -> Floats:
        answers = self.answers(given)
        return self.plain(independent(weighed(answers, workforce)) if workforce else answers)

    def untrained(self, method: str) -> Predictor | None:
        return ValuedPredictor(self.answering(None) if method == "auto" else self.baseline)

    def load(self, model: Model, device: Device) -> Predictor:
        if model.kind != self.name:
            raise UnreadableModel(f"it is a model of the kind {model.kind!r}, not {self.name!r}")
        return ValuedPredictor(self.answering(model), model)

    def train(
        self, job_kind: str, dataset: Dataset, training: Training, live: LiveModelsOf
    ) -> Iterator[dict[str, Any]]:
        from labelfuse.kinds.valued_training import train_and_judge  # only a job needs it

        yield train_and_judge(self, dataset, training, live("auto"))

    def further_scores(self, estimates: Floats, truth: Values) -> dict[str, float]:
        """Give the held-out scores that only this kind has."""
        return {}

    def decide(self, dataset: Dataset, estimates: Floats, *, gold_wins: bool) -> Decisions:
        given, is_gold = dataset.annotations, (dataset.gold != NO_CLASS) & gold_wins
        gold = np.flatnonzero(is_gold)
        if len(gold):
            estimates = estimates.copy()
            estimates[gold] = self.certain_of(self._true_values(dataset, gold))
        values, is_tie = self.best(estimates)
        confidence = self.chance_of(estimates, values)
        label = np.array(self.stored(values, given), dtype=object)
        label[gold] = [self.present_label(given.classes[one]) for one in dataset.gold[gold]]
        status = self._stop_rule.of_tasks(confidence, given)
        status[gold] = stopping.DONE
        return Decisions(estimates, label, confidence, is_tie, is_gold, status)

    def support(self, estimates: Floats, decided_from: Floats) -> Floats:
        values = self.best(decided_from[None])[0]
        return self.chance_of(estimates, np.repeat(values, len(estimates), axis=0))

    def encode_estimates(self, estimates: Floats) -> list[str]:
        return [as_stored(row) for row in estimates.tolist()]

    def decode_estimates(self, stored: Sequence[str]) -> Floats:
        return np.array(parse_all(stored), np.float64).reshape(-1, self.estimate_width)

    def count(
        self,
        tasks: Sequence[Mapping[str, StoredLabel]],
        gold: Sequence[StoredLabel | None],
        names: Sequence[str],
    ) -> Counts:
        return tallies.count_matches(tasks, gold, names, self.comparable, self.matching_distance)

    def credit(self, dataset: Dataset, estimates: Floats) -> Floats:
        truths, right = self.truths(dataset), np.zeros(len(estimates))
        right[truths.task] = self.is_right(self.best(estimates[truths.task])[0], truths.value)
        return right

    def report(self, dataset: Dataset, predictor: Predictor, **details: Any) -> Report:
        from labelfuse.kinds.valued_report import report  # most processes never need it

        return report(self, dataset, cast(ValuedPredictor, predictor).model, **details)

    def agreement(self) -> OfValues:
        return OfValues(self.backing, self._vectors)

    def backing(self, given: Annotations) -> Floats:
        """For each answer, count the others on its task that match it."""
        values = self.comparable(list(map(self.present_label, given.classes)))[given.label]
        return tallies.others_near(given.task, values, self.matching_distance)

    def _vectors(self, given: Annotations) -> Floats:
        answers = self.answers(given).value
        return self.as_seen(self.certain_of(self.as_values(answers)), answers)

    def as_values(self, answers: Values) -> Values:
        """Leave out of answers whatever a task's label does not have."""
        return answers

    def as_seen(self, estimates: Floats, answers: Values) -> Floats:
        """Give the numbers that the authors of these answers would give, if they knew this."""
        return estimates

    def habit_flags(self, given: Annotations) -> Iterable[tuple[int, Flag]]:
        """Give the flags that need no gold and no second opinion."""
        return ()

    def rates(self, dataset: Dataset, model: Model | None) -> list[Rate]:
        """`dataset` has only random gold."""
        return []

    def wordings(self, given: Annotations) -> list[str]:
        """Word each of `given.classes`, so that equal words are the same habit."""
        return [repr(self.decode_label(one)) for one in given.classes]
