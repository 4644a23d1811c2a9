"""Reading labels: a task's own annotations and a frozen model, with no refit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import orjson
from sqlalchemy import Connection

from labelfuse.engine.annotators import store as statistics
from labelfuse.engine.classifier.evidence import read_evidence
from labelfuse.engine.classifier.loading import Classifiers
from labelfuse.engine.labels import cache
from labelfuse.engine.labels.keeping import keep_those_done
from labelfuse.engine.labels.labelled_tasks import LabelledTasks
from labelfuse.engine.labels.schemas import Label
from labelfuse.engine.labels.shared_states import ReadTasks, SharedStates
from labelfuse.engine.labels.together import together
from labelfuse.engine.model_versions.live_models import LiveModels
from labelfuse.engine.tasks import chunking, kept_store
from labelfuse.engine.tasks import store as tasks
from labelfuse.engine.tasks.states import TaskStates, read_for_labelling
from labelfuse.errors import Fault
from labelfuse.limits import MAX_TASKS_PER_QUERY
from labelfuse.projects.questions import Questions, WrongQuestion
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
SMALL_LENGTH = 30_000
"""And the characters of its stored answers, where those have parts."""

_LabelOrJson = Label | str
"""A cached label stays JSON where it can, since to parse and write a long one is much of a read."""


def tasks_per_page(project: Project) -> int:
    return min(TASKS_PER_PAGE, CELLS_PER_PAGE // max(len(project.classes), 1))


def tasks_per_page_of_all(questions: Questions) -> int:
    return max(min(map(tasks_per_page, questions.asked)) // len(questions.asked), 1)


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

    async def of_tasks(self, questions: Questions, names: Sequence[str], method: str) -> list[Any]:
        """Give labels for orjson to write. Concurrent reads share a query and a model's call."""
        is_small = len(names) <= SMALL_READ and not any(one.keep_done for one in questions.asked)
        read = _Read(questions, method, names)
        return await self._reads.submit((questions.whole.id, method), read, is_small=is_small)

    def of_questions(self, questions: Questions, method: str, after: str, limit: int) -> list[Any]:
        """List tasks with the labels of all their questions. It gives fewer only at the end."""
        found: list[Any] = []
        while wanted := limit - len(found):
            with self._database.read() as connection:
                pages = (
                    tasks.names_page(connection, one.id, after=after, limit=wanted)
                    for one in questions.every
                )
                names = sorted(set().union(*pages))[:wanted]
            (labels,) = self._answer(
                [_Read(questions, method, names, may_be_gone=True)], may_wait=True
            )
            if isinstance(labels, Exception):
                raise labels
            found += labels
            if len(names) < wanted:
                break
            after = names[-1]
        return found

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
        read: ReadTasks | Sequence[str],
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
        self, project: Project, method: str, read: ReadTasks | Sequence[str]
    ) -> LabelledTasks:
        """Label tasks from their annotations alone, without the classifier or kept labels."""
        if not isinstance(read, ReadTasks):
            read = self._read(project, read)
        if read.states.project_revision != project.revision:
            project = self._projects.reread(project)
        model = self._models.answering(project, method)
        return LabelledTasks.of(project, read.states, method, model, partial(read.counts, project))

    def in_chunks(
        self, project: Project, method: str, names: Iterable[str]
    ) -> Iterator[LabelledTasks]:
        """Label many tasks, in the order of their names, with few enough annotations at a time."""
        return (self.labelled(project, method, one) for one in self._chunks(project, names))

    def labels_in(self, project: Project, method: str, names: Iterable[str]) -> dict[str, Label]:
        """They come in the order of their names."""
        found: dict[str, _LabelOrJson] = {}
        for read in self._chunks(project, names):
            found |= self._labels(project, method, read, may_wait=True)
        return {task: _parsed(found[task]) for task in sorted(found)}

    def all_at(self, snapshot: Connection, project: Project) -> Iterator[LabelledTasks]:
        """Label every task with `auto`, a page at a time, as they all were at one moment."""
        model, after = self._models.answering(project, "auto"), ""
        counts = partial(statistics.counts, snapshot, project)
        limit = tasks_per_page(project)
        while names := tasks.names_page(snapshot, project.id, after=after, limit=limit):
            for part in chunking.split(snapshot, {project.id: names}):
                states = read_for_labelling(snapshot, part, [project])[project.id]
                labelled = LabelledTasks.of(project, states, "auto", model, counts)
                labelled = self._with_classifier(labelled, wait=True)
                yield _with_kept(snapshot, labelled) if project.keep_done else labelled
            after = names[-1]

    def close(self) -> None:
        self._reads.close()

    def _read(self, project: Project, names: Sequence[str]) -> ReadTasks:
        return SharedStates(self._database, {project.id: names}, [project]).of(project)

    def _chunks(self, project: Project, names: Iterable[str]) -> Iterator[ReadTasks]:
        with self._database.read() as connection:
            parts = chunking.split(connection, {project.id: sorted(names)})
        return (self._read(project, part[project.id]) for part in parts)

    def _with_classifier(self, labelled: LabelledTasks, *, wait: bool) -> LabelledTasks:
        classifier = read_evidence(
            self._database, self._classifiers, labelled.project, labelled.dataset, wait=wait
        )
        return labelled if classifier is None else replace(labelled, classifier=classifier)

    def _answer(self, reads: Sequence["_Read"], may_wait: bool) -> list[list[Any] | Exception]:
        asked = defaultdict[int, set[str]](set)
        for one in reads:
            for project in one.questions.every:
                asked[project.id].update(one.names)
        parts: Sequence[Mapping[int, Sequence[str]]] = [{n: sorted(it) for n, it in asked.items()}]
        if may_wait:
            with self._database.read() as connection:
                parts = chunking.split(connection, parts[0])
        wanted = {(it.id, one.method): it for one in reads for it in one.questions.asked}
        labels = defaultdict[tuple[int, str], dict[str, _LabelOrJson]](dict)
        errors: dict[tuple[int, str], Exception] = {}
        existing = defaultdict[int, set[str]](set)
        for part in parts:
            states = SharedStates(self._database, part, wanted.values())
            for number, its_states in states.by_project.items():
                existing[number].update(its_states.gold)
            for key, project in wanted.items():
                try:
                    if project.id in part:
                        labels[key] |= self._labels(project, key[1], states.of(project), may_wait)
                except Exception as error:  # it goes to this project's callers, and to no others
                    errors[key] = error
        return [self._reply(one, labels, errors, existing) for one in reads]

    def _reply(
        self,
        read: "_Read",
        labels: Mapping[tuple[int, str], Mapping[str, _LabelOrJson]],
        errors: Mapping[tuple[int, str], Exception],
        existing: Mapping[int, set[str]],
    ) -> list[Any] | Exception:
        questions, names = read.questions, read.names
        for one in questions.asked:
            if error := errors.get((one.id, read.method)):
                return error
        known = self._projects.cached(questions.whole.name) or questions.whole
        if known.questions != questions.whole.questions and not read.may_be_gone:
            return WrongQuestion([Fault(("question",), "one has just been added; ask again")])
        if missing := [
            it for it in names if not any(it in existing[one.id] for one in questions.every)
        ]:
            if not read.may_be_gone:
                return tasks.TaskNotFound(questions.whole.name, missing)
            names = [one for one in names if one not in missing]
        columns = []
        for one in questions.asked:
            found: Mapping[str, _LabelOrJson | None] = labels[one.id, read.method]
            # The updater has yet to give this question the tasks that only others have had.
            if lacking := [task for task in names if task not in found]:
                is_skipped = one.optional and questions.are_several
                found = {
                    **found,
                    **(
                        dict.fromkeys(lacking)
                        if is_skipped
                        else self._unanswered(one, read.method, lacking)
                    ),
                }
            columns.append([found[task] for task in names])
        if not questions.are_several:
            return [orjson.Fragment(one) if isinstance(one, str) else one for one in columns[0]]
        rows = zip(names, *columns, strict=True)
        return [together(questions, task, map(_parsed, row)) for task, *row in rows]

    def _unanswered(self, project: Project, method: str, names: Sequence[str]) -> dict[str, Label]:
        states = TaskStates(project.revision, dict.fromkeys(names))
        model = self._models.answering(project, method)
        return LabelledTasks.of(
            project, states, method, model, partial(statistics.counts_in, {}, project)
        ).labels()

    def _labels(
        self, project: Project, method: str, read: ReadTasks, may_wait: bool
    ) -> Mapping[str, _LabelOrJson]:
        is_current = read.states.project_revision == project.revision
        cached = cache.still_valid(read.states) if is_current and method == "auto" else {}
        if cached and len(cached) == len(read.states.gold):
            return cached
        states = read.states.without(cached)
        if not may_wait and (
            not is_current
            or (len(states.votes) + len(states.gold)) * len(project.classes) > SMALL_CELLS
            or (project.question_kind.has_parts and _length(states) > SMALL_LENGTH)
            or not self._models.is_ready(project, method)
        ):
            raise WouldWait
        labelled = self.labelled(project, method, ReadTasks(states, read.counts), wait=may_wait)
        if labelled.classifier and labelled.classifier.pending:
            raise WouldWait
        return cached | labelled.labels()


@dataclass(slots=True)
class _Read:
    questions: Questions
    method: str
    names: Sequence[str]
    may_be_gone: bool = False
    """They were listed a moment ago, so one that is missing is passed over."""

    def __len__(self) -> int:
        return len(self.names)


def _parsed(label: _LabelOrJson) -> Label:
    return orjson.loads(label) if isinstance(label, str) else label


def _length(states: TaskStates) -> int:
    return sum(len(vote[2]) for vote in states.votes)


def _with_kept(connection: Connection, labelled: LabelledTasks) -> LabelledTasks:
    kept = kept_store.of_tasks(connection, labelled.project.id, labelled.dataset.tasks)
    return replace(labelled, kept=kept)
