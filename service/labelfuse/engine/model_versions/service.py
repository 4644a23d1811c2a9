"""Model versions: listing, promoting and rolling back."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, Protocol

from sqlalchemy import Connection

from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.jobs.service import discard_working_files
from labelfuse.engine.jobs.store import Job
from labelfuse.engine.model_versions import store as versions
from labelfuse.engine.model_versions.live_models import LiveModels
from labelfuse.engine.model_versions.store import Version, read_card
from labelfuse.errors import Conflict, NotFound
from labelfuse.methods import JobKind
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse.runtime.discarded_files import discard_files
from labelfuse_models.errors import UnreadableModel
from labelfuse_models.text.card import KIND

KEPT_AUTOMATIC = 10
KEPT_LAST_LIVE = 3


class ClassifierLoader(Protocol):
    def load(self, project: Project, version: int) -> object: ...


def publish(connection: Connection, job: Job, values: dict[str, Any]) -> dict[str, Any]:
    locked = projects.by_id(connection, job.project_id, lock=True)
    values = {"job_id": job.id, "automatic": job.automatic, **values}
    live = locked.live_models.get(values["kind"])
    if live in locked.tainted_versions:
        values = values | {"held_back": None}  # its rival has to go, however good it is
    elif job.automatic and values["kind"] in locked.rolled_back:
        cause = f"a person rolled back to version {live}, and automatic training leaves that live"
        values = values | {"held_back": cause}
    version = versions.add(connection, locked.id, **values)
    if version.held_back is None:
        locked = make_live(connection, locked, version)
        if version.kind == "auto" and locked.lapses:  # the model speaks for those that are over
            lapses = locked.assumptions.lapses.items()
            lasting = {who: [one for one in spans if one[1] == math.inf] for who, spans in lapses}
            locked = projects.set_lapses(connection, locked, lasting)
    discard_tainted(connection, locked, [version.kind])
    return {
        "kind": version.kind,
        "version": version.version,
        "live": version.held_back is None,
        "held_back": version.held_back,
    }


def make_live(connection: Connection, locked: Project, version: Version) -> Project:
    earlier = [one for one in locked.promotions.get(version.kind, []) if one != version.version]
    is_way_back = version.version < locked.live_models.get(version.kind, 0)
    stack = [*earlier, version.version]
    return _set_stack(connection, locked, version.kind, stack, rolled_back=is_way_back)


def prune(connection: Connection, project_id: int, count: int) -> None:
    """Keep so many of each kind that people started, and a few that the service trained by itself.

    Those that a rollback would reach first stay too, as do those that a release was made with.
    """
    locked = projects.by_id(connection, project_id, lock=True)
    needed = {one for stack in locked.promotions.values() for one in stack[-KEPT_LAST_LIVE:]}
    needed |= versions.in_releases(connection, project_id)
    newer, old = Counter[tuple[str, bool]](), []
    for one in versions.of_project(connection, project_id):
        newer[one.kind, one.automatic] += 1
        limit = min(count, KEPT_AUTOMATIC) if one.automatic else count
        if newer[one.kind, one.automatic] > limit and one.version not in needed:
            old.append(one)
    discard(connection, locked, old)


def discard(connection: Connection, locked: Project, unwanted: Sequence[Version]) -> Project:
    """Delete versions with their files, even live ones."""
    numbers = {one.version for one in unwanted}
    if not numbers:
        return locked
    for version in (one.version for one in unwanted if one.kind == KIND):
        versions.remove_predictions(connection, locked.id, version)
        with suppress(UnreadableModel):
            discard_files(connection, [read_card(connection, locked.id, version).folder])
    versions.remove(connection, locked.id, numbers)
    stacks = {
        kind: [n for n in stack if n not in numbers] for kind, stack in locked.promotions.items()
    }
    return projects.change(
        connection,
        locked.id,
        promotions={kind: stack for kind, stack in stacks.items() if stack},
        tainted_versions=[one for one in locked.tainted_versions if one not in numbers],
        rolled_back=[
            kind for kind in locked.rolled_back if locked.live_models[kind] not in numbers
        ],
        last_version=max(locked.last_version, *numbers),
    )


def discard_tainted(connection: Connection, locked: Project, kinds: Collection[str]) -> Project:
    stored = versions.of_project(connection, locked.id) if locked.tainted_versions else []
    unwanted = [
        one for one in stored if one.kind in kinds and one.version in locked.tainted_versions
    ]
    return discard(connection, locked, unwanted)


def _set_stack(
    connection: Connection,
    locked: Project,
    kind: str,
    stack: Sequence[int],
    *,
    rolled_back: bool | None = None,
) -> Project:
    kinds = set(locked.rolled_back)
    if rolled_back is not None:
        kinds = kinds | {kind} if rolled_back else kinds - {kind}
    promotions = {**locked.promotions, kind: stack}
    return projects.change(connection, locked.id, promotions=promotions, rolled_back=sorted(kinds))


class VersionService:
    def __init__(
        self, database: Database, models: LiveModels, classifiers: ClassifierLoader | None = None
    ) -> None:
        self._classifiers = classifiers
        self._database = database
        self._models = models

    def of_project(self, project: Project) -> list[tuple[Version, bool]]:
        """List the versions, newest first, each with whether it is live."""
        with self._database.snapshot() as connection:
            live = projects.by_id(connection, project.id).live_models.values()
            stored = versions.of_project(connection, project.id)
        return [(one, one.version in live) for one in stored]

    def find(self, project: Project, number: int) -> Version:
        with self._database.read() as connection:
            return _find(connection, project, number)

    def promote(self, project: Project, number: int) -> Version:
        """Make a version live whatever its scores, as long as it loads."""
        self._load(project, number)
        with self._database.write() as connection:
            locked = projects.by_id(connection, project.id, lock=True)
            version = _find(connection, locked, number)
            make_live(connection, locked, version)
        return version

    def roll_back(self, project: Project, kind: str) -> Version:
        """Return to the version that was live before the present one."""
        while True:
            with self._database.read() as connection:
                stack = projects.by_id(connection, project.id).promotions.get(kind, [])
            if len(stack) < 2:
                raise Conflict(f"no earlier {kind} model has been live, so there is no way back")
            version = self._load(project, stack[-2])
            with self._database.write() as connection:
                locked = projects.by_id(connection, project.id, lock=True)
                if locked.promotions.get(kind) == stack:
                    is_older = stack[-2] < stack[-1]  # or else it undoes a step back
                    _set_stack(connection, locked, kind, stack[:-1], rolled_back=is_older)
                    return version

    def _load(self, project: Project, number: int) -> Version:
        """Load a version, outside any transaction since a classifier takes seconds."""
        version = self.find(project, number)
        if version.kind == KIND and self._classifiers:
            self._classifiers.load(project, number)
        else:
            self._models.get(project, number)
        return version


def _find(connection: Connection, project: Project, number: int) -> Version:
    version = versions.find(connection, project.id, number)
    if version is None:
        raise NotFound(f"project {project.name!r} has no model version {number}")
    return version


def retrain(
    connection: Connection, project: Project, live: Sequence[versions.Version]
) -> list[str]:
    """Jobs that have read the project already start again. Return the ids of all queued."""
    queued = []
    jobs.hold_unfinished(connection, project.id)
    for job in jobs.unfinished(connection, project.id):
        if job.attempt:
            jobs.cancel(connection, project.id, job.id)
            discard_working_files(connection, job)
            job = jobs.add(connection, project.id, job.kind, job.options, automatic=job.automatic)
        queued.append(job)
    for version in live:
        made_by = jobs.find(connection, project.id, version.job_id)
        kind, options = (made_by.kind, made_by.options) if made_by else (JobKind.AUTO, {})
        if all(job.kind != kind for job in queued):
            queued.append(jobs.add(connection, project.id, kind, options, automatic=True))
    return [job.id for job in queued]
