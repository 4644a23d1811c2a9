"""A file once it has been read and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from labelfuse.errors import BadFile
from labelfuse.files.formats.entries import FromLabelStudio
from labelfuse.files.interpreting.account import Account
from labelfuse.files.options import DEFAULT_KIND, Picking, kind_named
from labelfuse.files.values.column import Column
from labelfuse_models.core.data import NO_CLASS, Assumptions, Distributions, Floats, Mask
from labelfuse_models.kinds.protocol import QuestionKind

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
    """Its number in `Reading.labels`, or NO_ANSWER where the row is not a vote."""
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
    kind: type[QuestionKind]
    classes: list[str]
    labels: Sequence[Any]
    """The distinct ones, as the API takes them."""
    rows: Rows
    current: Mask
    """The votes that no later one replaces."""
    gold: Mapping[str, int]
    """Each task's true label, by its number in `labels`."""
    gold_details: Mapping[str, GoldDetails]
    gold_pairs: Mapping[str, tuple[str, str]]
    """The items that each task with gold compares."""
    texts: Mapping[str, str]
    metadata: Mapping[str, Mapping[str, Any]]
    media: Mapping[str, Mapping[str, str]]
    """The links to each task's images and audio."""
    scale: tuple[float, float] | None
    confidence_scale: tuple[float, float] | None
    distributions: Distributions | None
    """With a `row` for each of `rows`."""
    assumptions: Assumptions
    edits: Edits | None
    label_studio: FromLabelStudio | None
    projects: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """In a file of several projects, each annotated task's project and its id there."""
    shares_classes: bool = False
    """Whether the user named the classes, which all of those projects then have."""

    @property
    def unstated_gold(self) -> int:
        return sum(not one.picked for one in self.gold_details.values())

    def of_option(self, option: int) -> Self:
        """Turn a multi-label file into the question whether this one class applies."""
        name = self.classes[option]
        labels = [YES_OR_NO[name in self.kind.classes_in(one)] for one in self.labels]
        rows = self.rows._replace(second_choice=np.broadcast_to(NO_CLASS, len(self.current)))
        kind, classes = kind_named(DEFAULT_KIND), list(YES_OR_NO)
        return replace(
            self, kind=kind, classes=classes, labels=labels, rows=rows, distributions=None
        )

    def check_has_votes(self) -> None:
        if not self.current.any():
            raise BadFile(f"{self.account.file}: every annotation in this history was retracted")
