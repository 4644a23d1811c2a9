"""A file once it has been read and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from labelfuse.errors import BadFile
from labelfuse.files.formats.entries import FromLabelStudio
from labelfuse.files.interpreting.account import Account
from labelfuse.files.options import Kind, Picking
from labelfuse.files.values.column import Column
from labelfuse_models.core.data import NO_CLASS, Assumptions, Distributions, Floats, Mask

YES_OR_NO = ("no", "yes")


class GoldDetails(NamedTuple):
    picked: Picking | None = None
    by: str | None = None
    note: str | None = None


class Rows(NamedTuple):
    """One entry for each row of the file, dropped ones too."""

    task: Column
    annotator: Column
    answer: NDArray[Any]
    """Its number in `Reading.answers`, or NO_ANSWER where the row is not a vote."""
    second_choice: NDArray[Any]
    confidence: Floats
    moment: Floats
    seconds: Floats
    gold: NDArray[Any]
    """The answer of a row that a platform marked as the truth, or NO_ANSWER."""
    id: Column
    suggested: NDArray[Any]
    """The answer that was shown beforehand, or NO_ANSWER."""
    sides: tuple[Column, ...] = ()
    """Of a comparison, the left and the right item. The two have the same `values`."""


class Edits(NamedTuple):
    """What each row of an exported history did."""

    turn: NDArray[Any]
    """How many rows of its task and annotator were recorded before it."""
    is_last: Mask
    """It says how its task and annotator stand now."""
    is_retraction: Mask
    is_superseded: Mask


@dataclass(frozen=True)
class Reading:
    account: Account
    classes: list[str]
    """Of ratings, the distinct numbers. Of comparisons, the distinct winners."""
    answers: Sequence[tuple[int, ...]]
    """Each as indices into `classes`."""
    rows: Rows
    current: Mask
    """The votes that no later one replaces."""
    gold: Mapping[str, int]
    """Each task's true answer."""
    texts: Mapping[str, str]
    confidence_scale: tuple[float, float] | None
    distributions: Distributions | None = None
    """With a `row` for each of `rows`."""
    assumptions: Assumptions = field(default_factory=Assumptions)
    gold_details: Mapping[str, GoldDetails] = field(default_factory=dict)
    metadata: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    edits: Edits | None = None
    kind: Kind = Kind.CLASS
    scale: tuple[float, float] | None = None
    gold_pairs: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """The items that each task with gold compares."""
    projects: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """In a file of several projects, each annotated task's project and its id there."""
    shares_classes: bool = False
    """Whether the user named the classes, which all of those projects then have."""
    label_studio: FromLabelStudio | None = None

    def with_gold_details(self, details: Mapping[str, GoldDetails]) -> Self:
        return replace(self, gold_details={**self.gold_details, **details})

    @property
    def unstated_gold(self) -> int:
        return sum(not self.gold_details.get(task, GoldDetails()).picked for task in self.gold)

    def of_option(self, option: int) -> Self:
        """A multi-label file as the question whether this one class applies."""
        answers = [(int(option in answer),) for answer in self.answers]
        rows = self.rows._replace(second_choice=np.broadcast_to(NO_CLASS, len(self.current)))
        return replace(self, classes=list(YES_OR_NO), answers=answers, rows=rows, kind=Kind.CLASS)

    def check_has_votes(self) -> None:
        if not self.current.any():
            raise BadFile(f"{self.account.file}: every annotation in this history was retracted")
