"""What depends on the kind of question that a project asks.

The features store, queue and serve answers without looking inside them. For anything that depends
on what an answer means, they ask `project.question_kind`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from labelfuse.errors import Fault
from labelfuse.kinds.agreement import OfClasses, OfValues
from labelfuse.kinds.columns import AnswerColumns
from labelfuse_models.counts import AnnotatorCounts, Counts
from labelfuse_models.data import Annotations, Dataset, Floats, Indices, Mask
from labelfuse_models.model import Device, Model, Predictor, Training
from labelfuse_models.reports.findings import Report

StoredLabel = int | str
"""A class is its position among the project's classes. Any other label is a JSON list."""

LiveModelsOf = Callable[[str], tuple[Model, Model] | None]
"""Gives a method's live model and its hold-out model, if it has them."""


class Answer(NamedTuple):
    """An answer as it is stored."""

    label: StoredLabel | None
    """None for a retraction."""
    confidence: float | None = None
    second_choice: int | None = None
    annotated_at: int | None = None
    seconds: float | None = None
    probabilities: str | None = None
    """A JSON list by stored label, with no zeros at its end."""
    suggested: StoredLabel | None = None


class PostedAnswer(Protocol):
    @property
    def label(self) -> Any: ...

    confidence: float | None
    second_choice: str | None
    annotated_at: datetime | None
    seconds: float | None


@dataclass(frozen=True)
class Decisions:
    """Each task's label and status. Every status in the service comes from one of these."""

    estimates: Floats
    """A predictor's row for each task, made certain where `is_gold`."""
    label: NDArray[Any]
    """As it is stored."""
    confidence: Floats
    is_tie: Mask
    is_gold: Mask
    status: Indices
    """A position in `STATUSES`."""


class QuestionKind(Protocol):
    @property
    def methods(self) -> Sequence[str]: ...
    @property
    def job_kinds(self) -> Sequence[str]: ...

    # How an answer is checked and stored.
    def faults_in(self, answers: Sequence[PostedAnswer]) -> Iterator[Fault]: ...
    def encode(self, answer: PostedAnswer) -> Answer: ...
    def decode(self, row: Mapping[str, Any], *, as_given: bool = False) -> dict[str, Any]: ...
    def why_invalid(self, label: Any) -> str | None: ...
    def encode_label(self, label: Any) -> StoredLabel: ...
    def decode_label(self, stored: Any, *, as_given: bool = False) -> Any:
        """`as_given` is for histories, which do not follow a later renaming or merge."""

    def present_label(self, stored: Any) -> StoredLabel:
        """Give what a stored label means since classes were renamed or merged."""

    def are_alike(self, one: Any, other: Any, *, closely: bool = False) -> bool:
        """Whether a task's stored label is as good as another, or `closely` hardly different."""

    # How answers become arrays, and which methods read those.
    def dataset(self, columns: AnswerColumns) -> Dataset: ...
    def label_at(self, given: Annotations, position: int) -> Any:
        """Decode one of the `classes` of a dataset."""

    def as_classes(self, dataset: Dataset) -> Dataset:
        """Coarsen the answers into classes, which is enough to see who agrees."""

    def untrained(self, method: str) -> Predictor | None: ...
    def load(self, model: Model, device: Device) -> Predictor: ...
    def train(
        self, job_kind: str, dataset: Dataset, training: Training, live: LiveModelsOf
    ) -> Iterator[dict[str, Any]]:
        """Fit a job's models, and give the columns of each one's version."""

    # How a label is decided, and when it is done.
    def decide(self, dataset: Dataset, estimates: Floats, *, gold_wins: bool) -> Decisions: ...
    def encode_estimates(self, estimates: Floats) -> list[str]: ...
    def decode_estimates(self, stored: Sequence[str]) -> Floats: ...
    def support(self, estimates: Floats, decided_from: Floats) -> Floats:
        """Give the confidence that each row of `estimates` has in the label of that one row.

        A rating moves with every answer, so there it is each row's confidence in its own.
        """

    def describe(self, dataset: Dataset, decisions: Decisions) -> list[dict[str, Any]]:
        """Give each task's `label`, and the fields of its reply that say how sure that is."""

    def expected_gain(
        self, estimates: Floats, answers: Indices, annotator: AnnotatorCounts | None = None
    ) -> Floats:
        """Say how much one more answer, by this annotator or an average one, would tell."""

    # How an annotator or a model is credited.
    @property
    def counted_labels(self) -> Indices:
        """The stored label behind each column of `count`."""

    def count(
        self, tasks: Sequence[Mapping[str, Any]], gold: Sequence[Any], names: Sequence[str]
    ) -> Counts:
        """Count the named annotators' statistics, from each task's labels by annotator.

        The tasks may have other annotators too.
        """

    def credit(self, dataset: Dataset, estimates: Floats) -> Floats:
        """Give 1 for a right label and 0 for a wrong one. It means nothing without gold."""

    def agreement(self) -> OfClasses | OfValues: ...
    def report(self, dataset: Dataset, predictor: Predictor, **details: Any) -> Report: ...
