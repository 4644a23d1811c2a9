"""Reads a cell that lists any number of tags."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

from labelfuse_models.cells import choices, spelling
from labelfuse_models.cells.reader import ChoiceReader, Source


class TagReader(ChoiceReader):
    answer_is = "a list of tags with commas between them, or [] for none"
    headings: ClassVar = {"label": ("tags", "tag")}
    written_as = "labels"
    controls = ("choices", "taxonomy")
    may_be_empty = is_multi_label = True

    def expect(self, source: Source) -> None:
        if self.separator or not source.is_typed:
            return
        if separator := choices.separator_in(source.cells):
            self.separator = separator
            source.note(f"split the labels at {separator!r} (--separator names another)")
        elif joiner := choices.joiner_in(source.cells):
            source.note(f"if {joiner!r} stands between labels, give --separator {joiner!r}")

    def parse(self, cell: str, what: str = "answer", pair: Sequence[str] = ()) -> Any:
        listed = choices.structure(cell) if self.is_export else None
        if isinstance(listed, list) and all(type(it) is str and it in self.names for it in listed):
            return listed
        tags = self.chosen(cell)
        return tags if tags or self.keep_empty or (cell == "[]" and what == "gold") else None

    @classmethod
    def recognises(
        cls, headings: Collection[str], rows: Sequence[Mapping[str, Any]], *, is_export: bool
    ) -> bool:
        if "label" not in headings:
            return "labels" in headings
        labels = [cell for row in rows if (cell := spelling.text(row.get("label")))]
        if not labels or not all(isinstance(choices.structure(one), list) for one in labels):
            return False
        # A class may look like a list too, but then it has a probability under that name.
        first, chances = labels[0], rows[0].get("probabilities")
        is_class = spelling.fold(f"p_{first}") in headings
        is_class |= isinstance(chances, dict) and first in chances
        return not is_class and first.startswith(('["', "[]"))
