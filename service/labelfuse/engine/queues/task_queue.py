"""A table of entries that each name some changed tasks of one project."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Column, Connection, func, select

from labelfuse.runtime.bulk import AnySelect
from labelfuse_models.core.caching import cached_property

FEW_TASKS = 200
"""Projects that have no more than this waiting share their rounds."""


class Backlog(NamedTuple):
    project_id: int
    tasks: int
    oldest_at: int
    newest_at: int


@dataclass(frozen=True)
class TaskQueue:
    order: Column[int]
    """Numbers the entries. Its table also has `project_id`, `n_tasks` and `created_at`."""

    def waiting(self, connection: Connection, project_id: int | None = None) -> list[Backlog]:
        """Return the backlog of each project that has one, or of this project alone."""
        statement = self._backlogs
        if project_id is not None:
            statement = statement.where(self.order.table.c.project_id == project_id)
        return list(map(Backlog._make, connection.execute(statement)))

    @cached_property
    def _backlogs(self) -> AnySelect:
        """It takes longer to build than to run."""
        columns = self.order.table.c
        made_at = func.coalesce(columns.created_at, 0)
        totals = (func.sum(columns.n_tasks), func.min(made_at), func.max(made_at))
        return select(columns.project_id, *totals).group_by(columns.project_id)

    def over(self, tasks: int) -> AnySelect:
        """Select the projects that have more than so many tasks waiting."""
        columns = self.order.table.c
        each = select(columns.project_id).group_by(columns.project_id)
        return each.having(func.sum(columns.n_tasks) > tasks)

    def backlog(self, connection: Connection, project_id: int) -> int:
        return sum(one.tasks for one in self.waiting(connection, project_id))

    def oldest(self, project_ids: Collection[int], about: int) -> AnySelect:
        """Select the project and number of the entries that give each about so many tasks."""
        columns = self.order.table.c
        so_far = func.sum(columns.n_tasks).over(
            partition_by=columns.project_id, order_by=self.order
        )
        entries = select(columns.project_id, self.order, (so_far - columns.n_tasks).label("before"))
        found = entries.where(columns.project_id.in_(project_ids)).subquery()
        return select(found.c.project_id, found.c[self.order.name]).where(found.c.before < about)
