"""The annotations that Label Studio sent and that could not be read. It hides our reply."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from labelfuse.runtime.tables import label_studio_annotations

_columns = label_studio_annotations.c


class Refusals(NamedTuple):
    annotations: int
    warnings: list[str]


def refusals(connection: Connection, project_id: int) -> Refusals:
    """With a warning for each of the three commonest causes."""
    statement = select(_columns.refusal, func.count(_columns.task), func.min(_columns.id))
    statement = statement.where(_columns.project_id == project_id, _columns.refusal.is_not(None))
    causes = connection.execute(
        statement.group_by(_columns.refusal).order_by(func.count().desc(), _columns.refusal)
    ).all()
    warnings = [
        (
            f"{count:,} Label Studio annotations were refused, such as number {number}: {cause}."
            if count
            else f"Some of Label Studio's annotations are missing or wrong here: {cause}."
        )
        + " Mend the cause, and import a fresh export."
        for cause, count, number in causes[:3]
    ]
    return Refusals(sum(count for _, count, _ in causes), warnings)
