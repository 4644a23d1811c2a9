"""What a user can say about how a file is to be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from labelfuse.errors import LabelfuseError, listing
from labelfuse_models.cells.reader import CellReader
from labelfuse_models.cells.reader import Note as Note

if TYPE_CHECKING:
    from labelfuse_models.kinds.protocol import QuestionKind

DEFAULT_KIND = "class"
MULTI_LABEL_KIND = "tags"
"""`--multi-label` is another way to ask for it."""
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
    DOCCANO = "doccano"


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


class Asking(NamedTuple):
    """What one of several questions asks for."""

    kind: str | None = None
    scale: tuple[float, float] | None = None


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
    kind: str | None = None
    scale: tuple[float, float] | None = None
    left_field: str | None = None
    right_field: str | None = None
    skip_empty: bool = False
    question_field: str | None = None
    question: str | None = None
    """Of a file's questions, those to read: a name, a list with commas, or a pattern with `*`."""
    all_questions: bool = False
    takes_several: bool = False
    """Whether the command can take several questions at once, as hints must know."""
    transpose: bool = False
    keep_latest: bool = False
    more_files: Sequence[Path] | None = None
    project_field: str | None = None
    suggested_field: str | None = None
    winners: str | None = None
    """The cells that stand for the left item, the right one and perhaps a tie, with commas."""
    kinds: Mapping[str, Asking] | None = None
    """By question. A `kind` such as `helpful=rating,flaws=tags` stands for this."""
    infers_kinds: bool = True
    """Whether each of several questions is of the kind that its answers show, if none is given."""

    def __post_init__(self) -> None:
        if self.kind and "=" in self.kind:
            pairs = (one.rpartition("=") for one in self.kind.split(","))
            kinds = {name.strip(): Asking(kind.strip()) for name, _, kind in pairs}
            object.__setattr__(self, "kinds", {**kinds, **(self.kinds or {})})
            object.__setattr__(self, "kind", kinds.get("", Asking()).kind)
        if self.multi_label and self.kind not in (None, MULTI_LABEL_KIND):
            raise LabelfuseError(f"--multi-label reads tags, and cannot go with --kind {self.kind}")
        asked = [self.asks, *(kind_named(it.kind) for it in (self.kinds or {}).values() if it.kind)]
        if self.scale and not any(one.has_scale for one in asked):
            raise LabelfuseError(f"--scale needs {kind_flag('has_scale')}")
        has_sides = any(one.has_sides for one in asked)
        if (self.left_field or self.right_field or self.winners) and not has_sides:
            needed = kind_flag("has_sides")
            raise LabelfuseError(f"--left-field, --right-field and --winners need {needed}")
        if self.classes and not any(one.least_classes for one in asked):
            raise LabelfuseError(f"a {self.asks.name} has no classes, so --class does not apply")
        if self.winners and not 2 <= len({*self._winners} - {""}) == len(self._winners) <= 3:
            raise LabelfuseError(
                "--winners takes the cells for left, right and perhaps a tie: 1,2,0"
            )

    def of_question(self, name: str, shown: str | None = None) -> "ReadOptions":
        """Keep what suits one question. `shown` is the kind that the file shows it to be."""
        stated = (self.kinds or {}).get(name, Asking())
        if self.multi_label and not stated.kind:
            return replace(self, kinds=None)
        kind = stated.kind or self.kind or (shown if self.infers_kinds else None)
        asks = kind_named(kind or DEFAULT_KIND)
        unsuited: dict[str, Any] = {
            "scale": (stated.scale or self.scale) if asks.has_scale else None
        }
        if not asks.has_sides:
            unsuited |= dict.fromkeys(("left_field", "right_field", "winners"))
        if not asks.least_classes:
            unsuited["classes"] = ()
        return replace(self, kind=kind, kinds=None, multi_label=False, **unsuited)

    @property
    def asks(self) -> "type[QuestionKind]":
        return kind_named(MULTI_LABEL_KIND if self.multi_label else self.kind or DEFAULT_KIND)

    @property
    def is_multi_label(self) -> bool:
        return self.asks.cells.is_multi_label

    @property
    def keeps_empty(self) -> bool:
        """With `multi_label` and no `kind`, an empty answer counts only if that is asked for."""
        is_wanted = self.keep_empty or bool(self.kind and not self.skip_empty)
        return self.asks.cells.may_be_empty and is_wanted

    @property
    def _winners(self) -> list[str]:
        return [one.strip() for one in self.winners.split(",")] if self.winners else []

    def cell_reader(self) -> CellReader:
        return self.asks.cells(
            self.asks.label_type,
            exact=self.exact_labels,
            missing=self.missing or (),
            separator=self.separator,
            keep_empty=self.keeps_empty,
            scale=self.scale,
            winners=self._winners,
            names=set(self.classes or ()),
        )

    @property
    def is_laid_out(self) -> bool:
        """The user says where the answers are, so the file has some whatever it looks like."""
        return bool(self.annotator_field or self.label_field or self.input_format)

    @property
    def wants_questions(self) -> bool:
        return bool(self.question or self.all_questions or self.kinds)

    @property
    def may_lack_annotators(self) -> bool:
        """The answers in a file that names nobody then go by the file's name."""
        return self.annotator_field == "" or bool(self.more_files) or self.sheet == EVERY_SHEET

    def field(self, role: str) -> str | None:
        named: str | None = getattr(self, f"{role}_field")
        return named


def kind_named(name: str) -> "type[QuestionKind]":
    from labelfuse_models.kinds.registry import KINDS  # `--help` must not wait for NumPy

    if name not in KINDS:
        raise LabelfuseError(f"there is no kind {name!r}, only {listing(list(KINDS))}")
    return KINDS[name]


def kind_flag(capability: str, prefix: str = "") -> str:
    """Spell the option that asks for a kind with this capability, for a hint."""
    from labelfuse_models.kinds.registry import KINDS

    able = (name for name, one in KINDS.items() if getattr(one, capability))
    return " or ".join(f"--kind {prefix}{name}" for name in able)


def about(name: str, note: Note) -> Note:
    """Make each note start with the name of the file that it is about."""
    return lambda message: note(f"{name}: {message}")


def flag(role: str) -> str:
    return f"--{role.replace('_', '-')}-field"
