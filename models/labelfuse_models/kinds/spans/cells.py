"""Reads a cell that lists spans."""

from collections.abc import Mapping
from typing import Any, ClassVar

from labelfuse_models.cells import choices, spelling
from labelfuse_models.kinds.spans import offsets
from labelfuse_models.kinds.structured.cells import RegionReader

_ENDS = ("start", "end")


class SpanReader(RegionReader):
    answer_is = 'a JSON list of spans, as in [{"start": 0, "end": 5, "class": "PER"}]'
    headings: ClassVar = {"label": ("spans", "entities")}
    controls = ("labels",)
    telltale = "start"

    def numbers(self, region: Mapping[str, Any]) -> dict[str, Any]:
        suffix = "_offset" * ("start_offset" in region)  # doccano's
        return {name: region[name + suffix] for name in _ENDS}

    @classmethod
    def in_code_points(cls, cell: str, text: str, *, is_utf16: bool | None) -> str:
        if text.isascii() and "\r" not in text:
            return cell
        reader, spans, quoted = cls(list), [], []
        listed = choices.structure(cell)
        for region in listed if isinstance(listed, list) else ():
            quote = region.get("text") if isinstance(region, dict) else None
            for one in reader.regions(region):
                if not isinstance(one, dict) or {type(one.get(it)) for it in _ENDS} != {int}:
                    return cell  # reading it will say what is wrong
                spans.append(one)
                quoted.append((one["start"], one["end"], quote if isinstance(quote, str) else None))
        convert = offsets.counting(quoted, text, is_utf16=is_utf16)
        moved = [one | {it: convert(one[it]) for it in _ENDS} for one in spans]
        return cell if moved == spans else spelling.text(moved)

    def as_object(self, row: list[Any]) -> Any:
        """As spaCy and doccano have it."""
        return dict(zip(("start", "end", "class"), row, strict=True)) if len(row) == 3 else row
