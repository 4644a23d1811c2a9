"""The one shape that every format is read into."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from labelfuse.files.formats.exported import Exported
from labelfuse.files.options import DateOrder
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.values.column import Column

SIDES = ("left", "right")
"""The roles of the two items that a task compares."""

NO_LABEL = "no label"
NO_ANNOTATOR = "no annotator"
NOT_ANNOTATED = "a task with no answers"
SKIPPED = "the annotator passed"
REJECTED = "rejected"
DRAFT = "draft"
DELETED = "deleted"
RETRACTION = "a retraction"
PREDICTION = "model prediction"
GOLD = "gold, so not a vote"


class Entry(NamedTuple):
    """One answer, or something that might be taken for one. Its cells are still text."""

    task: str
    annotator: str = ""
    label: str = ""
    """Several are a JSON list."""
    confidence: str = ""
    second_choice: str = ""
    annotated_at: str = ""
    seconds: str = ""
    text: str = ""
    gold: str = ""
    dropped: str = ""
    """Why it is not a vote."""
    id: str = ""
    """Label Studio's number for the annotation."""
    probabilities: str = ""
    """A JSON object by class."""
    metadata: str = ""
    """The task's, as a JSON object."""
    media: str = ""
    """A link to what the task shows, or a JSON object of several."""
    # Only labelfuse's own exports have the next four.
    confidence_scale: str = ""
    classes: str = ""
    action: str = ""
    recorded_at: str = ""
    left: str = ""
    right: str = ""
    """With `left`, the items that were compared."""
    question: str = ""
    suggested: str = ""


Placed = tuple[int, Entry]


class FromLabelStudio(NamedTuple):
    """What a project must know of an export, to read later webhooks in the same way."""

    fields: Mapping[str, str]
    """By role, the control or the key of a task's data."""
    imported_marks: Collection[str] = ()
    """The ids of the votes that say `ground_truth` only because they were imported."""


@dataclass(frozen=True)
class Found:
    """A file whose format and fields are known."""

    title: str
    fields: Mapping[str, str]
    """For the user: where each role is read from."""
    entries: Callable[[], Iterator[Placed]]
    columns: Callable[[], dict[str, Column] | None] = lambda: None
    """A faster way to the same entries, if there is one."""
    guessed: Collection[str] = ()
    """Optional roles that nobody asked for. One that cannot be read is left out, with a note."""
    is_export: bool = True
    """A platform wrote it: a bare label is one label, and whole-number confidences are ratings."""
    separator: str | None = None
    """What the format puts between several labels."""
    exported: Exported | None = None
    """If labelfuse wrote it. Its cells may then come as they stand, with spaces and all."""
    date_order: DateOrder | None = None
    """How the format writes dates."""
    sheet: Sheet | None = None
    """What the entries were read from, if that is a rearrangement of the file's own sheet."""
    label_studio: FromLabelStudio | None = None
    kind: str | None = None
    """The kind of question that it was read as, if that was this field's own."""
    counts_utf16: bool = False
    """Whether its offsets into a text are JavaScript's, where nothing shows otherwise."""
