"""Judges gold that does not say how it was picked, for the statistics and the drift checks.

Training and reports judge it for themselves. This keeps a verdict stored between them, so that
annotators are not shown as scored on a list of corrections until somebody retrains.
"""

import random
from collections.abc import Mapping
from functools import partial
from statistics import mode

import numpy as np
from sqlalchemy import Connection

from labelfuse import clock
from labelfuse.model_versions import store as versions
from labelfuse.progress import store as statuses
from labelfuse.progress import totals as progress
from labelfuse.projects import activity
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.queues import gold_reviews, outbox, status_queue
from labelfuse.queues.draining import drain
from labelfuse.runtime import locks
from labelfuse.runtime.database import Database
from labelfuse.tasks import gold_store as gold
from labelfuse.tasks import portions
from labelfuse.tasks import store as tasks
from labelfuse.tasks.datasets import assemble
from labelfuse.tasks.gold_store import Gold
from labelfuse_models.data import NO_CLASS, Dataset, Mask, Picked
from labelfuse_models.drift import LEAST_CHECKS
from labelfuse_models.picking.settling import random_part

POLL_SECONDS = 0.15
MOST_DELAY_SECONDS = 30
"""How long a review gives way to writes that keep coming."""
MOST_READ_WHOLE = 100_000
"""Annotations. A larger project is judged from a sample of its tasks."""
SAMPLED_TASKS = 5_000
MOST_GOLD_READ = 10_000
"""In such a project, gold beyond this gets the verdict that most of a sample of it has."""


def review_due(database: Database) -> bool:
    """Review each project that is due, and return whether there were any."""
    with database.read() as connection:
        due = gold_reviews.due(connection)
        is_busy = {one.project_id for one in outbox.waiting(connection)} if due else set()
    overdue = clock.now() - MOST_DELAY_SECONDS * 10**6
    ready = [number for number, since in due if number not in is_busy or since <= overdue]
    return drain(ready, partial(_claim_and_review, database), rest=True)


def _claim_and_review(database: Database, project_id: int) -> bool:
    with database.write() as connection:
        claimed = gold_reviews.claim(connection, project_id)
    if claimed is not None:
        _review(database, project_id, claimed)
    return claimed is not None


def _review(database: Database, project_id: int, claimed: int) -> None:
    with database.snapshot() as connection:
        project = projects.by_id(connection, project_id)
        known = gold.of_project(connection, project_id)
        dataset, share_read = _read(connection, project, known)
        live = versions.find(connection, project_id, project.live_models.get("auto", 0))
    dataset = project.question_kind.as_classes(dataset)
    is_random = _judge(dataset, np.ones(len(dataset.tasks), dtype=np.bool_), share_read)
    if live and not is_random[dataset.has_gold].all():
        # Gold for the latest work is a fair sample of that, however the crowd has changed.
        with database.read() as connection:
            first = tasks.first_annotated_at(connection, project_id, dataset.tasks)
        is_new = np.array([first.get(task, 0) > live.created_at for task in dataset.tasks])
        if (is_new & dataset.has_gold).sum() >= LEAST_CHECKS:
            is_random |= _judge(dataset, is_new, share_read)
    verdicts = {
        dataset.tasks[task]: (Picked.RANDOM if is_random[task] else Picked.CHOSEN).value
        for task in np.flatnonzero(dataset.has_gold).tolist()
    }
    if verdicts:
        unread = {task for task, one in known.items() if not one.picked} - {*dataset.tasks}
        verdicts |= dict.fromkeys(unread, mode(verdicts.values()))
    verdicts = {task: one for task, one in verdicts.items() if one != known[task].judged}

    with database.write() as connection:
        if verdicts:
            locks.hold(connection, locks.Lock.STATISTICS, project_id)
            present = gold.lock(connection, project_id, verdicts)
            judged = {
                task: one._replace(judged=verdicts[task])
                for task, one in present.items()
                if one.gold == known[task].gold
            }
            gold.write(connection, project_id, judged)
            flipped = [
                t for t, one in judged.items() if Picked.CHOSEN in (one.judged, known[t].judged)
            ]
            outbox.add(connection, project_id, flipped)
            status_queue.add(connection, project_id, status_queue.Entry([], rejudged=True))
        gold_reviews.finish(connection, project_id, claimed)


def _read(
    connection: Connection, project: Project, known: Mapping[str, Gold]
) -> tuple[Dataset, float]:
    """The unstated gold and tasks without gold, and how densely the latter were read."""
    unstated = {task: one.gold for task, one in known.items() if not one.picked}
    stated = known.keys() - unstated.keys()
    if not unstated:
        return assemble(project, [], {}), 1
    if activity.size(connection, project.id)[0] <= MOST_READ_WHOLE:
        chunks, share = tasks.scan_votes(connection, project.id), 1.0
    else:
        totals, n_unstated = progress.read(connection, project.id), len(unstated)
        unstated = dict(random.sample(list(unstated.items()), min(n_unstated, MOST_GOLD_READ)))
        drawn = statuses.random_tasks(connection, project.id, SAMPLED_TASKS, statuses.LACKS_GOLD)
        others = [task for task in drawn if task not in known]
        parts = portions.split(connection, project.id, [*unstated, *set(others)])
        chunks = (tasks.states(connection, project.id, part).votes for part in parts)
        share = min(max(len(others), 1) / max(totals.tasks - totals.gold, 1), 1)
        share *= n_unstated / len(unstated)
    chunks = ([vote for vote in votes if vote[0] not in stated] for votes in chunks)
    return assemble(project, chunks, unstated), share


def _judge(dataset: Dataset, among: Mask, share_read: float) -> Mask:
    others = np.flatnonzero(among & (dataset.gold == NO_CLASS) & (dataset.annotations.per_task > 0))
    return random_part(dataset.hiding_gold(~among), others, share_read)
