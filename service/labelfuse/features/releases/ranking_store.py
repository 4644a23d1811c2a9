"""The ranking that a release of comparisons holds."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, select

from labelfuse.features.ranking.service import COLUMNS, ITEMS_PER_PAGE
from labelfuse.runtime import bulk
from labelfuse.runtime.tables import release_rankings

_append = bulk.insert(release_rankings, ["release", *COLUMNS])
_columns = release_rankings.c


def _of(project_id: int, release_id: str) -> ColumnElement[bool]:
    return (_columns.project_id == project_id) & (_columns.release == release_id)


def append(
    connection: Connection, project_id: int, release_id: str, items: Sequence[Mapping[str, Any]]
) -> None:
    _append(connection, project_id, [(release_id, *map(one.get, COLUMNS)) for one in items])


def page(
    connection: Connection, project_id: int, release_id: str, after: int
) -> list[dict[str, Any]]:
    """Best first, from the place that follows `after`."""
    statement = select(*(_columns[name] for name in COLUMNS)).order_by(_columns.place)
    statement = statement.where(_of(project_id, release_id), _columns.place > after)
    rows = connection.execute(statement.limit(ITEMS_PER_PAGE))
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]


def remove(connection: Connection, project_id: int, release_id: str) -> None:
    connection.execute(delete(release_rankings).where(_of(project_id, release_id)))
