"""Queues `auto` jobs as projects grow or drift."""

import time
from contextlib import suppress

from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.progress import totals as progress
from labelfuse.engine.queues import outbox
from labelfuse.projects import activity
from labelfuse.projects import store as projects
from labelfuse.projects.activity import Activity
from labelfuse.projects.store import ProjectGone
from labelfuse.runtime.database import Database
from labelfuse_models.core import clock

POLL_SECONDS = 1

# By a share of the whole, so that a project's retraining costs in all about ten of its last fit.
GROWTH = 0.1
LEAST_ANNOTATIONS = 20
LEAST_GOLD = 5

QUIET_SECONDS = 5
BUSY_SECONDS = 60
IDLE_SECONDS = 600
CATCH_UP_SECONDS = 3
DRIFT_GAP_SECONDS = 600


def is_due(project: Activity, now: int, *, is_drifting: bool = False) -> bool:
    """A large change is trained on once it pauses, or has gone on; a small one once all is idle."""
    quiet, waited = (
        (now - since) / 1e6 for since in (project.changed_at, project.first_changed_at)
    )
    is_large = project.changed_annotations >= max(
        LEAST_ANNOTATIONS, GROWTH * project.annotations
    ) or project.changed_gold >= max(LEAST_GOLD, GROWTH * project.gold)
    if project.annotations == 0:
        return False
    if is_large or is_drifting:
        return quiet >= QUIET_SECONDS or waited >= BUSY_SECONDS
    return quiet >= IDLE_SECONDS


def queue_due_jobs(database: Database) -> None:
    with database.read() as connection:
        changed = activity.awaiting_training(connection)
        long_ago = clock.now() - DRIFT_GAP_SECONDS * 10**6
        drifting = progress.drifting(connection, not_retrained_since=long_ago) if changed else set()

    def wants_job(project: Activity) -> bool:
        return is_due(project, clock.now(), is_drifting=project.project_id in drifting)

    for project_id in [one.project_id for one in changed if wants_job(one)]:
        with suppress(ProjectGone), database.write() as connection:
            # Asked again under the lock, since every replica does this.
            projects.by_id(connection, project_id, lock=True)
            current = activity.awaiting_training(connection, project_id)
            busy = any(job.kind == "auto" for job in jobs.unfinished(connection, project_id))
            if not busy and any(map(wants_job, current)):
                if project_id in drifting:
                    progress.note_retraining(connection, project_id)
                jobs.add(connection, project_id, "auto", {}, automatic=True)
                # Now too, or a job that is cancelled in the queue would come straight back.
                activity.reset(connection, project_id)


def note_training(database: Database, project_id: int) -> None:
    """Call just before the snapshot. What it is about to see must not cause another job."""
    deadline = time.monotonic() + CATCH_UP_SECONDS
    with database.read() as connection:
        while outbox.backlog(connection, project_id) and time.monotonic() < deadline:
            time.sleep(0.05)
    with database.write_one() as connection:
        activity.reset(connection, project_id)
