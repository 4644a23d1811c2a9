"""A project's report: made on request while that is quick, and otherwise by a job."""

import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Connection

from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.model_versions.live_models import LiveModels
from labelfuse.engine.queues import outbox
from labelfuse.engine.reports import annotator_names
from labelfuse.engine.reports import store as reports
from labelfuse.engine.tasks.datasets import read_with_times
from labelfuse.errors import Conflict
from labelfuse.methods import JobKind
from labelfuse.projects import activity
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models.core import clock
from labelfuse_models.reports.findings import Report

REPORT_RULES = 5
"""Raise it when reports are made differently, so that the stored ones are stale."""
MOST_ON_REQUEST = 100_000
"""Annotations, with each counted once for every ten classes."""
QUICK_SECONDS = 1
REST_PER_SECOND = 10
JOB_GAP_SECONDS = 600


@dataclass(frozen=True)
class BuiltReport:
    report: Report
    project: Project
    stamp: str
    seconds: float


def make_report(database: Database, models: LiveModels, project_id: int) -> BuiltReport:
    from labelfuse_models.reports.building import report  # it would double the time to start

    began = time.monotonic()
    with database.snapshot() as connection:
        project = projects.by_id(connection, project_id)
        stamp = _stamp(connection, project)
        dataset, seconds = read_with_times(connection, project)
    predictor = models.answering(project, "auto").predictor
    kind = project.question_kind
    made = report(kind, dataset, predictor, seconds=seconds, excluded=project.excluded)
    return BuiltReport(made, project, stamp, time.monotonic() - began)


def _stamp(connection: Connection, project: Project) -> str:
    changed_at = activity.size(connection, project.id)[1]
    backlog = outbox.backlog(connection, project.id)
    return f"{REPORT_RULES} {project.revision} {changed_at} {backlog}"


class ReportService:
    def __init__(self, database: Database, models: LiveModels) -> None:
        self._database = database
        self._models = models
        self._making = defaultdict[int, threading.Lock](threading.Lock)

    def of_project(self, project: Project) -> dict[str, Any]:
        stored, about = self._latest(project)
        return dict(orjson.loads(stored.report)) | about

    def of_annotators(
        self, project: Project, *, after: str, limit: int, **only: str | None
    ) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        """A page of them, and how fresh they are."""
        about = self._latest(project)[1]
        with self._database.read() as connection:
            page = reports.of_annotators(connection, project.id, after=after, limit=limit, **only)
        return [one | {"excluded": one["annotator"] in project.excluded} for one in page], about

    def named(self, whole: Project, page: list[dict[str, Any]]) -> list[dict[str, Any]]:
        with self._database.read() as connection:
            names = annotator_names.of_project(connection, whole.id)
        return [one | {"name": names.get(one["annotator"])} for one in page]

    def _latest(self, project: Project) -> tuple[reports.Stored, dict[str, Any]]:
        stored, is_stale, is_small = self._look(project)
        if is_stale and not is_small:
            self._queue_job(project)
        elif is_stale and _has_rested(stored):
            with self._making[project.id]:
                if self._look(project)[1]:
                    self._make(project)
            stored, is_stale, _ = self._look(project)
        if stored is None:
            raise Conflict(f"the report on project {project.name!r} is being made; ask again soon")
        return stored, {"made_at": stored.made_at, "stale": is_stale}

    def _look(self, project: Project) -> tuple[reports.Stored | None, bool, bool]:
        with self._database.snapshot() as connection:
            project = projects.by_id(connection, project.id)
            stored = reports.of_project(connection, project.id)
            is_stale = stored is None or stored.stamp != _stamp(connection, project)
            size = activity.size(connection, project.id)[0] + outbox.backlog(connection, project.id)
        return stored, is_stale, size * max(len(project.classes) / 10, 1) <= MOST_ON_REQUEST

    def _make(self, project: Project) -> None:
        for _ in range(3):
            made = make_report(self._database, self._models, project.id)
            with self._database.write() as connection:
                # An erasure meanwhile must not be undone by a report from before it.
                if (
                    projects.by_id(connection, project.id, lock=True).revision
                    == made.project.revision
                ):
                    reports.replace(connection, project.id, made.report, made.stamp, made.seconds)
                    return

    def _queue_job(self, project: Project) -> None:
        with self._database.write() as connection:
            projects.by_id(connection, project.id, lock=True)
            last = jobs.last_of_kind(connection, project.id, JobKind.REPORT)
            ended = 0 if last is None else last.finished_at
            is_lost = (
                last
                and last.status == "succeeded"
                and not reports.of_project(connection, project.id)
            )
            if ended is not None and (is_lost or clock.now() - ended > JOB_GAP_SECONDS * 1e6):
                jobs.add(connection, project.id, JobKind.REPORT, {}, automatic=True)


def _has_rested(stored: reports.Stored | None) -> bool:
    """A dashboard that is left open must not keep a core busy."""
    if stored is None or stored.seconds < QUICK_SECONDS:
        return True
    return clock.now() - stored.made_at > REST_PER_SECOND * stored.seconds * 1e6
