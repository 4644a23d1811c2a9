"""Copies a project's labels into a release, all as they were at one moment.

It reads through one snapshot, which holds up no writer, and writes a page in each transaction.
"""

from itertools import compress

import numpy as np
from sqlalchemy import Connection

from labelfuse.engine.labels.service import LabelService
from labelfuse.engine.progress.schemas import ProgressView
from labelfuse.engine.tasks import store as tasks
from labelfuse.engine.tasks.store import TaskDetails
from labelfuse.errors import Conflict
from labelfuse.features.pools.store import excluded_from
from labelfuse.features.releases import store
from labelfuse.features.releases.layout import Layout
from labelfuse.features.releases.proof import Proof
from labelfuse.features.releases.schemas import NewRelease
from labelfuse.features.releases.store import Release
from labelfuse.features.releases.summary import Tally
from labelfuse.projects import store as projects
from labelfuse.runtime.database import Database


def fill(
    database: Database,
    labels: LabelService,
    project_id: int,
    release: Release,
    request: NewRelease,
    progress: ProgressView,
) -> None:
    with database.snapshot() as snapshot:
        project = projects.by_id(snapshot, project_id)
        tally = Tally(project, request, progress)
        tally.n_excluded = len(excluded_from(snapshot, project))
        layout, proof = (
            Layout(project.kind, tally.classes),
            Proof(snapshot, project, request.status),
        )
        for labelled in labels.all_at(snapshot, project):
            found = list(labelled.labels().values())
            is_released = [
                request.status in (None, one["status"]) and one["label"] is not None
                for one in found
            ]
            released = list(compress(found, is_released))
            details = tasks.details(snapshot, project_id, [one["task"] for one in released])
            rows = [
                layout.stored(one, details.get(one["task"], TaskDetails()).metadata)
                for one in released
            ]
            proof.add(released)
            tally.add(labelled, found, np.array(is_released, np.bool_))
            tally.has_metadata |= any(one.metadata is not None for one in rows)
            with database.write() as connection:
                _renew(connection, project_id, release)
                store.append(connection, project_id, release, rows)
    proved = {
        "accuracy": proof.accuracy(),
        "expert_answers": proof.expert_answers,
        "bar": progress.bar,
    }
    summary = tally.summary().model_copy(update=proved)
    if not summary.tasks:
        wanted = f" that is {request.status}" if request.status else ""
        raise Conflict(f"project {project.name!r} has no task{wanted}, so nothing was released")
    with database.write() as connection:
        _renew(connection, project_id, release, summary.model_dump_json())


def _renew(
    connection: Connection, project_id: int, release: Release, summary: str | None = None
) -> None:
    projects.require(connection, project_id)
    if not store.heartbeat(connection, project_id, release, summary):
        raise Conflict(f"release {release.name!r} was deleted while it was being made")
