"""Reading labels: a task's own annotations and a frozen model, with no refit."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection

from labelfuse.annotators import store as statistics
from labelfuse.classifier.evidence import read_evidence
from labelfuse.classifier.loading import Classifiers
from labelfuse.labels.keeping import keep_those_done
from labelfuse.labels.labelled_tasks import LabelledTasks
from labelfuse.labels.schemas import Label
from labelfuse.labels.shared_states import SharedStates
from labelfuse.limits import MAX_TASKS_PER_QUERY
from labelfuse.model_versions.live_models import LiveModels
from labelfuse.projects.service import ProjectService
from labelfuse.projects.store import Project, ProjectGone, ProjectNotFound
from labelfuse.runtime.batcher import Batcher
from labelfuse.runtime.database import Database
from labelfuse.tasks import kept_store, portions
from labelfuse.tasks import store as tasks
from labelfuse.tasks.datasets import assemble
from labelfuse_models.text.card import KIND as CLASSIFIER

TASKS_PER_PAGE = 1_000
CELLS_PER_PAGE = 50_000
QUICK_CELLS, QUICK_VOTE_CELLS = 1_000, 50_000
"""Classes times the tasks of one read, and times the annotations of one project's reads."""
QUICK_TASKS = 20

_Reply = list[Label] | Exception | None


