"""What a kind of question decides. Everything else is written once, over these members.

A kind must write the abstract ones. The others have defaults for labels that are stored as JSON
lists, where the `classes` of a dataset are the distinct stored labels that occur in it.

Values and estimates are arrays with an entry for each task. Nothing outside the kind looks into an
entry, which may be a row of numbers or an object of any size.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from labelfuse_models.cells.reader import CellReader, Note
from labelfuse_models.core import clock, stopping
from labelfuse_models.core.answers import Answers, Suggestions, Truths, Values
from labelfuse_models.core.confidence import from_ratings
from labelfuse_models.core.counts import FIELDS, AnnotatorCounts, Counts, CountsSource
from labelfuse_models.core.data import NO_CLASS, Annotations, Dataset, Floats, Indices, Mask
from labelfuse_models.core.metrics import LOG_LOSS_FLOOR
from labelfuse_models.core.model import Device, Model, Predictor, Training
from labelfuse_models.errors import LONGEST_QUOTED, Fault, UnreadableModel, listing
from labelfuse_models.kinds import faults, tallies
from labelfuse_models.kinds.agreement import Measuring, OfValues
from labelfuse_models.kinds.columns import AnswerColumns, as_positions
from labelfuse_models.kinds.flags import Flag
from labelfuse_models.kinds.question import Question
from labelfuse_models.kinds.stored import Answer, PostedAnswer, StoredLabel, as_stored, parse_all
from labelfuse_models.kinds.wording import Wording
from labelfuse_models.kinds.writer import Writer
from labelfuse_models.workforce import Workforce
from labelfuse_models.workforce.values import Coarsening, as_classes, independent, weighed

Estimates = NDArray[Any]
Results = dict[str, Any]
"""A table by its columns: lists of ids or labels, and then arrays of floats."""
CLASS_PREFIX = "p_"
"""In files, it starts the heading of a class's probability."""


@dataclass(frozen=True)
class Decisions:
    """Each task's label and status. Every status in the service comes from one of these."""

    estimates: Estimates
    """A predictor's entry for each task, made certain where `is_gold`."""
    label: NDArray[Any]
    """As it is stored."""
    confidence: Floats
    is_tie: Mask
    is_gold: Mask
    status: Indices
    """A position in `STATUSES`."""


class Marks(NamedTuple):
    """How some estimates did against their tasks' gold."""

    right: Floats
    confidence: Floats
    loss: Floats


@dataclass(frozen=True)
class ModelPredictor:
    """A predictor that has no use for annotators' running statistics."""

    answer: Callable[[Annotations], Estimates]
    model: Model | None = None

    def __call__(self, annotations: Annotations, _counts: CountsSource, /) -> Estimates:
        return self.answer(annotations)


