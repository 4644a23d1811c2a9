"""Classifiers' predictions for tasks, kept so that a text is run through each only once."""

from collections.abc import Sequence
from typing import NamedTuple

import orjson
from sqlalchemy import Connection

from labelfuse.engine.tasks.store import BLANK
from labelfuse.runtime import bulk
from labelfuse.runtime.tables import opinions, tasks

_ROWS_AT_ONCE = 5_000


class TaskPrediction(NamedTuple):
    task: str
    text_revision: int
    probabilities: list[float]


_read = bulk.BulkStatement(
    {
        dialect: f"""
            SELECT found.task, (
                SELECT probabilities FROM opinions
                WHERE project_id = :project_id AND task = found.task AND version = :version
                AND text_revision = found.text_revision
            )
            FROM {bulk.matching(dialect, tasks, ["task"])}
            WHERE ltrim(found.text, :spaces) <> ''
        """
        for dialect in (bulk.POSTGRES, bulk.SQLITE)
    }
)
_write = bulk.upsert(opinions, ["task", "version"], ["text_revision", "probabilities"])


def of_tasks(
    connection: Connection, project_id: int, version: int, names: Sequence[str]
) -> dict[str, list[float] | None]:
    """Give the prediction for each task with a text, or None if its present text has none."""
    rows = _read(connection, project_id, [(name,) for name in names], version=version, spaces=BLANK)
    return {task: stored and orjson.loads(stored) for task, stored in rows}


def store(
    connection: Connection, project_id: int, version: int, new: Sequence[TaskPrediction]
) -> None:
    rows = [
        (task, version, revision, orjson.dumps(probabilities).decode())
        for task, revision, probabilities in sorted(new)
    ]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        _write(connection, project_id, rows[start : start + _ROWS_AT_ONCE])
