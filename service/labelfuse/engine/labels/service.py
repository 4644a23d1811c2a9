"""Reading labels: a task's own annotations and a frozen model, with no refit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy import Connection

from labelfuse.engine.annotators import store as statistics
from labelfuse.engine.classifier.evidence import read_evidence
from labelfuse.engine.classifier.loading import Classifiers
from labelfuse.engine.labels.keeping import keep_those_done
from labelfuse.engine.labels.labelled_tasks import LabelledTasks
from labelfuse.engine.labels.schemas import Label
from labelfuse.engine.labels.shared_states import SharedStates
from labelfuse.engine.model_versions.live_models import LiveModels
from labelfuse.engine.tasks import chunking, kept_store
from labelfuse.engine.tasks import store as tasks
from labelfuse.limits import MAX_TASKS_PER_QUERY
from labelfuse.projects.service import ProjectService
from labelfuse.projects.store import Project
from labelfuse.runtime.batcher import SharedBatcher, WouldWait
from labelfuse.runtime.database import Database

TASKS_PER_PAGE = 1_000
CELLS_PER_PAGE = 50_000
SMALL_READ = 20
"""So many tasks may share a batch with other projects."""
SMALL_CELLS = 50_000
"""In such a batch, a project's classes times its tasks and annotations."""