def tasks_per_page(project: Project) -> int:
    return min(TASKS_PER_PAGE, CELLS_PER_PAGE // max(len(project.classes), 1))


class LabelService:
    def __init__(
        self,
        database: Database,
        projects: ProjectService,
        models: LiveModels,
        classifiers: Classifiers | None = None,
    ) -> None:
        self._database = database
        self._projects = projects
        self._models = models
        self._classifiers = classifiers
        self._reads = Batcher(self._answer_each, max_items=MAX_TASKS_PER_QUERY)
        self._shared_reads = Batcher(
            self._answer_together, max_items=MAX_TASKS_PER_QUERY, threads=1, size=_Read.size
        )
        # Reads that may wait for the classifier have threads of their own, and hold up no others.
        self._slow_reads = ThreadPoolExecutor(8, thread_name_prefix="slow-read")

    async def of_tasks(self, project: Project, names: Sequence[str], method: str) -> list[Label]:
        def with_new_texts() -> list[Label]:
            labels = self.labels_in(project, method, set(names))
            return [labels[name] for name in names]

        labels = None
        if self._is_quick(project, method, len(names)):
            labels = await self._shared_reads.submit(method, _Read(project, names))
        if labels is None:
            labels = await self._reads.submit((project.name, project.id, method), names)
        if labels is not None:
            return labels
        return await asyncio.wrap_future(self._slow_reads.submit(with_new_texts))

    async def page(self, project: Project, method: str, *, after: str, limit: int) -> list[Label]:
        read = partial(self.listing, project, method, after, limit)
        return await asyncio.wrap_future(self._slow_reads.submit(read))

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

    def labelled_in(
        self,
        project: Project,
        method: str,
        names: Sequence[str],
        *,
        wait: bool = True,
        keep: bool = True,
    ) -> LabelledTasks:
        """The same, of this very project and not a later one of its name.

        A caller that is inside a write transaction turns `keep` off, since keeping writes too.
        """
        labelled = self._by_crowd(project, method, names)
        return self._completed(labelled, wait=wait, keep=keep) if method == "auto" else labelled

    def in_portions(
        self, project: Project, method: str, names: Iterable[str], *, wait: bool = True
    ) -> Iterator[LabelledTasks]:
        """The same for many tasks, in their order, with few enough annotations at a time."""
        with self._database.read() as connection:
            parts = portions.split(connection, project.id, sorted(names))
        return (self.labelled_in(project, method, part, wait=wait) for part in parts)

    def labels_in(self, project: Project, method: str, names: Iterable[str]) -> dict[str, Label]:
        parts = self.in_portions(project, method, names)
        return {task: label for part in parts for task, label in part.labels().items()}

    def labelled_in_each(
        self, asked: Sequence[tuple[Project, Sequence[str]]], *, wait: bool
    ) -> dict[int, LabelledTasks]:
        """The same under `auto`, by project id. A project that is gone is left out."""
        states, found = SharedStates(self._database, {one.id: names for one, names in asked}), {}
        for project, _ in asked:
            with suppress(ProjectGone):
                labelled = self._from_states(project, "auto", states)
                found[project.id] = self._completed(labelled, wait=wait, keep=True)
        return found

    def _completed(self, labelled: LabelledTasks, *, wait: bool, keep: bool) -> LabelledTasks:
        labelled = self._with_classifier(labelled, wait=wait)
        if not labelled.project.keep_done:
            return labelled
        with self._database.read() as connection:
            labelled = _with_kept(connection, labelled)
        return keep_those_done(self._database, labelled) if keep else labelled

    def all_at(self, snapshot: Connection, project: Project) -> Iterator[LabelledTasks]:
        """Label every task with `auto`, a page at a time, as they all were at one moment."""
        model, after = self._models.answering(project, "auto"), ""
        counts = partial(statistics.counts, snapshot, project)
        limit = tasks_per_page(project)
        while names := tasks.names_page(snapshot, project.id, after=after, limit=limit):
            for part in portions.split(snapshot, project.id, names):
                states = tasks.states(snapshot, project.id, part, with_probabilities=True)
                dataset = assemble(project, [states.votes], states.gold, pairs=states.pairs)
                labelled = LabelledTasks(project, dataset, "auto", model, counts, states.votes)
                labelled = self._with_classifier(labelled)
                yield _with_kept(snapshot, labelled) if project.keep_done else labelled
            after = names[-1]

    def labelled_by_crowd(
        self, project_name: str, method: str, names: Sequence[str], project_id: int | None = None
    ) -> LabelledTasks:
        """The same, without the classifier's evidence."""
        project = self._projects.latest(project_name, project_id or self._project(project_name).id)
        return self._by_crowd(project, method, names)

    def _with_classifier(self, labelled: LabelledTasks, *, wait: bool = True) -> LabelledTasks:
        if self._classifiers is None:
            return labelled
        classifier = read_evidence(
            self._database, self._classifiers, labelled.project, labelled.dataset, wait=wait
        )
        return labelled if classifier is None else replace(labelled, classifier=classifier)

    def _project(self, name: str) -> Project:
        return self._projects.cached(name) or self._projects.read(name)

    def _by_crowd(self, project: Project, method: str, names: Sequence[str]) -> LabelledTasks:
        return self._from_states(project, method, SharedStates(self._database, {project.id: names}))

    def _from_states(self, project: Project, method: str, read: SharedStates) -> LabelledTasks:
        states = read.by_project[project.id]
        if states.project_revision != project.revision:
            known = project.id
            with suppress(ProjectNotFound):
                project = self._projects.read(project.name)
            if not states.project_revision or project.id != known:
                raise ProjectGone
        return LabelledTasks(
            project,
            assemble(project, [states.votes], states.gold, pairs=states.pairs),
            method,
            self._models.answering(project, method),
            partial(read.counts, project),
            states.votes,
        )

    def close(self) -> None:
        self._shared_reads.close()
        self._reads.close()
        self._slow_reads.shutdown(cancel_futures=True)

    def _answer_each(
        self, key: tuple[str, int, str], requests: Sequence[Sequence[str]]
    ) -> list[_Reply]:
        """None for a request that needs the classifier to be run."""
        project, asked = self._projects.latest(*key[:2]), set[str]().union(*requests)
        return _replies(project, self.in_portions(project, key[2], asked, wait=False), requests)

    def _is_quick(self, project: Project, method: str, n_tasks: int) -> bool:
        """Whether a read can share a thread with other projects, and hold none of them up."""
        has_classifier = project.use_classifier and CLASSIFIER in project.live_models
        return (
            n_tasks <= QUICK_TASKS
            and n_tasks * len(project.classes) <= QUICK_CELLS
            and not (has_classifier or project.keep_done)
            and self._models.is_ready(project, method)
        )

    def _answer_together(self, method: str, reads: Sequence["_Read"]) -> list[_Reply]:
        """None for a read that turns out not to be quick."""
        by_project = defaultdict[int, list[int]](list)
        for number, one in enumerate(reads):
            by_project[one.project.id].append(number)
        states = SharedStates(
            self._database,
            {n: list({t for at in ats for t in reads[at].names}) for n, ats in by_project.items()},
        )
        replies: dict[int, _Reply] = {}
        for numbers in by_project.values():
            project = reads[numbers[-1]].project
            found = states.by_project[project.id]
            is_light = len(found.votes) * len(project.classes) <= QUICK_VOTE_CELLS
            if is_light and found.project_revision == project.revision:
                # Whatever goes wrong will do so again in the project's own thread.
                with suppress(Exception):
                    labelled = self._from_states(project, method, states)
                    answers = _replies(project, [labelled], [reads[at].names for at in numbers])
                    replies |= zip(numbers, answers, strict=True)
        return list(map(replies.get, range(len(reads))))


class _Read(NamedTuple):
    project: Project
    names: Sequence[str]

    def size(self) -> int:
        return len(self.names)


def _replies(
    project: Project, parts: Iterable[LabelledTasks], requests: Sequence[Sequence[str]]
) -> list[_Reply]:
    labels, pending, replies = dict[str, Label](), set[str](), list[_Reply]()
    for labelled in parts:
        labels |= labelled.labels()
        pending.update(labelled.classifier.pending if labelled.classifier else ())
    for names in requests:
        if missing := [name for name in names if name not in labels]:
            replies.append(tasks.TaskNotFound(project.name, missing))
        elif not pending.isdisjoint(names):
            replies.append(None)
        else:
            replies.append([labels[name] for name in names])
    return replies


def _with_kept(connection: Connection, labelled: LabelledTasks) -> LabelledTasks:
    kept = kept_store.of_tasks(connection, labelled.project.id, labelled.dataset.tasks)
    return replace(labelled, kept=kept)
