"""What a labelling platform must offer. Outside its own folder, nothing knows which one it is.

A platform numbers its tasks, and a task's id here is that number.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol

from labelfuse.errors import LabelfuseError
from labelfuse.features.label_studio.service import Delivery
from labelfuse.features.label_studio.webhook import Settle
from labelfuse.projects.store import Project
from labelfuse_models.core.stopping import Status

MODEL_PREFIX = "model:"
"""Begins the annotator's id of a prediction."""
LAST_NUMBER = 2**53


class PlatformError(LabelfuseError):
    """It never quotes the platform, whose replies may hold secrets."""

    def __init__(self, message: str, *, field: str = "url", status: int | None = None) -> None:
        super().__init__(message)
        self.field, self.status = field, status


class TaskRefused(PlatformError):
    """The platform would not change this one task."""


@dataclass(frozen=True)
class Control:
    """One input of the form that annotators fill in."""

    name: str
    type: str
    """As the kinds of question name it in their `cells.controls`."""
    options: Sequence[str] = ()
    takes_several: bool = False
    scale: tuple[float, float] | None = None
    has_sides: bool = False
    is_optional: bool = False
    obstacle: str | None = None
    """Why no kind of question can take it, where the platform knows that."""


@dataclass(frozen=True)
class RemoteProject:
    title: str
    identity: str
    """Tells it from another project that has been given its id."""
    now: int
    """By the platform's own clock."""
    controls: Sequence[Control]
    confidence_scale: tuple[float, float] | None = None


class Span(NamedTuple):
    """Of tasks' numbers, with both ends."""

    first: int = 0
    last: int = LAST_NUMBER


class Tally(NamedTuple):
    tasks: int
    annotations: int
    predictions: int
    open_tasks: int


class Mark(NamedTuple):
    """The little about a task that shows whether it has changed."""

    number: int
    version: str
    annotations: int
    predictions: int
    is_open: int
    """Whether the platform hands it out."""


@dataclass(frozen=True)
class RemoteTask:
    mark: Mark
    text: str | None
    metadata: dict[str, Any]
    answer_ids: frozenset[str]
    """Of all its annotations and predictions, as the mirror knows them."""
    has_outcome: bool
    content: Any
    """For the platform's own code."""


class Agreed(NamedTuple):
    label: Any
    confidence: float
    example: str | None = None
    """The id of an answer that says just this, if the label is to be suggested."""


@dataclass(frozen=True)
class Outcome:
    """What is written back to a task."""

    status: Status
    wanted: int
    """How many more people the platform should ask."""
    labels: Mapping[str, Agreed] = field(default_factory=dict)
    """By control."""


class Platform(Protocol):
    """One project there. Each method gives a whole answer, or raises a `PlatformError`."""

    title: ClassVar[str]

    def __init__(self, url: str, project: str, token: str) -> None: ...

    @staticmethod
    def home(url: str) -> str:
        """Give the platform's address, from that of any of its pages."""

    def close(self) -> None: ...

    def project(self) -> RemoteProject:
        """Comes before the methods that read or write a task's content."""

    def tally(self, span: Span) -> Tally: ...

    def marks(self, span: Span, changed_since: int | None = None) -> Iterator[Sequence[Mark]]:
        """Give pages, in the order of their numbers. None is empty."""

    def fetch(self, numbers: Sequence[int]) -> list[RemoteTask]:
        """Give those that exist."""

    def holders(self, answer_ids: Sequence[str]) -> list[int]:
        """Give the tasks that now have these answers."""

    def delivery(self, question: Project, tasks: Sequence[RemoteTask], settle: Settle) -> Delivery:
        """Read the tasks' answers to one question."""

    def names(self) -> dict[str, str]:
        """By annotator."""

    def write(self, task: RemoteTask, outcome: Outcome) -> None:
        """Change only what differs, and never an annotation."""

    def stop_suggesting(self) -> None: ...

    def add_webhook(self, project_url: str, key: str) -> str:
        """Give its id."""

    def remove_webhook(self, webhook: str) -> None: ...
