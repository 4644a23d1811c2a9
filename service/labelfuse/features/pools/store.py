"""The SQL that spans a pool's projects, with no query for each of them."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    delete,
    func,
    insert,
    select,
    union,
)

from labelfuse.projects.store import Project
from labelfuse.runtime import tables
from labelfuse.runtime.tables import pool_erasures, pools, projects


class Listed(NamedTuple):
    name: str
    projects: int
    excluded: Sequence[str]


class Record(NamedTuple):
    """What one project has stored about an annotator."""

    counts: str | None
    standing: str | None


def _is_in(pool: str, project_id: Column[int]) -> ColumnElement[bool]:
    return project_id.in_(select(projects.c.id).where(projects.c.pool == pool))


def page(connection: Connection, *, after: str, limit: int) -> list[Listed]:
    size = select(func.count()).where(projects.c.pool == pools.c.name).scalar_subquery()
    statement = select(pools.c.name, size, pools.c.excluded).where(pools.c.name > after, size > 0)
    return [Listed(*row) for row in connection.execute(statement.order_by("name").limit(limit))]


def project_names(connection: Connection, pool: str) -> dict[int, str]:
    """Name the pool's projects by their ids, oldest first."""
    statement = select(projects.c.id, projects.c.name).where(projects.c.pool == pool)
    return {row.id: row.name for row in connection.execute(statement.order_by(projects.c.id))}


def records_of(connection: Connection, pool: str, annotator: str) -> dict[int, Record]:
    found: list[dict[int, str]] = []
    for column in (tables.annotator_tallies.c.counts, tables.annotator_reports.c.standing):
        row = column.table.c
        theirs = (_is_in(pool, row.project_id), row.annotator == annotator)
        rows = connection.execute(select(row.project_id, column).where(*theirs))
        found.append({one[0]: one[1] for one in rows})
    counts, standings = found
    return {one: Record(counts.get(one), standings.get(one)) for one in {*counts, *standings}}


def annotators_of(connection: Connection, project_id: int) -> set[str]:
    """Everyone who ever answered in the project. It reads all of the project's annotations."""
    each = (
        select(table.c.annotator).where(table.c.project_id == project_id)
        for table in (tables.annotations, tables.annotation_history)
    )
    return set(connection.execute(union(*each)).scalars())


def excluded_from(connection: Connection, project: Project) -> set[str]:
    """Give the exclusions that a project's keys may see: its own, and its pool's that touch it."""
    own = set(project.excluded_annotators)
    if not project.pool_excluded:
        return own
    return own | (annotators_of(connection, project.id) & project.pool_excluded)


def digest(pool: str, annotator: str) -> str:
    """An erased id is kept only in this form. No pool's name has a space."""
    return hashlib.sha256(f"{pool} {annotator}".encode()).hexdigest()


def erasures(connection: Connection, pool: str) -> dict[str, int]:
    """When each digest's annotator was erased."""
    rows = connection.execute(select(pool_erasures).where(pool_erasures.c.pool == pool))
    return {row.digest: row.erased_at for row in rows}


def note_erasure(connection: Connection, pool: str, annotator: str, moment: int) -> None:
    forget_erasure(connection, pool, annotator)
    connection.execute(
        insert(pool_erasures).values(pool=pool, digest=digest(pool, annotator), erased_at=moment)
    )


def forget_erasure(connection: Connection, pool: str, annotator: str) -> None:
    connection.execute(delete(pool_erasures).filter_by(pool=pool, digest=digest(pool, annotator)))