def tasks_per_page(project: Project) -> int:
    return min(TASKS_PER_PAGE, CELLS_PER_PAGE // max(len(project.classes), 1))


class LabelService:
    def __init__(
        self,
        database: Database,
        projects: ProjectService,
        models: LiveModels,
        classifiers: Classifiers,
    ) -> None:
        self._database = database
        self._projects = projects
        self._models = models
        self._classifiers = classifiers
        self._reads = SharedBatcher(self._answer, max_items=MAX_TASKS_PER_QUERY)

    async def of_tasks(self, project: Project, names: Sequence[str], method: str) -> list[Label]:
        """Concurrent reads share one query, and one call of the model in each project."""
        is_small = len(names) <= SMALL_READ and not project.keep_done
        read = _Read(project, method, names)
        return await self._reads.submit((project.id, method), read, is_small=is_small)

    def listing(self, project: Project, method: str, after: str, limit: int) -> list[Label]:
        """It gives fewer than `limit` only at the end, even if tasks vanish meanwhile."""
        found: list[Label] = []
        while wanted := limit - len(found):
            with self._database.read() as connection:
                names = tasks.names_page(connection, project.id, after=after, limit=wanted)
            found += self.labels_in(project, method, names).values()
            if len(names) < wanted:
                break
            after = names[-1]
        return found

    def labelled(
        self,
        project: Project,
        method: str,
        read: SharedStates | Sequence[str],
        *,
        wait: bool = True,
        keep: bool = True,
    ) -> LabelledTasks:
        """Label these tasks, or those that have been read already. Every label comes from here.

        `wait` has new texts classified. A caller that is inside a write transaction turns `keep`
        off, since keeping writes too.
        """
        labelled = self.by_crowd(project, method, read)
        if method != "auto":
            return labelled
        labelled = self._with_classifier(labelled, wait=wait)
        if not labelled.project.keep_done:
            return labelled
        with self._database.read() as connection:
            labelled = _with_kept(connection, labelled)
        return keep_those_done(self._database, labelled) if keep else labelled

    def by_crowd(
        self, project: Project, method: str, read: SharedStates | Sequence[str]
    ) -> LabelledTasks:
        """Label tasks from their annotations alone, without the classifier or kept labels."""
        if not isinstance(read, SharedStates):
            read = SharedStates(self._database, {project.id: read})
        states = read.by_project[project.id]
        if states.project_revision != project.revision:
            project = self._projects.reread(project)
        model = self._models.answering(project, method)
        return LabelledTasks.of(project, states, method, model, partial(read.counts, project))

    def in_chunks(
        self, project: Project, method: str, names: Iterable[str]
    ) -> Iterator[LabelledTasks]:
        """Label many tasks, in the order of their names, with few enough annotations at a time."""
        with self._database.read() as connection:
            parts = chunking.split(connection, {project.id: sorted(names)})
        return (self.labelled(project, method, part[project.id]) for part in parts)

    def labels_in(self, project: Project, method: str, names: Iterable[str]) -> dict[str, Label]:
        parts = self.in_chunks(project, method, names)
        return {task: label for part in parts for task, label in part.labels().items()}

    def all_at(self, snapshot: Connection, project: Project) -> Iterator[LabelledTasks]:
        """Label every task with `auto`, a page at a time, as they all were at one moment."""
        model, after = self._models.answering(project, "auto"), ""
        counts = partial(statistics.counts, snapshot, project)
        limit = tasks_per_page(project)
        while names := tasks.names_page(snapshot, project.id, after=after, limit=limit):
            for part in chunking.split(snapshot, {project.id: names}):
                states = tasks.states(snapshot, part, with_probabilities=True)[project.id]
                labelled = LabelledTasks.of(project, states, "auto", model, counts)
                labelled = self._with_classifier(labelled, wait=True)
                yield _with_kept(snapshot, labelled) if project.keep_done else labelled
            after = names[-1]

    def close(self) -> None:
        self._reads.close()

    def _with_classifier(self, labelled: LabelledTasks, *, wait: bool) -> LabelledTasks:
        classifier = read_evidence(
            self._database, self._classifiers, labelled.project, labelled.dataset, wait=wait
        )
        return labelled if classifier is None else replace(labelled, classifier=classifier)

    def _answer(self, reads: Sequence["_Read"], may_wait: bool) -> list[list[Label] | Exception]:
        asked = defaultdict[int, set[str]](set)
        for one in reads:
            asked[one.project.id].update(one.names)
        parts: Sequence[Mapping[int, Sequence[str]]] = [{n: sorted(it) for n, it in asked.items()}]
        if may_wait:
            with self._database.read() as connection:
                parts = chunking.split(connection, parts[0])
        questions = {(one.project.id, one.method): one.project for one in reads}
        labels = defaultdict[tuple[int, str], dict[str, Label]](dict)
        errors: dict[tuple[int, str], Exception] = {}
        for part in parts:
            states = SharedStates(self._database, part)
            for key, project in questions.items():
                try:
                    labels[key] |= self._labels(project, key[1], states, may_wait)
                except Exception as error:  # it goes to this project's callers, and to no others
                    errors[key] = error
        keys = [(one.project.id, one.method) for one in reads]
        return [errors.get(k) or one.among(labels[k]) for k, one in zip(keys, reads, strict=True)]

    def _labels(
        self, project: Project, method: str, read: SharedStates, may_wait: bool
    ) -> dict[str, Label]:
        states = read.by_project[project.id]
        if not may_wait and (
            states.project_revision != project.revision
            or (len(states.votes) + len(states.gold)) * len(project.classes) > SMALL_CELLS
            or not self._models.is_ready(project, method)
        ):
            raise WouldWait
        labelled = self.labelled(project, method, read, wait=may_wait)
        if labelled.classifier and labelled.classifier.pending:
            raise WouldWait
        return labelled.labels()


@dataclass(slots=True)
class _Read:
    project: Project
    method: str
    names: Sequence[str]

    def __len__(self) -> int:
        return len(self.names)

    def among(self, labels: Mapping[str, Label]) -> list[Label] | Exception:
        if missing := [name for name in self.names if name not in labels]:
            return tasks.TaskNotFound(self.project.name, missing)
        return [labels[name] for name in self.names]


def _with_kept(connection: Connection, labelled: LabelledTasks) -> LabelledTasks:
    kept = kept_store.of_tasks(connection, labelled.project.id, labelled.dataset.tasks)
    return replace(labelled, kept=kept)
