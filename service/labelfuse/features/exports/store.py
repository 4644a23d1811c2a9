"""What an export must know of a whole project before it writes its header."""

from sqlalchemy import Connection, select

from labelfuse.runtime.tables import annotations


def chosen_labels(connection: Connection, project_id: int) -> set[int]:
    """Give the labels that some current annotation gives."""
    label = annotations.c.label
    given = select(label).where(annotations.c.project_id == project_id, label.is_not(None))
    return set(connection.execute(given.distinct()).scalars())
