"""With `keep_done`, the label that each task had when it was first done."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Connection

from labelfuse.runtime import bulk
from labelfuse.runtime.tables import kept_labels


class Kept(NamedTuple):
    estimate: str | None
    """As the kind of question encodes it. None once a person has reopened the task."""
    model_version: int | None
    annotations: int
    """How many the task had. A reopened one cannot be done until it has more."""

    def awaits_an_answer(self, annotations: int) -> bool:
        return self.estimate is None and annotations <= self.annotations


_read = bulk.select(kept_labels, ["task", *Kept._fields], by=["task"])
_write = bulk.upsert(kept_labels, ["task"], Kept._fields)
_remove = bulk.delete(kept_labels, "task")


def of_tasks(connection: Connection, project_id: int, names: Iterable[str]) -> dict[str, Kept]:
    return {row[0]: Kept(*row[1:]) for row in _read(connection, project_id, bulk.singly(names))}


def write(connection: Connection, project_id: int, kept: Mapping[str, Kept]) -> None:
    """Hold the project's lock."""
    if kept:
        _write(connection, project_id, [(task, *one) for task, one in sorted(kept.items())])


def remove(connection: Connection, project_id: int, names: Iterable[str]) -> None:
    """These tasks are then labelled afresh, and kept again if they are still done."""
    _remove(connection, project_id, bulk.singly(names))
