"""How much of a project's budget has gone. All its questions draw on the one budget."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from labelfuse.projects.store import Project, questions_of
from labelfuse.runtime.tables import project_progress


class Budget(NamedTuple):
    limit: int | None
    spent: int = 0
    per_task: int = 1
    """The answers that one annotator may give to one task."""

    @property
    def is_spent(self) -> bool:
        return self.limit is not None and self.spent + self.per_task > self.limit


def budget_of(connection: Connection, project: Project) -> Budget:
    if project.budget is None:
        return Budget(None)
    ids, totals = [one.id for one in questions_of(connection, project)], project_progress.c
    spent = select(func.sum(totals.annotations)).where(totals.project_id.in_(ids))
    return Budget(project.budget, int(connection.scalar(spent) or 0), len(ids))
