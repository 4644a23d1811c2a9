"""Takes deleted tasks out of the statuses, the totals and the feed."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from labelfuse.engine.progress import feed
from labelfuse.engine.progress import store as statuses
from labelfuse.engine.progress import totals as progress
from labelfuse.engine.progress.revising import account_for
from labelfuse.projects.store import Project, hold_for_removal


def hold_for_deletion(connection: Connection, questions: Sequence[Project]) -> list[Project]:
    """Take the totals before any task's rows, as the updater does, and read the questions anew."""
    locked = [hold_for_removal(connection, one.id) for one in questions]
    for one in locked:
        progress.overtake(connection, one.id)
    return locked


def record_deletion(connection: Connection, project_id: int, names: Collection[str]) -> None:
    """Call it under `hold_for_deletion`, so that a task which is posted again starts afresh."""
    totals, gone = progress.read(connection, project_id), dict.fromkeys(names)
    before = statuses.of_tasks(connection, {project_id: names})[project_id]
    changes = account_for(before, gone, totals)
    statuses.write(connection, project_id, gone)
    feed.forget_labels(connection, project_id, names)
    feed.append(connection, project_id, changes)
    totals.is_assessment_due = int(totals.round > 0)
    progress.release(connection, [totals])
