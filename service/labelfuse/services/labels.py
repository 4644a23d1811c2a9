"""Reading labels: a task's own annotations and a frozen model, with no refit."""

import asyncio
from collections.abc import Sequence
from functools import partial

from labelfuse.limits import MAX_TASKS_PER_QUERY
from labelfuse.services.answering import Label, Question
from labelfuse.services.arrays import assemble
from labelfuse.services.batcher import Batcher
from labelfuse.services.live_models import LiveModels
from labelfuse.services.projects import Projects
from labelfuse.storage import statistics, tasks
from labelfuse.storage.database import Database
from labelfuse.storage.projects import Project
from labelfuse_models.counts import AnnotatorCounts


class Labels:
    def __init__(self, database: Database, projects: Projects, models: LiveModels) -> None:
        self._database = database
        self._projects = projects
        self._models = models
        self._reads = Batcher(self._answer_each, max_items=MAX_TASKS_PER_QUERY)

    async def of_tasks(self, project: Project, names: Sequence[str], method: str) -> list[Label]:
        return await self._reads.submit((project.name, method), names)

    async def page(self, project: Project, method: str, *, after: str, limit: int) -> list[Label]:
        def read() -> list[Label]:
            with self._database.read() as connection:
                names = tasks.names_page(connection, project.id, after=after, limit=limit)
            return list(self.question(project.name, method, names).labels().values())

        return await asyncio.to_thread(read)

    def question(self, project_name: str, method: str, names: Sequence[str]) -> Question:
        """Read those of these distinct tasks that exist."""
        project = self._projects.cached(project_name) or self._projects.read(project_name)
        with self._database.read() as connection:
            states = tasks.states(connection, project.id, names)
        if states.project_revision > project.revision:
            project = self._projects.read(project_name)
        return Question(
            project,
            assemble(project, [states.votes], states.gold),
            method,
            self._models.answering(project, method),
            partial(self._counts, project),
        )

    def close(self) -> None:
        self._reads.close()

    def _answer_each(
        self, key: tuple[str, str], requests: Sequence[Sequence[str]]
    ) -> list[list[Label] | Exception]:
        labels = self.question(*key, list({name for names in requests for name in names})).labels()
        replies: list[list[Label] | Exception] = []
        for names in requests:
            if missing := [name for name in names if name not in labels]:
                replies.append(tasks.TaskNotFound(key[0], missing))
            else:
                replies.append([labels[name] for name in names])
        return replies

    def _counts(self, project: Project, annotators: Sequence[str]) -> AnnotatorCounts:
        with self._database.read() as connection:
            return statistics.counts(connection, project, annotators)
