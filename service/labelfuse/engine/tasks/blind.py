"""What an expert may see of a task: nothing of its label or its annotations."""

from collections.abc import Sequence
from typing import Any

import orjson
from pydantic import BaseModel
from sqlalchemy import Connection

from labelfuse.engine.annotations import pairs
from labelfuse.engine.tasks import store as tasks
from labelfuse.engine.tasks.store import TaskDetails


class BlindTask(BaseModel):
    task: str
    text: str | None
    metadata: dict[str, Any] | None
    left: str | None = None
    right: str | None = None


def without_texts(
    connection: Connection, project_id: int, names: Sequence[str]
) -> dict[str, dict[str, Any]]:
    """The texts may be long, so `reply_with_texts` adds them a few at a time."""
    details, sides = (
        tasks.details(connection, project_id, names),
        pairs.of_tasks(connection, project_id, names),
    )
    return {
        task: {"metadata": orjson.loads(details.get(task, TaskDetails()).metadata or "null")}
        | dict(zip(("left", "right"), sides.get(task, ()), strict=False))
        for task in names
    }
