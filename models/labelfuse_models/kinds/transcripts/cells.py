"""Reads a cell that holds a transcript."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

from labelfuse_models.cells import choices
from labelfuse_models.cells.reader import CellReader


class TranscriptReader(CellReader):
    answer_is = "a transcript, or a full stop for none"
    headings: ClassVar = {"label": ("transcript", "transcription", "translation")}
    controls = ("textarea",)
    may_be_empty = has_blank_label = True

    def parse(self, cell: str, what: str = "answer", pair: Sequence[str] = ()) -> Any:
        # Label Studio's CSV has a TextArea with several lines as an object.
        if cell.startswith('{"text":') and isinstance(value := choices.structure(cell), dict):
            return self.of_control([value])
        return cell or ("" if self.keep_empty and what == "answer" else None)

    @classmethod
    def of_control(cls, values: list[Any]) -> str:
        """A TextArea holds a list of the lines that were submitted."""
        texts = [one.get("text") if isinstance(one, dict) else None for one in values]
        lines = [line for one in texts for line in (one if isinstance(one, list) else [one])]
        if not all(isinstance(one, str) for one in lines):
            raise ValueError("it holds no text")
        return "\n".join(map(str, lines)).strip()

    @classmethod
    def recognises(
        cls, headings: Collection[str], rows: Sequence[Mapping[str, Any]], *, is_export: bool
    ) -> bool:
        return "label" in headings and "words" in headings
