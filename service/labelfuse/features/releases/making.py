"""Copies a project's labels into a release, all as they were at one moment.

It reads through one snapshot, which holds up no writer, and writes a page in each transaction.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import compress
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from labelfuse.engine.labels.service import LabelService
from labelfuse.engine.labels.together import BY_URGENCY, UNANSWERED
from labelfuse.engine.progress.schemas import ProgressView
from labelfuse.engine.tasks import store as tasks
from labelfuse.engine.tasks.store import TaskDetails
from labelfuse.errors import Conflict
from labelfuse.features.pools.store import excluded_from
from labelfuse.features.ranking.service import RankingService
from labelfuse.features.releases import ranking_store, store
from labelfuse.features.releases.layout import Layout
from labelfuse.features.releases.proof import Proof
from labelfuse.features.releases.schemas import NewRelease
from labelfuse.features.releases.store import Release
from labelfuse.features.releases.summary import Tally
from labelfuse.projects import store as projects
from labelfuse.projects.questions import Questions
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models.core.stopping import STATUSES, Status


class Begun(NamedTuple):
    """One question's part of a release."""

    project_id: int
    release: Release
    progress: ProgressView


def fill(
    database: Database,
    labels: LabelService,
    ranking: RankingService,
    parts: Sequence[Begun],
    request: NewRelease,
) -> None:
    @contextmanager
    def writing() -> Iterator[Connection]:
        with database.write() as connection:
            for one in parts:
                _renew(connection, one.project_id, one.release)
            yield connection

    summaries = []
    with database.snapshot() as snapshot:
        questions = [projects.by_id(snapshot, one.project_id) for one in parts]
        # A task's status follows from all of its questions, and takes a pass of its own.
        statuses = _statuses(snapshot, labels, questions) if request.status and parts[1:] else {}
        for project, (_, release, progress) in zip(questions, parts, strict=True):
            tally, proof = (
                Tally(project, request, progress),
                Proof(snapshot, project, request.status),
            )
            tally.n_excluded = len(excluded_from(snapshot, project))
            layout = Layout(project.kind, tally.classes)
            for labelled in labels.all_at(snapshot, project):
                found = list(labelled.labels().values())
                is_released = [
                    request.status in (None, statuses.get(one["task"], one["status"]))
                    and one["label"] is not None
                    for one in found
                ]
                released = list(compress(found, is_released))
                details = tasks.details(snapshot, project.id, [one["task"] for one in released])
                rows = [
                    layout.stored(one, details.get(one["task"], TaskDetails()).metadata)
                    for one in released
                ]
                proof.add(released)
                tally.add(labelled, found, np.array(is_released, np.bool_))
                tally.has_metadata |= any(one.metadata is not None for one in rows)
                with writing() as connection:
                    store.append(connection, project.id, release, rows)
            for items in ranking.pages_at(snapshot, project) if project.compares else ():
                tally.ranked_items += len(items)
                with writing() as connection:
                    ranking_store.append(connection, project.id, release.id, items)
            proved = {"accuracy": proof.accuracy(), "expert_answers": proof.expert_answers}
            summaries.append(tally.summary().model_copy(update=proved | {"bar": progress.bar}))
    if not any(one.tasks for one in summaries):
        wanted = f" that is {request.status}" if request.status else ""
        raise Conflict(
            f"project {questions[0].name!r} has no task{wanted}, so nothing was released"
        )
    with database.write() as connection:
        for one, summary in zip(parts, summaries, strict=True):
            _renew(connection, one.project_id, one.release, summary.model_dump_json())


def _statuses(
    snapshot: Connection, labels: LabelService, questions: Sequence[Project]
) -> dict[str, Status]:
    required, found = Questions(questions).required, defaultdict[str, list[Status]](list)
    for project in required:
        for labelled in labels.all_at(snapshot, project):
            for task, status in zip(labelled.dataset.tasks, labelled.decisions.status, strict=True):
                found[task].append(STATUSES[status])
    return {
        task: max(its, key=BY_URGENCY.index) if len(its) == len(required) else UNANSWERED
        for task, its in found.items()
    }


def _renew(
    connection: Connection, project_id: int, release: Release, summary: str | None = None
) -> None:
    projects.require(connection, project_id)
    if not store.heartbeat(connection, project_id, release, summary):
        raise Conflict(f"release {release.name!r} was deleted while it was being made")
