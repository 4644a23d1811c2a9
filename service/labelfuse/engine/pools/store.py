"""A pool's row, and the model that it keeps for each set of classes.

Take a pool's lock before that of any of its projects, since its holder may change them all.
"""

import hashlib
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, delete, insert, select, text, update

from labelfuse.projects.store import Project
from labelfuse.runtime.tables import model_versions, pool_models, pools, project_activity, projects
from labelfuse_models.errors import UnreadableModel

_CREATE = text("INSERT INTO pools (name) VALUES (:name) ON CONFLICT DO NOTHING")


class Pool(NamedTuple):
    name: str
    excluded: Sequence[str]
    removals: int
    """Rises whenever evidence has to leave, so a job can tell that it has read too much."""


class Group(NamedTuple):
    """The projects of one pool that ask the same question. Only they share evidence."""

    pool: str
    classes: tuple[str, ...]
    kind: str = "class"
    scale: tuple[float, ...] = ()

    @classmethod
    def asking_as(cls, project: Project) -> "Group | None":
        if project.pool is None:
            return None
        classes, scale = tuple(sorted(project.classes)), tuple(project.scale or ())
        return cls(project.pool, classes, project.kind, scale)

    @classmethod
    def of(cls, project: Project) -> "Group | None":
        """Give the group whose model the project uses, which only projects of classes do."""
        return cls.asking_as(project) if project.question_kind.labels_are_classes else None

    @property
    def question(self) -> str:
        return hashlib.sha256(orjson.dumps(self.classes)).hexdigest()


class Member(NamedTuple):
    id: int
    name: str
    annotations: int
    gold: int
    changed_at: int


class PoolModel(NamedTuple):
    pool: str
    classes: Sequence[str]
    members: Sequence[str]
    """The projects that it learned from."""
    annotations: int
    gold_tasks: int
    read_at: int
    due_at: int | None
    sha256: str | None

    @property
    def group(self) -> Group:
        return Group(self.pool, tuple(self.classes))


_MODELS = select(*(pool_models.c[name] for name in PoolModel._fields))


def find(connection: Connection, name: str) -> Pool | None:
    row = connection.execute(select(pools).where(pools.c.name == name)).first()
    return None if row is None else Pool(*row)


def hold(connection: Connection, name: str) -> Pool:
    """Lock the pool, which comes to exist by being named."""
    connection.execute(_CREATE, {"name": name})
    statement = select(pools).where(pools.c.name == name).with_for_update()
    return Pool(*connection.execute(statement).one())


def hold_that_of(connection: Connection, project: Project) -> None:
    if project.pool is not None:
        hold(connection, project.pool)


def set_excluded(connection: Connection, pool: str, excluded: Sequence[str]) -> None:
    connection.execute(update(pools).where(pools.c.name == pool).values(excluded=excluded))
    copied = update(projects).values(pool_excluded=excluded, revision=projects.c.revision + 1)
    connection.execute(copied.where(projects.c.pool == pool))


def count_removal(connection: Connection, name: str) -> None:
    counted = update(pools).where(pools.c.name == name).values(removals=pools.c.removals + 1)
    connection.execute(counted)


def members(connection: Connection, group: Group) -> list[Member]:
    """List the group's projects, oldest first."""
    mine, counted = projects.c, project_activity.c
    statement = (
        select(mine.classes, mine.merged_classes, mine.scale, mine.id, mine.name)
        .add_columns(counted.annotations, counted.gold, counted.changed_at)
        .outerjoin(project_activity, counted.project_id == mine.id)
        .where(mine.pool == group.pool, mine.kind == group.kind)
        .order_by(mine.id)
    )
    wanted = set(group.classes)
    return [
        Member(number, name, *(one or 0 for one in sizes))
        for classes, merged, scale, number, name, *sizes in connection.execute(statement)
        if set(classes) - set(merged) == wanted and tuple(scale or ()) == group.scale
    ]


def revise(connection: Connection, project_ids: Collection[int]) -> None:
    """Make every replica look for these projects' pool model again."""
    revised = update(projects).values(revision=projects.c.revision + 1)
    connection.execute(revised.where(projects.c.id.in_(project_ids)))


def _of(group: Group) -> ColumnElement[bool]:
    return (pool_models.c.pool == group.pool) & (pool_models.c.question == group.question)


def model_of(connection: Connection, group: Group) -> PoolModel | None:
    row = connection.execute(_MODELS.where(_of(group))).first()
    return None if row is None else PoolModel(*row)


def models_in(connection: Connection, pool: str) -> list[PoolModel]:
    statement = _MODELS.where(pool_models.c.pool == pool).order_by(pool_models.c.question)
    return [PoolModel(*row) for row in connection.execute(statement)]


def due_by(connection: Connection, moment: int) -> list[PoolModel]:
    rows = connection.execute(_MODELS.where(pool_models.c.due_at <= moment))
    return [PoolModel(*row) for row in rows]


def checksum(connection: Connection, group: Group) -> str | None:
    return connection.execute(select(pool_models.c.sha256).where(_of(group))).scalar()


def model_file(connection: Connection, group: Group, sha256: str) -> bytes | None:
    """Read a pool's model file, or give None if it has been replaced since."""
    statement = select(pool_models.c.model).where(_of(group), pool_models.c.sha256 == sha256)
    if (content := connection.execute(statement).scalar()) is None:
        return None
    if hashlib.sha256(content).hexdigest() != sha256:
        raise UnreadableModel("the model file does not match its checksum")
    return bytes(content)


def save(connection: Connection, group: Group, **values: Any) -> None:
    """Hold the pool's lock."""
    if not connection.execute(update(pool_models).where(_of(group)).values(values)).rowcount:
        key = {"pool": group.pool, "question": group.question, "classes": group.classes}
        untrained = {"members": [], "annotations": 0, "gold_tasks": 0, "read_at": 0}
        connection.execute(insert(pool_models).values(key | untrained | values))


def remove(connection: Connection, group: Group) -> None:
    connection.execute(delete(pool_models).where(_of(group)))


def shared_versions(connection: Connection, *, pool: str) -> list[tuple[int, int, Sequence[str]]]:
    """List (project id, version, sources) of the models that learned from other projects."""
    stored = model_versions.c
    statement = (
        select(stored.project_id, stored.version, stored.sisters)
        .join(projects, projects.c.id == stored.project_id)
        .where(projects.c.pool == pool, stored.sisters.is_not(None))
    )
    return [(row[0], row[1], row[2]) for row in connection.execute(statement)]
