"""When a project was last in step with the platform that it is connected to."""

from dataclasses import replace

from sqlalchemy import Connection, select

from labelfuse.engine.progress.schemas import ConnectionProgress, ProgressView
from labelfuse.runtime.tables import connections
from labelfuse_models.core import clock

_columns = connections.c


def with_connection(connection: Connection, project_id: int, view: ProgressView) -> ProgressView:
    statement = select(_columns.platform, _columns.in_step_at, _columns.last_error)
    if not (row := connection.execute(statement.where(_columns.project_id == project_id)).first()):
        return view
    platform, in_step_at, error = row
    moment = None if in_step_at is None else clock.to_datetime(in_step_at)
    warnings = [f"The last sync failed: {error}."] if error else []
    return replace(
        view,
        connection=ConnectionProgress(platform, moment, error),
        warnings=[*warnings, *view.warnings],
    )
