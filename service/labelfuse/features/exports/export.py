"""One project as a file, read a page at a time so that memory stays constant."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import orjson

from labelfuse.engine.annotations.service import Record
from labelfuse.engine.labels.service import LabelService, tasks_per_page
from labelfuse.engine.tasks import chunking
from labelfuse.engine.tasks import store as tasks
from labelfuse.files.options import TableFormat
from labelfuse.files.writing import tables_out
from labelfuse.files.writing.tables_out import Columns, Json
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models.core.stopping import Status

# A task's text can be a hundred thousand characters, and its label can have 500 classes.
TASKS_PER_PAGE = 1_000

Pages = Iterable[list[Record]]


@dataclass(frozen=True)
class Export:
    """Each task is as it was when its page was read."""

    database: Database
    labels: LabelService
    project: Project
    file_format: TableFormat = TableFormat.JSONL
    raw: bool = False
    """Leaves formulas in CSV as they are."""
    status: Status | None = None
    """Keeps only the tasks that have it under `auto`."""

    def names(self) -> Iterator[Sequence[str]]:
        limit = min(TASKS_PER_PAGE, tasks_per_page(self.project))
        for names, _ in self.pages(partial(tasks.names_page, limit=limit), "", str):
            asked = {self.project.id: names}
            with self.database.read() as connection:
                parts = chunking.split(connection, asked, chunking.LABELLING_WITH_TEXTS)
            yield from (one[self.project.id] for one in parts)

    def pages(
        self, read: Callable[..., Any], after: Any, position: Callable[[Any], Any]
    ) -> Iterator[tuple[Any, Project]]:
        """Give each page, with a fresh project that has all the classes which the page uses."""
        while True:
            with self.database.read() as connection:
                page = read(connection, self.project.id, after=after)
                latest = projects.by_id(connection, self.project.id)
            if not page:
                return
            yield page, latest
            after = position(next(reversed(page)))

    def having(self, names: Sequence[str]) -> Sequence[str]:
        """Keep the tasks that have the status now. Stored statuses may lag, so it reads them."""
        if self.status is None:
            return names
        found: set[str] = set()
        for start in range(0, len(names), TASKS_PER_PAGE):
            labels = self.labels.labels_in(
                self.project, "auto", names[start : start + TASKS_PER_PAGE]
            )
            found.update(task for task, one in labels.items() if one["status"] == self.status)
        return [task for task in names if task in found]

    def described(
        self, names: Sequence[str], parse: Callable[[str], Any] = orjson.loads
    ) -> dict[str, Record]:
        """Give each task's text, priority and metadata."""
        with self.database.read() as connection:
            texts = tasks.texts(connection, self.project.id, names)
            details = tasks.details(connection, self.project.id, names)
        return {
            task: {"task": task, "text": texts.get(task), "priority": priority}
            | {"metadata": stored and parse(stored)}
            for task in names
            for stored, priority in [details.get(task, tasks.TaskDetails())]
        }

    def table(self, columns: Columns, pages: Pages) -> Iterator[bytes]:
        return tables_out.table(self.file_format, columns, pages, raw=self.raw)

    def with_metadata(self, columns: Columns, pages: Pages) -> Iterator[bytes]:
        """Write the table, with the task's metadata at each row's end if the project has any."""
        with self.database.read() as connection:
            if not tasks.has_metadata(connection, self.project.id):
                return self.table(columns, pages)

        def described(page: list[Record]) -> list[Record]:
            with self.database.read() as connection:
                details = tasks.details(connection, self.project.id, {r["task"] for r in page})
            stored = {task: orjson.Fragment(it) for task, (it, _) in details.items() if it}
            return [one | {"metadata": stored.get(one["task"])} for one in page]

        return self.table(columns | {"metadata": Json}, map(described, pages))
