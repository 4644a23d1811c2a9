"""What a connected platform calls the annotators that it numbers."""

from collections.abc import Mapping

from sqlalchemy import Connection, select

from labelfuse.runtime import bulk
from labelfuse.runtime.tables import annotator_names

_name = bulk.upsert(annotator_names, ["annotator"], ["name"])


def of_project(connection: Connection, project_id: int) -> dict[str, str]:
    columns = annotator_names.c
    statement = select(columns.annotator, columns.name).where(columns.project_id == project_id)
    return dict(connection.execute(statement.order_by(columns.annotator)).all())


def store(connection: Connection, project_id: int, new: Mapping[str, str]) -> None:
    _name.write(connection, project_id, sorted(new.items()))
