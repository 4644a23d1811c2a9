"""The question "which one of these classes?". A stored label is a position in the classes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, ClassVar

import numpy as np
import orjson

from labelfuse_models.cells.reader import Note
from labelfuse_models.core import clock, counts, data, metrics, stopping
from labelfuse_models.core.answers import Answers, Values
from labelfuse_models.core.confidence import from_ratings, why_no_distribution
from labelfuse_models.core.data import NO_CLASS, Annotations, Dataset, Floats, Indices, Mask
from labelfuse_models.core.model import Device, Model, Predictor, Training
from labelfuse_models.core.probability import decide, leaders, normalise
from labelfuse_models.errors import LONGEST_QUOTED, Fault, listing
from labelfuse_models.kinds.agreement import OfClasses
from labelfuse_models.kinds.classes import registry
from labelfuse_models.kinds.classes.auto.story import MOST_KEPT_CELLS
from labelfuse_models.kinds.classes.cells import ClassReader
from labelfuse_models.kinds.classes.head import ClassHead
from labelfuse_models.kinds.classes.merging import with_merged_classes
from labelfuse_models.kinds.columns import AnswerColumns, as_positions
from labelfuse_models.kinds.head import WithClassifier
from labelfuse_models.kinds.protocol import CLASS_PREFIX, Decisions, Results
from labelfuse_models.kinds.question import Question, merge_columns
from labelfuse_models.kinds.stored import Answer, PostedAnswer
from labelfuse_models.kinds.tallies import others_near
from labelfuse_models.kinds.wording import Wording
from labelfuse_models.workforce import Workforce
from labelfuse_models.workforce.values import Coarsening

CLEAR_MAJORITY = 0.75


class SingleClass(WithClassifier):
    name = "class"
    cells = ClassReader
    head = ClassHead
    least_classes = 2
    labels_are_classes = True
    methods = ("auto", "majority", "weighted", "dawid_skene", "soft", "bayes", "superla")
    soft_method = "bayes"
    job_kinds = ("auto", "superla", "evaluate", "bert", "report", "pool")
    trained_by: ClassVar = {"auto": ("auto", "dawid_skene"), "superla": ("superla",)}
    most_overturned = 0.45  # beyond that, a wrong `picked` is the likeliest cause

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self._names, self._merged, self._index = question.names, question.merged, question.position
        self._rank = data.sort_names(question.names)[1]
        self.counted_labels = np.argsort(self._rank)
        self._bare_answers = [Answer(label) for label in range(len(question.names))]

    def faults_in(self, answers: Sequence[PostedAnswer]) -> Iterator[Fault]:
        yield from super().faults_in(answers)
        for index, one in enumerate(answers):
            if one.second_choice is not None and (cause := self.why_invalid(one.second_choice)):
                yield Fault(("annotations", index, "second_choice"), cause)
            if (stated := getattr(one, "probabilities", None)) is not None:
                unknown = filter(None, map(self.why_invalid, stated))
                if cause := next(unknown, None) or why_no_distribution(stated.values()):
                    yield Fault(("annotations", index, "probabilities"), cause)

    def encode(self, answer: PostedAnswer) -> Answer:
        second, stated = answer.second_choice, getattr(answer, "probabilities", None)
        moment = clock.to_microseconds(answer.annotated_at) if answer.annotated_at else None
        if answer.label is None:
            return Answer(None, annotated_at=moment)
        label = self._index[answer.label]
        if (shown := getattr(answer, "suggested", None)) is not None:
            shown = self._index[shown]
        if (answer.confidence, second, moment, answer.seconds, stated, shown) == (None,) * 6:
            return self._bare_answers[label]
        if stated is not None:
            # A resend must look the same after a class has been added, so no zero ends the list.
            shares = np.array([stated.get(name, 0) for name in self._names], np.float64)
            stated = orjson.dumps(np.trim_zeros(shares, "b").tolist()).decode()
        other = None if second is None or second == answer.label else self._index[second]
        return Answer(label, answer.confidence, other, moment, answer.seconds, stated, shown)

    def decode(self, row: Mapping[str, Any], *, as_given: bool = False) -> dict[str, Any]:
        shown, names = dict(row), self._names if as_given else self.question.present
        for field in ("label", "second_choice", "suggested"):
            shown[field] = self.decode_label(row[field], as_given=as_given)
        if shown["second_choice"] == shown["label"]:  # the two have been merged since
            shown["second_choice"] = None
        if row["probabilities"]:
            shown["probabilities"] = shares = dict.fromkeys(names, 0.0)
            for name, share in zip(names, orjson.loads(row["probabilities"]), strict=False):
                shares[name] += share
        return shown

    def why_invalid(self, label: Any) -> str | None:
        if type(label) is str and label in self._index:
            return None
        if isinstance(label, list):
            return "must be text or an integer; several labels need a project of the kind 'tags'"
        if isinstance(label, float):
            return "must be text or an integer"
        return self._not_a_class(label)

    def encode_label(self, label: str) -> int:
        return self._index[label]

    def decode_label(self, stored: int | None, *, as_given: bool = False) -> str | None:
        return (
            None if stored is None else (self._names if as_given else self.question.present)[stored]
        )

    def dataset(self, columns: AnswerColumns) -> Dataset:
        task, annotator, label, confidence, second, moment, suggested = columns.table[:7]
        return Dataset.build(
            classes=self.question.classes,
            annotators=list(columns.annotators),
            tasks=list(columns.tasks),
            gold={task: int(self.question.column[one]) for task, one in columns.gold.items()},
            picked=columns.picked,
            task=task,
            annotator=annotator,
            label=self.question.column[label.astype(np.intp)],
            confidence=from_ratings(confidence, self.question.confidence_scale),
            second_choice=as_positions(second, self.question.column),
            suggested=as_positions(suggested, self.question.column),
            moment=moment,
            distributions=self._distributions(columns.json_by_row, len(task)),
            assumptions=self.question.assumptions,
        )

    def label_at(self, given: Annotations, position: int) -> str:
        return given.classes[position]

    def as_classes(self, dataset: Dataset) -> Dataset:
        return dataset

    def values(self, given: Annotations) -> Values:
        return np.arange(given.n_classes)

    def coarsening(self, answers: Answers) -> Coarsening:
        return Coarsening(len(self.question.classes), lambda values: values)

    def plain(self, answers: Answers) -> Floats:
        shape = (answers.n_tasks, len(self.question.classes))
        return normalise(data.tally(answers.task, answers.value, shape, answers.weights))

    def baseline(self, given: Annotations, workforce: Workforce | None = None) -> Floats:
        return normalise(given.votes(workforce.weights(given, given.label) if workforce else None))

    def is_clear(self, given: Annotations, baseline: Floats) -> Mask:
        return np.asarray(baseline.max(axis=1) >= CLEAR_MAJORITY)

    def fit(self, dataset: Dataset, training: Training) -> Model:
        return self.train("auto", dataset, training)

    def answering(self, model: Model | None) -> Callable[[Annotations], Floats]:
        predictor = self.load(model, "cpu") if model else registry.UNTRAINED["auto"]

        def answer(given: Annotations) -> Floats:
            no_gold = np.full(given.n_tasks, NO_CLASS)
            return predictor(given, counts.counts_in(Dataset([""] * given.n_tasks, given, no_gold)))

        return answer

    def train(
        self, method: str, dataset: Dataset, training: Training, *, as_holdout: bool = False
    ) -> Model:
        if as_holdout:
            return registry.TRAINED[method].fit(dataset, training)
        return registry.fit(method, dataset, training)

    def bytes_of_tables(self, model: Model) -> int:
        answers = len(model.annotators) * len(model.classes) * (model.kind == "auto")
        return 8 * (5 * answers + min(3 * answers * len(model.classes), MOST_KEPT_CELLS))

    def is_outdated(self, model: Model) -> bool:
        return len({self._merged.get(one, one) for one in model.classes}) < len(model.classes)

    def untrained(self, method: str) -> Predictor | None:
        return registry.UNTRAINED.get(method)

    def load(self, model: Model, device: Device) -> Predictor:
        predictor = registry.load(model, device)
        if self._merged.keys().isdisjoint(model.classes):
            return predictor
        return with_merged_classes(predictor, model.classes, self._merged)

    def best(self, estimates: Floats) -> tuple[Values, Mask]:
        return decide(estimates)

    def certain_of(self, truth: Values) -> Floats:
        return np.asarray(truth[:, None] == np.arange(len(self.question.classes)), np.float64)

    def chance_of(self, estimates: Floats, values: Values) -> Floats:
        return np.asarray(estimates[np.arange(len(values)), values])

    def stored(self, values: Values, given: Annotations) -> list[int]:
        return list(self.question.position_of_column[values].tolist())

    def wording(self) -> Wording:
        return Wording(f"labels in {len(self.question.classes):,} classes")

    def encode_estimates(self, estimates: Floats) -> list[str]:
        by_label = np.zeros((len(estimates), len(self._names)))
        by_label[:, self.question.position_of_column] = estimates
        return [orjson.dumps(row).decode() for row in by_label.tolist()]

    def decode_estimates(self, stored: Sequence[str]) -> Floats:
        table = np.zeros((len(stored), len(self._names)))
        for cells, shares in zip(table, map(orjson.loads, stored), strict=True):
            cells[: len(shares)] = shares
        return merge_columns(table, self._names, self._merged)[0]

    def describe(self, dataset: Dataset, decisions: Decisions) -> list[dict[str, Any]]:
        columns = (decisions.label, decisions.confidence, decisions.estimates)
        return [
            {
                "label": self._names[label],
                "confidence": confidence,
                "probabilities": dict(zip(self.question.classes, row, strict=True)),
            }
            for label, confidence, row in zip(*(one.tolist() for one in columns), strict=True)
        ]

    def results(self, dataset: Dataset, estimates: Floats, note: Note) -> Results:
        classes, (labels, ties) = dataset.annotations.classes, self.best(estimates)
        if ties.any():
            note(f"{ties.sum()} of the tasks are ties, which go to the class that sorts first")
        return {
            "task": dataset.tasks,
            "label": [classes[label] for label in labels.tolist()],
            "confidence": self.chance_of(estimates, labels),
        } | {CLASS_PREFIX + name: one for name, one in zip(classes, estimates.T, strict=True)}

    def expected_gain(
        self, estimates: Floats, answers: Indices, annotator: counts.AnnotatorCounts | None = None
    ) -> Floats:
        confusion = None if annotator is None else stopping.running_confusion(annotator)
        return stopping.expected_gain(estimates, answers, confusion)

    def count(
        self, tasks: Sequence[Mapping[str, int]], gold: Sequence[int | None], names: Sequence[str]
    ) -> counts.Counts:
        # A count knows no order among tasks, so unlike a dataset they need no names and no sorting.
        task = np.repeat(np.arange(len(tasks)), list(map(len, tasks)))
        who = data.look_up(list(chain.from_iterable(tasks)), data.positions(names), missing=-1)
        label = self._rank[list(chain.from_iterable(one.values() for one in tasks))]
        truth = np.array([NO_CLASS if one is None else self._rank[one] for one in gold], np.intp)
        return counts.of_entries(task, who, label, truth, (len(names), len(self._names)))

    def credit(self, dataset: Dataset, estimates: Floats) -> Floats:
        return metrics.credit(estimates, dataset.gold)

    def backing(self, given: Annotations) -> Floats:
        return others_near(given.task, given.label.astype(np.float64), 0)

    def rate_names(self) -> Sequence[str]:
        return self.question.classes

    def moments(self, estimates: Floats) -> tuple[Floats, Floats]:
        """Count labels, since damped probabilities would draw every share toward an even one."""
        return normalise(leaders(estimates).astype(np.float64)), super().moments(estimates)[1]

    def agreement(self) -> OfClasses:
        return OfClasses(self.question.classes)

    def _not_a_class(self, name: str) -> str:
        present = [one for one in self._names if one not in self._merged]
        name = name[:LONGEST_QUOTED]
        return f"{name!r} is not a class of this project, which has {listing(present)}"

    def _distributions(self, stated: Mapping[int, str], n_rows: int) -> data.Distributions | None:
        if not stated:
            return None
        row = np.full(n_rows, data.NO_ROW)
        row[list(stated)] = np.arange(len(stated))
        return data.Distributions(row, self.decode_estimates(list(stated.values())))
