"""A reply that lists tasks with their texts, which may be too long to hold all at once."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from labelfuse.engine.tasks import chunking
from labelfuse.engine.tasks.service import TaskService
from labelfuse.projects.store import Project
from labelfuse.runtime.web.long_replies import list_reply


def reply_with_texts(
    view: type[BaseModel],
    tasks: TaskService,
    project: Project,
    listed: Mapping[str, dict[str, Any]],
    **others: Any,
) -> Any:
    """`listed` has each task's other fields."""

    def read(names: Sequence[str]) -> list[dict[str, Any]]:
        texts = tasks.texts(project, names)
        return [{"task": name, "text": texts.get(name), **listed[name]} for name in names]

    return list_reply(
        view, "tasks", tasks.in_chunks(project, list(listed), chunking.TEXTS), read, **others
    )
