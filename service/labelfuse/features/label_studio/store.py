"""The latest that Label Studio has said of each of its annotations."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Connection

from labelfuse.runtime import bulk
from labelfuse.runtime.tables import (
    label_studio_annotations,
    label_studio_deleted_tasks,
    label_studio_lapsed_stars,
)
from labelfuse_models.kinds.stored import Answer, StoredLabel

NO_ID = ""
"""The id of the one row that says why something was lost which names no annotation."""


class MirroredAnnotation(NamedTuple):
    id: str
    task: str | None = None
    """None once it is deleted, which is for good."""
    annotator: str | None = None
    is_gold: int = 0
    label: StoredLabel | None = None
    """None for a skip, or an answer without one."""
    confidence: float | None = None
    second_choice: int | None = None
    annotated_at: int | None = None
    seconds: float | None = None
    refusal: str | None = None
    """Why this version could not be read. It is then no vote."""
    has_import_mark: int = 0
    """It says `ground_truth` because it was imported there, and does so until that is taken off."""

    @property
    def answer(self) -> Answer:
        return Answer(
            self.label, self.confidence, self.second_choice, self.annotated_at, self.seconds
        )


_by_id = bulk.select(label_studio_annotations, MirroredAnnotation._fields, by=["id"])
_by_task = bulk.select(label_studio_annotations, MirroredAnnotation._fields, by=["task"])
_save = bulk.upsert(label_studio_annotations, ["id"], MirroredAnnotation._fields[1:])
_deleted = bulk.select(label_studio_deleted_tasks, ["task"], by=["task"])
_delete = bulk.insert(label_studio_deleted_tasks, ["task"], then="ON CONFLICT DO NOTHING")
_lapses = bulk.select(label_studio_lapsed_stars, ["task", "until"], by=["task"])
_save_lapses = bulk.upsert(
    label_studio_lapsed_stars,
    ["task"],
    ["until"],
    then="WHERE label_studio_lapsed_stars.until < excluded.until",
)


def by_id(
    connection: Connection, project_id: int, ids: Iterable[str]
) -> dict[str, MirroredAnnotation]:
    return {
        row[0]: MirroredAnnotation(*row) for row in _by_id(connection, project_id, bulk.singly(ids))
    }


def of_tasks(
    connection: Connection, project_id: int, tasks: Iterable[str]
) -> dict[str, MirroredAnnotation]:
    return {
        row[0]: MirroredAnnotation(*row)
        for row in _by_task(connection, project_id, bulk.singly(tasks))
    }


def save(connection: Connection, project_id: int, changed: Collection[MirroredAnnotation]) -> None:
    if changed:
        _save(connection, project_id, list(map(tuple, changed)))


def deleted_tasks(connection: Connection, project_id: int, among: Iterable[str]) -> set[str]:
    return set(_deleted(connection, project_id, bulk.singly(among)).scalars())


def delete_tasks(connection: Connection, project_id: int, tasks: Collection[str]) -> None:
    if tasks:
        _delete(connection, project_id, bulk.singly(tasks))


def lapses(connection: Connection, project_id: int, tasks: Iterable[str]) -> dict[str, int]:
    return {row.task: row.until for row in _lapses(connection, project_id, bulk.singly(tasks))}


def advance_lapses(connection: Connection, project_id: int, until: Mapping[str, int]) -> None:
    if until:
        _save_lapses(connection, project_id, list(until.items()))
