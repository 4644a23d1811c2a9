"""What a connection asks of the mirror's rows."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, Connection, select

from labelfuse.features.label_studio.store import MirroredAnnotation
from labelfuse.runtime.tables import label_studio_annotations

_columns = label_studio_annotations.c
_PAGE = 5_000


def _pages_of_tasks(
    connection: Connection, project_id: int, *conditions: ColumnElement[bool]
) -> Iterator[list[str]]:
    statement = select(_columns.task).where(_columns.project_id == project_id, *conditions)
    statement, after = statement.distinct().order_by(_columns.task).limit(_PAGE), ""
    while page := list(connection.execute(statement.where(_columns.task > after)).scalars()):
        yield page
        after = page[-1]


def tasks(connection: Connection, project_id: int) -> Iterator[list[str]]:
    return _pages_of_tasks(connection, project_id)


def tasks_with_refusals(connection: Connection, project_id: int) -> Iterator[list[str]]:
    return _pages_of_tasks(connection, project_id, _columns.refusal.is_not(None))


def stars_of_importers(connection: Connection, project_id: int) -> list[MirroredAnnotation]:
    """Some of the stars of people whose other annotations were starred by being imported."""
    other = label_studio_annotations.alias().c
    importers = select(other.annotator).where(
        other.project_id == project_id, other.has_import_mark == 1
    )
    statement = select(*(_columns[name] for name in MirroredAnnotation._fields)).where(
        _columns.project_id == project_id, _columns.is_gold == 1, _columns.annotator.in_(importers)
    )
    return list(map(MirroredAnnotation._make, connection.execute(statement.limit(_PAGE))))
