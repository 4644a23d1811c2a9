"""The formats in which spans and boxes go to the programs that train on them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from labelfuse.errors import Conflict
from labelfuse.files.options import LabelFormat
from labelfuse.files.writing import boxes_out, spans_out

Task = Mapping[str, Any]
"""Has `task`, `text` and `metadata`, and `label` once it is to be written."""


class Writer(NamedTuple):
    kind: str
    media_type: str
    write: Callable[[Iterable[Task], Sequence[str]], Iterator[bytes]]
    """It takes the classes in sorted order."""
    check: Callable[[Task], object]
    """Raises a ValueError that says what a task lacks."""


WRITERS = {
    LabelFormat.CONLL: Writer("spans", "text/plain", spans_out.conll, spans_out.check),
    LabelFormat.SPACY: Writer("spans", "application/x-ndjson", spans_out.spacy, spans_out.check),
    LabelFormat.COCO: Writer(
        "boxes", "application/json", boxes_out.coco, boxes_out.pixels_per_unit
    ),
    LabelFormat.YOLO: Writer("boxes", "application/zip", boxes_out.yolo, boxes_out.units_per_image),
}


def checked(name: LabelFormat, kind: str, tasks: Iterable[Task]) -> Writer:
    """Give the writer, once it is sure that nothing will stop it halfway."""
    if (writer := WRITERS[name]).kind != kind:
        raise Conflict(f"{name} is a format for {writer.kind}, and these are of the kind {kind!r}")
    for task in tasks:
        if cause := lack(name, task):
            raise Conflict(f"{name} cannot be written: the task {task['task']!r} {cause}")
    return writer


def lack(name: LabelFormat, task: Task) -> str | None:
    try:
        WRITERS[name].check(task)
    except ValueError as error:
        return str(error)
    return None
