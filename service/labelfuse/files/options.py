"""What a user can say about how a file is to be read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from labelfuse.errors import LabelfuseError

Note = Callable[[str], None]
"""Tells the user of something that was assumed or left out."""

EVERY_SHEET = "*"


class Format(StrEnum):
    LONG = "long"
    WIDE = "wide"
    LABEL_STUDIO = "label-studio"
    MTURK = "mturk"
    TOLOKA = "toloka"
    PRODIGY = "prodigy"
    ARGILLA = "argilla"
    APPEN = "appen"


class Kind(StrEnum):
    """What the annotators were asked for."""

    CLASS = "class"
    RATING = "rating"
    TAGS = "tags"
    COMPARISON = "comparison"

    @property
    def has_classes(self) -> bool:
        return self in (Kind.CLASS, Kind.TAGS)


class TableFormat(StrEnum):
    """What results are written as."""

    JSONL = "jsonl"
    CSV = "csv"
    PARQUET = "parquet"


class Content(StrEnum):
    """What an export holds."""

    LABELS = "labels"
    SOFT_LABELS = "soft-labels"
    ANNOTATIONS = "annotations"
    HISTORY = "history"
    ANNOTATORS = "annotators"
    GOLD = "gold"
    TASKS = "tasks"
    PAIRS = "pairs"


class Picking(StrEnum):
    RANDOM = "random"
    CHOSEN = "chosen"


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


@dataclass(frozen=True)
class ReadOptions:
    """A field that is None is looked for under its usual names. One that is "" is not read."""

    label_field: str | None = None
    classes: Sequence[str] | None = ()
    confidence_scale: tuple[float, float] | None = None
    encoding: str | None = None
    exact_labels: bool = False
    input_format: Format | None = None
    task_field: str | None = None
    annotator_field: str | None = None
    confidence_field: str | None = None
    second_choice_field: str | None = None
    annotated_at_field: str | None = None
    seconds_field: str | None = None
    text_field: str | None = None
    gold_field: str | None = None
    no_header: bool = False
    sheet: str | None = None
    missing: Sequence[str] | None = None
    date_order: DateOrder | None = None
    multi_label: bool = False
    separator: str | None = None
    keep_empty: bool = False
    machines: Sequence[str] | None = None
    default_confidence: float | None = None
    picked: Picking | None = None
    """How the gold that does not say so itself was picked."""
    kind: Kind | None = None
    scale: tuple[float, float] | None = None
    left_field: str | None = None
    right_field: str | None = None
    skip_empty: bool = False
    question_field: str | None = None
    question: str | None = None
    """Of a file's questions, those to read: a name, a list with commas, or a pattern with `*`."""
    all_questions: bool = False
    transpose: bool = False
    keep_latest: bool = False
    more_files: Sequence[Path] | None = None
    project_field: str | None = None
    suggested_field: str | None = None

    def __post_init__(self) -> None:
        """`multi_label` alone reads tags too, but then an empty answer needs `keep_empty`."""
        if self.multi_label and self.kind not in (None, Kind.TAGS):
            raise LabelfuseError(f"--multi-label reads tags, and cannot go with --kind {self.kind}")
        if self.scale and self.asks is not Kind.RATING:
            raise LabelfuseError("--scale needs --kind rating")
        if (self.left_field or self.right_field) and self.asks is not Kind.COMPARISON:
            raise LabelfuseError("--left-field and --right-field need --kind comparison")
        if self.classes and self.asks in (Kind.RATING, Kind.COMPARISON):
            raise LabelfuseError(f"a {self.kind} has no classes, so --class does not apply")
        if self.kind is Kind.TAGS:
            object.__setattr__(self, "multi_label", True)
            object.__setattr__(self, "keep_empty", not self.skip_empty)

    @property
    def asks(self) -> Kind:
        return Kind.TAGS if self.multi_label else self.kind or Kind.CLASS

    @property
    def is_laid_out(self) -> bool:
        """The user says where the answers are, so the file has some whatever it looks like."""
        return bool(self.annotator_field or self.label_field or self.input_format)

    @property
    def wants_questions(self) -> bool:
        return bool(self.question or self.all_questions)

    @property
    def may_lack_annotators(self) -> bool:
        """The answers in a file that names nobody then go by the file's name."""
        return self.annotator_field == "" or bool(self.more_files) or self.sheet == EVERY_SHEET

    def field(self, role: str) -> str | None:
        named: str | None = getattr(self, f"{role}_field")
        return named


def flag(role: str) -> str:
    return f"--{role.replace('_', '-')}-field"
