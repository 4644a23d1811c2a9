"""The part of a training job that reads the pool's other projects."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from labelfuse.engine.jobs import lease
from labelfuse.engine.jobs.store import Job
from labelfuse.engine.pools import datasets, schedule
from labelfuse.engine.pools import store as pool_store
from labelfuse.engine.pools.store import Group, Member
from labelfuse.methods import JobKind
from labelfuse.projects import activity
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models import model_file
from labelfuse_models.core import clock
from labelfuse_models.core.model import Training
from labelfuse_models.pools import borrowing, learning


@dataclass(frozen=True)
class Reading:
    """A group's projects at one moment."""

    group: Group
    members: Sequence[Member]
    removals: int
    read_at: int

    @classmethod
    def of(cls, snapshot: Connection, group: Group, began_at: int) -> "Reading":
        pool = pool_store.find(snapshot, group.pool)
        return cls(
            group, pool_store.members(snapshot, group), pool.removals if pool else 0, began_at
        )

    def still_holds(self, connection: Connection) -> bool:
        """Lock the pool, and say whether all that was read may still be learned from."""
        return pool_store.hold(connection, self.group.pool).removals == self.removals


@dataclass(frozen=True)
class OtherProjects:
    reading: Reading
    datasets: borrowing.Members


@dataclass(frozen=True)
class PoolFit:
    reading: Reading
    content: bytes | None
    """None where nobody has annotated anything."""
    sources: Sequence[str]

    def publish(self, connection: Connection) -> None:
        group, members = self.reading.group, self.reading.members
        if not self.reading.still_holds(connection):
            schedule.request_training(connection, group)
            return
        stored = pool_store.model_of(connection, group)
        if stored and stored.read_at > self.reading.read_at:
            return
        sha256 = hashlib.sha256(self.content).hexdigest() if self.content else None
        pool_store.save(
            connection,
            group,
            members=self.sources,
            annotations=sum(one.annotations for one in members),
            gold_tasks=sum(one.gold for one in members),
            read_at=self.reading.read_at,
            due_at=None,
            sha256=sha256,
            model=self.content,
        )
        if sha256 != (stored and stored.sha256):
            pool_store.revise(connection, [one.id for one in pool_store.members(connection, group)])


def fit_if_due(
    database: Database, job: Job, project: Project, training: Training
) -> PoolFit | None:
    """A `pool` job always trains the pool's model, and an `auto` job when that is worth it."""
    if (group := Group.of(project)) is None:
        return None
    began_at = clock.now()
    with database.snapshot() as snapshot:
        reading, stored = (
            Reading.of(snapshot, group, began_at),
            pool_store.model_of(snapshot, group),
        )
        members, progress = reading.members, training.between(0, 0.5).progress
        is_due = (
            job.kind == JobKind.POOL
            or schedule.has_grown(stored, members)
            or (not job.automatic and schedule.is_small(members))
        )
        read = (
            datasets.read(snapshot, members, progress, datasets.MOST_ANNOTATIONS) if is_due else {}
        )
    if not is_due:
        if stored and (due_at := schedule.due_after_small_change(stored, members)):
            _put_off(database, group, due_at)
        return None
    # No job's seed applies, since the model is all the projects'.
    model = learning.fit(read, Training(progress=training.between(0.5, 1).progress))
    if model is None:
        return PoolFit(reading, None, [])
    return PoolFit(reading, model_file.dump(model), model.arrays["members"].tolist())


def _put_off(database: Database, group: Group, due_at: int) -> None:
    with database.write() as connection:
        pool_store.hold(connection, group.pool)
        if (stored := pool_store.model_of(connection, group)) and stored.due_at is None:
            pool_store.save(connection, group, due_at=due_at)


def train_pool(database: Database, job: Job, progress: Callable[[float], None]) -> None:
    """What a `pool` job does. It is nothing if the project has left its pool meanwhile."""
    with database.read() as connection:
        project = projects.by_id(connection, job.project_id)
    fit = fit_if_due(database, job, project, Training(progress=progress))
    with database.write() as connection:
        if fit:
            fit.publish(connection)
        lease.succeed(connection, job, {})


def read_other_projects(
    snapshot: Connection, project: Project, training: Training
) -> OtherProjects | None:
    """Read what the project's own training may borrow. None if there is nothing."""
    if (group := Group.asking_as(project)) is None:
        return None
    reading = Reading.of(snapshot, group, clock.now())
    others = [one for one in reading.members if one.id != project.id]
    if project.question_kind.labels_are_classes:  # SuperLA learns only from gold
        read = datasets.read(snapshot, others, training.progress, datasets.MOST_ANNOTATIONS)
        read = {name: one for name, one in read.items() if one.has_gold.any()}
    else:
        is_small = activity.size(snapshot, project.id)[0] <= borrowing.MOST_OWN_ANNOTATIONS
        others.sort(key=lambda one: (one.gold, one.annotations), reverse=True)
        others = others[: borrowing.MOST_MEMBERS * is_small]
        most = borrowing.MOST_BORROWED_ANNOTATIONS
        read = datasets.read(snapshot, others, training.progress, most)
    kinds = {one.name: projects.by_id(snapshot, one.id).question_kind for one in others}
    return OtherProjects(reading, {n: (kinds[n], read[n]) for n in sorted(read)}) if read else None
