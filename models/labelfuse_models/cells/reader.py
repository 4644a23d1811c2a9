"""How a kind of question makes labels of the cells of a file, a data frame or a webhook."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from labelfuse_models.cells import choices, spelling
from labelfuse_models.errors import listing

Note = Callable[[str], None]
"""Tells the user of something that was assumed or left out."""


class BadCell(ValueError):
    """The hint names an option of the commands, so a webhook reports only the cause."""

    def __init__(self, cause: str, hint: str) -> None:
        super().__init__(f"{cause}; {hint}")
        self.cause = cause


@dataclass(frozen=True)
class Source:
    """The column of answers that a reader is about to be given."""

    cells: Collection[str]
    """The distinct ones, apart from those that are known to be a class."""
    note: Note
    is_typed: bool = True
    """People may have typed it, whereas a platform writes one label to a cell, or a list."""
    headings: Mapping[str, str] = field(default_factory=dict)
    """Of the label and of any sides, where they are known."""


@dataclass
class CellReader:
    """Takes a cell as the label if labels are text, and reads it as JSON if they are not.

    A reader serves one file, so what it has seen may bear on how it reads the next cell.
    """

    answer_is: ClassVar[str] = ""
    """Completes "each answer is", for hints and for an expert's sheet."""
    headings: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """By role, further names that its column may have."""
    written_as: ClassVar[str] = "label"
    """The heading of its labels in the table that `aggregate` writes."""
    sides: ClassVar[Sequence[tuple[str, str]]] = ()
    """The usual headings of the two items that a task compares."""
    controls: ClassVar[tuple[str, ...]] = ()
    """The types of Label Studio's controls that ask for it. Where there is none, Choices may."""
    marks_regions: ClassVar[bool] = False
    """Whether those controls give a result for each region of a text or an image."""
    marks_images: ClassVar[bool] = False
    """Whether those regions are of an image, whose size the task's metadata then keeps."""
    reads_choices: ClassVar[bool] = False
    """If so, an object in a cell is a form, and a list names the options that were chosen."""
    may_be_empty: ClassVar[bool] = False
    """If so, an empty cell may be an answer."""
    has_blank_label: ClassVar[bool] = False
    """If so, that answer is the empty text, which has no other spelling."""
    is_multi_label: ClassVar[bool] = False
    """If so, the labels of several rows may add up."""

    label_type: type
    exact: bool = False
    missing: Collection[str] = ()
    separator: str | None = None
    keep_empty: bool = False
    scale: tuple[float, float] | None = None
    winners: Sequence[str] = ()
    """The cells that stand for the left item, the right one and perhaps a tie."""
    names: set[str] = field(default_factory=set)
    """The classes or items that are known to be spelled just so."""
    is_export: bool = False
    """Whether labelfuse itself wrote the cells."""

    def expect(self, source: Source) -> None:
        """See a whole column before its cells are read."""

    def parse(self, cell: str, what: str = "answer", pair: Sequence[str] = ()) -> Any:
        """Give a label as the API takes it, or None if the cell holds none.

        Its classes stay as the cell spells them. A ValueError says what is wrong with the `what`.
        """
        if self.label_type is str:
            return cell or None
        if spelling.is_unstated(cell):
            return None
        if self.label_type is float:
            return spelling.number(cell)[0]
        if not isinstance(label := choices.structure(cell), self.label_type):
            raise ValueError(f"the {what} {cell[:40]!r} is not a JSON {self.label_type.__name__}")
        return spelling.with_numbers(label)

    def final_scale(self, note: Note) -> tuple[float, float] | None:
        """Give the scale once every cell has been read, for a kind that has one."""
        return self.scale

    @classmethod
    def of_control(cls, values: list[Any]) -> str:
        """Make a cell of the `value` of each result that one Label Studio control gave."""
        return "\n".join(choices.chosen(values))

    @classmethod
    def in_code_points(cls, cell: str, text: str, *, is_utf16: bool | None) -> str:
        """Count a cell's offsets into this text as the API does, however a tool counted them."""
        return cell

    @classmethod
    def recognises(
        cls, headings: Collection[str], rows: Sequence[Mapping[str, Any]], *, is_export: bool
    ) -> bool:
        """Whether a table that labelfuse wrote, and that states no kind, shows that it is this."""
        return False


class ChoiceReader(CellReader):
    """A reader of options that were chosen, which forms save bare, in a list or in an object."""

    reads_choices = True

    def chosen(self, cell: str) -> list[str]:
        if cell in self.names:
            return [cell]
        return [one for one in choices.in_cell(cell, self.separator) if one not in self.missing]

    def only(self, chosen: Sequence[str], what: str) -> str | None:
        if len(chosen) > 1:
            raise ValueError(f"the {what} holds several, {listing(chosen, most=3)}")
        return chosen[0] if chosen else None

    @classmethod
    def of_control(cls, values: list[Any]) -> str:
        return spelling.text(choices.chosen(values))
