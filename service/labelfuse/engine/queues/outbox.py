"""The tasks that changed since the statistics last counted them."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import orjson
from sqlalchemy import Connection, delete, select

from labelfuse.engine.queues.task_queue import TaskQueue
from labelfuse.limits import MAX_BATCH_ITEMS
from labelfuse.runtime import bulk, locks
from labelfuse.runtime.tables import outbox
from labelfuse_models.core import clock

TASKS_PER_ROUND = 12_000
"""About how many the statistics take at once."""

_QUEUE = TaskQueue(outbox.c.id)
waiting, backlog, over = _QUEUE.waiting, _QUEUE.backlog, _QUEUE.over
_add = bulk.insert(outbox, ["n_tasks", "tasks", "created_at"])


def add(connection: Connection, project_id: int, tasks: Collection[str]) -> None:
    """Call it in the transaction that changes the tasks."""
    if tasks:
        _add.write(
            connection, project_id, [(len(tasks), orjson.dumps(list(tasks)).decode(), clock.now())]
        )


def add_many(connection: Connection, project_id: int, tasks: Sequence[str]) -> None:
    """Add any number of tasks, in entries that are small enough for one round each."""
    for start in range(0, len(tasks), MAX_BATCH_ITEMS):
        add(connection, project_id, tasks[start : start + MAX_BATCH_ITEMS])


def take(connection: Connection, project_ids: Sequence[int], *, about: int) -> dict[int, list[str]]:
    """Remove each project's oldest entries and return their tasks, holding it until commit.

    A project that another process holds is left out.
    """
    held = locks.try_to_hold(connection, locks.Lock.STATISTICS, project_ids)
    ids = select(_QUEUE.oldest(held, about).subquery().c.id)
    taken = delete(outbox).where(outbox.c.id.in_(ids))
    found = defaultdict[int, set[str]](set)
    for number, entry in connection.execute(taken.returning(outbox.c.project_id, outbox.c.tasks)):
        found[number].update(orjson.loads(entry))
    return {project_id: sorted(names) for project_id, names in found.items()}