class QuestionKind(ABC):
    name: ClassVar[str]
    label_type: ClassVar[type] = str
    """What a label is in JSON: `str`, `float`, or a `list` of names or of objects."""
    cells: ClassVar[type[CellReader]] = CellReader
    """How the cells of a file become labels."""
    writers: ClassVar[Mapping[str, Writer]] = {}
    """The formats, beside tables, in which its labels can be exported."""
    least_classes: ClassVar[int] = 0
    """How many classes or tags a project needs. With 0 it takes none."""
    has_scale: ClassVar[bool] = False
    has_sides: ClassVar[bool] = False
    """Whether each task compares two items, which can then be ranked."""
    has_parts: ClassVar[bool] = False
    """Whether a label is made of spans, boxes or words, and so may be partly right."""
    reads_texts: ClassVar[bool] = False
    """Whether labels point into their tasks' texts, which the kind must then be given."""
    labels_are_classes: ClassVar[bool] = False
    """If so, there are confusion matrices, and projects can share a pool's model."""
    methods: ClassVar[tuple[str, ...]] = ("auto", "majority")
    soft_method: ClassVar[str] = "auto"
    """The method that a classifier learns from, unless another is named."""
    job_kinds: ClassVar[tuple[str, ...]] = ("auto", "evaluate", "report")
    trained_by: ClassVar[Mapping[str, tuple[str, ...]]] = {"auto": ("auto",)}
    """For each training job, the methods whose models it makes."""
    most_overturned: ClassVar[float] = 1
    """The largest share of agreed labels that gold may let a new model change."""

    counted_labels: Indices = np.array([0])
    """The stored label behind each column of `count`."""
    matching_distance = 0.0
    """How far apart two of `comparable` may be, and still match in annotators' statistics."""
    full_credit = 1
    """What a whole match adds to the counts of right and agreeing answers, which are integers."""

    def __init__(self, question: Question) -> None:
        self.question = question

    def __init_subclass__(cls) -> None:
        """Refuse a kind whose own members would contradict the defaults of others."""

        def writes(*members: str) -> bool:
            return all(getattr(cls, one) is not getattr(QuestionKind, one) for one in members)

        if "name" not in vars(cls):
            return
        counts_matches = writes("comparable") or writes("count", "backing")
        if writes("is_right") and not (writes("are_alike") and counts_matches):
            raise TypeError(
                f"{cls.__name__} writes is_right, so spot checks and annotators' statistics need "
                "the same rule: write are_alike, and comparable or else count and backing"
            )
        if cls.least_classes and not writes("encode_estimates", "decode_estimates"):
            raise TypeError(
                f"{cls.__name__} has classes, so it must write encode_estimates and "
                "decode_estimates, which have to outlast a change of classes"
            )

    # How an answer is checked and stored.

    @abstractmethod
    def why_invalid(self, label: Any) -> str | None: ...

    def why_no_class(self, name: str) -> str | None:
        if name in self.question.position:
            return None
        known = listing(self.question.classes) or "none"
        return f"{name[:LONGEST_QUOTED]!r} is not a class of this project, which has {known}"

    def why_outside(self, label: Any, text: str) -> str | None:
        """Say why a valid label cannot be one of this text."""
        return None

    @abstractmethod
    def encode_label(self, label: Any) -> StoredLabel: ...

    @abstractmethod
    def decode_label(self, stored: Any, *, as_given: bool = False) -> Any:
        """None stays None. `as_given` is for histories, which do not follow a renaming or merge."""

    @classmethod
    def with_classes(cls, label: Any, rename: Callable[[str], Any]) -> Any:
        """Rename the classes in a label as the API has it: names, or objects with a `class`."""
        if not cls.least_classes:
            return label
        if not isinstance(label, list):
            return rename(label)

        def renamed(part: Any) -> Any:
            if isinstance(part, dict) and "class" in part:
                return part | {"class": rename(str(part["class"]))}
            return rename(part) if isinstance(part, str) and not cls.has_parts else part

        return list(map(renamed, label))

    @classmethod
    def classes_in(cls, label: Any) -> list[str]:
        found: list[str] = []
        cls.with_classes(label, found.append)
        return found

    def present_label(self, stored: Any) -> StoredLabel:
        """Give what a stored label means since classes were renamed or merged."""
        label: StoredLabel = stored
        return self.encode_label(self.decode_label(label)) if self.question.merged else label

    def borrowed_label(self, stored: str, theirs: "QuestionKind", project: str) -> str:
        """Store as ours a label of another project in the pool, which asks the same question."""
        return str(self.encode_label(theirs.decode_label(stored)))

    def faults_in(self, answers: Sequence[PostedAnswer]) -> Iterator[Fault]:
        for index, one in enumerate(answers):
            if one.label is not None and (cause := self.why_invalid(one.label)):
                yield Fault(("annotations", index, "label"), cause)
            shown = getattr(one, "suggested", None)
            if shown is not None and (cause := self.why_invalid(shown)):
                yield Fault(("annotations", index, "suggested"), cause)
        yield from faults.misplaced_fields(answers, self.name, "annotations")
        yield from faults.confidence_faults(answers, self.question.confidence_scale)

    def encode(self, answer: PostedAnswer) -> Answer:
        moment = clock.to_microseconds(answer.annotated_at) if answer.annotated_at else None
        if answer.label is None:
            return Answer(None, annotated_at=moment)
        label = self._encode_answer(answer, answer.label)
        if (shown := getattr(answer, "suggested", None)) is not None:
            shown = self._encode_answer(answer, shown)
        return Answer(label, answer.confidence, None, moment, answer.seconds, None, shown)

    def _encode_answer(self, answer: Any, label: Any) -> StoredLabel:
        return self.encode_label(label)

    def decode(self, row: Mapping[str, Any], *, as_given: bool = False) -> dict[str, Any]:
        labels = ("label", "suggested")
        return {**row, **{one: self.decode_label(row[one], as_given=as_given) for one in labels}}

    # How stored answers become arrays.

    @abstractmethod
    def values(self, given: Annotations) -> Values:
        """Give the value of each of `given.classes`."""

    def dataset(self, columns: AnswerColumns) -> Dataset:
        task, annotator, label, confidence, _, moment, suggested = columns.table[:7]
        dataset = Dataset.build(
            classes=list(columns.labels),
            annotators=list(columns.annotators),
            tasks=list(columns.tasks),
            gold=columns.gold,
            picked=columns.picked,
            task=task,
            annotator=annotator,
            label=label,
            confidence=from_ratings(confidence, self.question.confidence_scale),
            assumptions=self.question.assumptions,
            suggested=as_positions(suggested),
            moment=moment,
        )
        return self.with_pairs(dataset, columns.pairs)

    def with_pairs(self, dataset: Dataset, pairs: Mapping[str, str]) -> Dataset:
        """Add the items that each task compares, where the kind has sides."""
        return dataset

    def sides(self, given: Annotations) -> list[list[str]]:
        """Name each task's first item, and then each one's second, where the kind has sides."""
        return []

    def with_texts(self, dataset: Dataset, texts: Mapping[str, str | None]) -> Dataset:
        """Add the tasks' texts, where the kind's labels refer to them."""
        if not self.reads_texts:
            return dataset
        known = np.array([texts.get(task) for task in dataset.tasks], dtype=object)
        return replace(dataset, annotations=replace(dataset.annotations, texts=known))

    def label_at(self, given: Annotations, position: int) -> Any:
        """Decode one of the `classes` of a dataset."""
        return self.decode_label(given.classes[position])

    def answers(self, given: Annotations) -> Answers:
        return self._with_values(given, self.values(given))

    def _with_values(self, given: Annotations, values: Values) -> Answers:
        shown = given.suggested
        return Answers(
            *(given.annotators, given.is_machine, given.n_tasks, given.task, given.annotator),
            value=values[given.label],
            suggested=None if shown is None else Suggestions(shown != NO_CLASS, values[shown]),
            moment=given.moment,
            lapses=given.assumptions.lapses,
            trust=given.assumptions.trust,
        )

    def truths(self, dataset: Dataset) -> Truths:
        task = np.flatnonzero(dataset.gold != NO_CLASS)
        return Truths(task, self._true_values(dataset, task), dataset.picks[task])

    def _true_values(self, dataset: Dataset, tasks: Indices) -> Values:
        return self.values(dataset.annotations)[dataset.gold[tasks]]

    def as_classes(self, dataset: Dataset) -> Dataset:
        """Coarsen the answers into classes, which is enough to see who copies and who guesses."""
        answers = self.answers(dataset.annotations)
        coarse = as_classes(answers, self.truths(dataset), self.coarsening(answers))
        return replace(coarse, tasks=dataset.tasks)

    @abstractmethod
    def coarsening(self, answers: Answers) -> Coarsening:
        """Honest annotators must often differ in these classes, or they look like copies."""

    # How a model is fitted, and how it answers.

    @abstractmethod
    def plain(self, answers: Answers) -> Estimates:
        """Answer with the mean, the vote or the share of wins."""

    @abstractmethod
    def fit(self, dataset: Dataset, training: Training) -> Model:
        """Train `auto`. The model's `kind` must be this kind's name."""

    @abstractmethod
    def answering(self, model: Model | None) -> Callable[[Annotations], Estimates]:
        """Make `auto` ready to answer, with its model or before it has one."""

    def train(
        self, method: str, dataset: Dataset, training: Training, *, as_holdout: bool = False
    ) -> Model:
        """Train any method that has a model. A hold-out model needs no least amount of gold."""
        return self.fit(dataset, training)

    def load(self, model: Model, device: Device) -> Predictor:
        if model.kind != self.name:
            raise UnreadableModel(f"it is a model of the kind {model.kind!r}, not {self.name!r}")
        return ModelPredictor(self.answering(model), model)

    def bytes_of_tables(self, model: Model) -> int:
        """Estimate what `load` builds, where that is far more than the model's own arrays."""
        return 0

    def is_outdated(self, model: Model) -> bool:
        """Whether it answers a question that is no longer asked, and so is no rival."""
        return False

    def untrained(self, method: str) -> Predictor | None:
        return ModelPredictor(self.answering(None) if method == "auto" else self.baseline)

    def trained_on(
        self, method: str, dataset: Dataset, training: Training, device: Device = "cpu"
    ) -> Predictor:
        has_model = any(method in methods for methods in self.trained_by.values())
        if not has_model and (predictor := self.untrained(method)):
            return predictor
        return self.load(self.train(method, dataset, training), device)

    def baseline(self, given: Annotations, workforce: Workforce | None = None) -> Estimates:
        """Copies and guesses, as the `workforce` has them, do not sway it."""
        answers = self.answers(given)
        return self.plain(independent(weighed(answers, workforce)) if workforce else answers)

    def is_clear(self, given: Annotations, baseline: Estimates) -> Mask:
        """Mark the tasks whose baseline even a project's first model should not overturn."""
        matches, size = np.bincount(given.task, self.backing(given), given.n_tasks), given.per_task
        return np.asarray((matches == size * (size - 1)) & (size > 2))

    # How a label is decided, and when it is right.

    @abstractmethod
    def best(self, estimates: Estimates) -> tuple[Values, Mask]:
        """Give each task's likeliest value, even with no answers, and whether it is tied."""

    @abstractmethod
    def certain_of(self, truth: Values) -> Estimates:
        """Give the estimates that leave no doubt of these values."""

    @abstractmethod
    def chance_of(self, estimates: Estimates, values: Values) -> Floats:
        """Say how likely each value is to count as right."""

    @abstractmethod
    def stored(self, values: Values, given: Annotations) -> Sequence[StoredLabel]:
        """Encode a value for each task."""

    @abstractmethod
    def expected_gain(
        self, estimates: Estimates, answers: Indices, annotator: AnnotatorCounts | None = None
    ) -> Floats:
        """Say how much one more answer, by this annotator or an average one, would tell.

        `answers` counts those that each task has.
        """

    def is_right(self, values: Values, truth: Values) -> Mask:
        is_same = np.asarray(values == truth)
        return np.asarray(is_same.all(axis=tuple(range(1, is_same.ndim))))

    def are_alike(self, one: Any, other: Any, *, closely: bool = False) -> bool:
        """Whether a task's stored label is as good as another, or `closely` hardly different."""
        return bool(one == other)

    def in_text(self, stored: Any, text: str | None) -> Any:
        """Add to a stored label what `are_alike` needs to know of its task's text."""
        return stored

    def with_gold(self, dataset: Dataset, estimates: Estimates) -> Estimates:
        if len(gold := np.flatnonzero(dataset.gold != NO_CLASS)):
            estimates = estimates.copy()
            estimates[gold] = self.certain_of(self._true_values(dataset, gold))
        return estimates

    def decide(self, dataset: Dataset, estimates: Estimates, *, gold_wins: bool) -> Decisions:
        given, is_gold = dataset.annotations, (dataset.gold != NO_CLASS) & gold_wins
        if has_gold := is_gold.any():
            estimates = self.with_gold(dataset, estimates)
        values, is_tie = self.best(estimates)
        confidence = self.chance_of(estimates, values)
        label = np.array(self.stored(values, given), dtype=object)
        status = self.question.stop_rule.of_tasks(confidence, given)
        if has_gold:
            status[is_gold] = stopping.DONE
            for task in np.flatnonzero(is_gold).tolist():
                label[task] = self.encode_label(self.label_at(given, dataset.gold[task]))
        return Decisions(estimates, label, confidence, is_tie, is_gold, status)

    def support(self, estimates: Estimates, decided_from: Estimates) -> Floats:
        """Give the confidence that each of `estimates` has in the label of that one task."""
        values = self.best(decided_from)[0]
        return self.chance_of(estimates, np.repeat(values, len(estimates), axis=0))

    def credit(self, dataset: Dataset, estimates: Estimates) -> Floats:
        """Give 1 for a right label and 0 for a wrong one. It means nothing without gold."""
        truths, right = self.truths(dataset), np.zeros(len(estimates))
        right[truths.task] = self.is_right(self.best(estimates[truths.task])[0], truths.value)
        return right

    def marks(self, dataset: Dataset, estimates: Estimates) -> Marks:
        """Every task must have gold."""
        chance = self.chance_of(estimates, self.truths(dataset).value)
        return Marks(
            self.credit(dataset, estimates),
            self.chance_of(estimates, self.best(estimates)[0]),
            -np.log(np.maximum(chance, LOG_LOSS_FLOOR)),
        )

    def further_scores(self, estimates: Estimates, truth: Values) -> dict[str, float]:
        """Give the held-out scores that only this kind has."""
        return {}

    def count_parts(self, label: str, truth: str) -> Indices:
        """Count by class the tags or parts that are in both labels, in one, and in the other."""
        named = (set(self.classes_in(self.decode_label(one))) for one in (label, truth))
        given, true = np.array([[it in one for it in self.question.classes] for one in named], bool)
        return np.array([given & true, given, true], np.intp)

    def errors_in(self, label: str, truth: str) -> dict[str, float]:
        """Measure a stored label's errors, of which a spot check estimates the means."""
        return {}

    # How labels are shown and kept.

    @abstractmethod
    def describe(self, dataset: Dataset, decisions: Decisions) -> list[dict[str, Any]]:
        """Give each task's `label`, `confidence` and `probabilities`, and any further fields.

        Without classes, `probabilities` may be empty. With them it has each one, in sorted order,
        unless the kind writes `detail_columns`, `details` and `chances_by_class`.
        """

    @classmethod
    def detail_columns(cls, classes: Sequence[str]) -> dict[str, type]:
        """Give the columns of a table that say how sure a label is. `classes` are sorted."""
        return {CLASS_PREFIX + name: float for name in classes}

    @classmethod
    def details(cls, label: Mapping[str, Any]) -> list[Any]:
        """Give their cells, from a label as the API returns it."""
        return list(label["probabilities"].values()) if cls.least_classes else []

    @classmethod
    def chances_by_class(cls, label: Mapping[str, Any]) -> dict[str, float]:
        """Say how sure a label, as the API returns it, is of each class that it names."""
        return {name: label["probabilities"][name] for name in cls.classes_in(label["label"])}

    def results(self, dataset: Dataset, estimates: Estimates, note: Note) -> Results:
        """Give the table that `aggregate` writes, with a row for each task."""
        decisions = self.decide(dataset, estimates, gold_wins=False)
        labels = [one["label"] for one in self.describe(dataset, decisions)]
        return {"task": dataset.tasks, "label": labels, "confidence": decisions.confidence}

    def ranking(self, dataset: Dataset, model: Model | None, note: Note) -> Results:
        """Give the table of the items, best first. Only a kind with sides has any."""
        return {}

    def wording(self) -> Wording:
        return Wording("labels")

    def encode_estimates(self, estimates: Estimates) -> list[str]:
        """Store those of kept labels, which are read after classes are added or merged."""
        return [as_stored(row) for row in estimates.tolist()]

    def decode_estimates(self, stored: Sequence[str]) -> Estimates:
        return np.array(parse_all(stored))

    # How annotators are credited and reported on.

    def comparable(self, stored: Sequence[Any]) -> Floats:
        """Give numbers that lie together where these labels of one task match."""
        return tallies.numbered(stored)

    def likeness(self, values: Values, truth: Values) -> Floats:
        """Give the credit for each answer, from 0 to 1."""
        return self.is_right(values, truth).astype(np.float64)

    def expected_likeness(self, estimates: Estimates, values: Values) -> Floats:
        return self.chance_of(estimates, values)

    def count(
        self, tasks: Sequence[Mapping[str, Any]], gold: Sequence[Any], names: Sequence[str]
    ) -> Counts:
        """Count the named annotators' statistics, from each task's labels by annotator."""
        return tallies.count_matches(tasks, gold, names, self.comparable, self.matching_distance)

    def count_units(self) -> list[int]:
        """Give what one answer or pair adds to each of the counts' `FIELDS` at most."""
        return [
            self.full_credit if it in ("right_on_gold", "agreeing_pairs") else 1 for it in FIELDS
        ]

    def backing(self, given: Annotations) -> Floats:
        """For each answer, count the others on its task that match it."""
        values = self.comparable(list(map(self.present_label, given.classes)))[given.label]
        return tallies.others_near(given.task, values, self.matching_distance)

    def agreement(self) -> Measuring:
        return OfValues(self.backing, self._vectors)

    def _vectors(self, given: Annotations) -> Floats:
        answers = self.answers(given).value
        return self.as_seen(self.certain_of(self.as_values(answers)), answers)

    def as_values(self, answers: Values) -> Values:
        """Leave out of answers whatever a task's label does not have."""
        return answers

    def as_seen(self, estimates: Estimates, answers: Values) -> Floats:
        """Give the numbers that the authors of these answers would give, if they knew this."""
        return estimates

    def habits(self, given: Annotations) -> list[str]:
        """Word each of `given.classes`, so that equal words are the same habit."""
        return [repr(self.decode_label(one)) for one in given.classes]

    def habit_flags(self, given: Annotations) -> Iterable[tuple[int, Flag]]:
        """Give the flags that need no gold and no second opinion."""
        return ()

    def traits(self, model: Model, annotators: Sequence[str]) -> dict[str, Floats]:
        """Give what the model knows of each annotator's habits, which is NaN for a stranger."""
        return {}

    def rate_names(self) -> Sequence[str]:
        """Name the shares or means that a report estimates over all tasks."""
        return ()

    def moments(self, estimates: Estimates) -> tuple[Floats, Floats]:
        """Give each task's mean and variance, with a column for each of `rate_names`."""
        return estimates, estimates * (1 - estimates)
