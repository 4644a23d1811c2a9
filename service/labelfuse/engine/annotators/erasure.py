"""Erases an annotator from one project: from its rows, its lists and its models."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection

from labelfuse.engine.annotators import erasure_store
from labelfuse.engine.model_versions import store as versions
from labelfuse.engine.model_versions.service import discard, retrain
from labelfuse.engine.pools import store as pool_store
from labelfuse.engine.queues import outbox
from labelfuse.engine.reports import store as reports
from labelfuse.engine.tasks import kept_store
from labelfuse.projects import store as projects
from labelfuse.projects.audit import store as audit
from labelfuse.projects.caller import Caller
from labelfuse.projects.store import Project
from labelfuse_models import model_file
from labelfuse_models.errors import UnreadableModel

CLOCK_SKEW_SECONDS = 300


class Erasure(NamedTuple):
    tasks: int
    jobs: list[str]
    """Those that retrain the project's own models. Its pool's are left to the caller."""


def erase_from(
    connection: Connection, caller: Caller, project_id: int, annotator: str
) -> Erasure | None:
    """None if the project holds no trace of them. Hold its pool's lock first."""
    locked = projects.hold_for_removal(connection, project_id)
    work = erasure_store.work_of(connection, locked.id, annotator)
    tainted = _tainted(connection, locked, annotator, work)
    traces = (
        erasure_store.erase_annotator(connection, locked.id, annotator, list(work)),
        audit.forget(connection, locked.id, annotator),
        annotator in (*locked.excluded_annotators, *locked.lapses, *locked.trust),
        tainted,
    )
    if not any(traces):
        return None
    kept_store.remove(connection, locked.id, work)
    outbox.add_many(connection, locked.id, list(work))
    reports.remove(connection, locked.id)
    live = [one for one in tainted if one.version in locked.live_models.values()]
    locked = projects.change(
        connection,
        locked.id,
        excluded_annotators=[one for one in locked.excluded_annotators if one != annotator],
        lapses={who: spans for who, spans in locked.lapses.items() if who != annotator},
        trust={who: weight for who, weight in locked.trust.items() if who != annotator},
        tainted_versions=sorted({*locked.tainted_versions, *(one.version for one in live)}),
    )
    discard(connection, locked, [one for one in tainted if one not in live])
    audit.record(connection, caller, locked, "annotator.erase", {"tasks": len(work)})
    return Erasure(len(work), retrain(connection, locked, live))


def pool_models_name(connection: Connection, pool: str, annotator: str) -> list[str]:
    """The projects behind those of the pool's models that learned from the annotator."""
    found: list[str] = []
    for one in pool_store.models_in(connection, pool):
        with suppress(UnreadableModel):
            content = pool_store.model_file(connection, one.group, one.sha256 or "")
            if content and annotator in model_file.annotators_in(content):
                found += one.members
    return found


def forget_in_pool(connection: Connection, pool: str, annotator: str) -> bool:
    """Take them off the pool's exclusions and out of its audit entries. Say if they were there."""
    excluded = pool_store.hold(connection, pool).excluded
    if annotator in excluded:
        pool_store.set_excluded(connection, pool, [one for one in excluded if one != annotator])
    return audit.forget_in_pool(connection, pool, annotator) or annotator in excluded


def _tainted(
    connection: Connection, project: Project, annotator: str, work: Mapping[str, int]
) -> list[versions.Version]:
    """All from their first work on. Where its tasks have been deleted, only a model shows that."""
    stored = versions.of_project(connection, project.id)
    since = min(work.values()) - CLOCK_SKEW_SECONDS * 10**6 if work else None
    for one in reversed(stored):
        if since is not None and one.created_at >= since:
            break
        with suppress(UnreadableModel):
            content = versions.model_file(connection, project.id, one.version)
            if annotator in model_file.annotators_in(content):
                since = one.created_at - CLOCK_SKEW_SECONDS * 10**6
    return [one for one in stored if since is not None and one.created_at >= since]
