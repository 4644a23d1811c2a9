"""Each project's latest report, as JSON."""

from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, delete, insert, select

from labelfuse.runtime import bulk
from labelfuse.runtime.tables import annotator_reports, project_reports
from labelfuse_models.core import clock
from labelfuse_models.reports.findings import Report

_ROWS_AT_ONCE = 2_000

_add = bulk.insert(annotator_reports, ["annotator", "standing", "report"])


class Stored(NamedTuple):
    stamp: str
    """Says which state of the project it was made from."""
    made_at: int
    seconds: float
    """How long it took to make."""
    report: str


def _as_json(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def replace(
    connection: Connection, project_id: int, report: Report, stamp: str, seconds: float
) -> None:
    remove(connection, project_id)
    stored = Stored(stamp, clock.now(), seconds, _as_json(report.project))
    connection.execute(insert(project_reports).values(project_id=project_id, **stored._asdict()))
    for start in range(0, len(report.annotators), _ROWS_AT_ONCE):
        part = report.annotators[start : start + _ROWS_AT_ONCE]
        _add(connection, project_id, [(one.annotator, one.standing, _as_json(one)) for one in part])


def remove(connection: Connection, project_id: int) -> None:
    for table in (project_reports, annotator_reports):
        connection.execute(delete(table).where(table.c.project_id == project_id))


def of_project(connection: Connection, project_id: int) -> Stored | None:
    columns = project_reports.c
    statement = select(*(columns[name] for name in Stored._fields))
    row = connection.execute(statement.where(columns.project_id == project_id)).first()
    return None if row is None else Stored._make(row)


def of_annotators(
    connection: Connection, project_id: int, *, after: str, limit: int, **only: str | None
) -> list[dict[str, Any]]:
    """`only` may give an `annotator` or a `standing`."""
    columns = annotator_reports.c
    statement = select(columns.report).where(
        columns.project_id == project_id,
        columns.annotator > after,
        *(columns[name] == value for name, value in only.items() if value is not None),
    )
    rows = connection.execute(statement.order_by(columns.annotator).limit(limit))
    return list(map(orjson.loads, rows.scalars()))
