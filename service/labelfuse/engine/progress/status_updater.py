"""Keeps every task's stored status in step, for the lists, the feed and handing out work.

It caches their labels for reads too. Tasks that changed come through a queue.
What changes all of them, such as a new model, starts a sweep. The work is done outside any
transaction, and stored only if no other process has claimed the project meanwhile.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from labelfuse.engine.campaign.assessment import assess, stage_of_work
from labelfuse.engine.labels import cache
from labelfuse.engine.labels.labelled_tasks import LabelledTasks
from labelfuse.engine.labels.service import LabelService
from labelfuse.engine.labels.shared_states import SharedStates
from labelfuse.engine.model_versions.live_models import LiveModel
from labelfuse.engine.progress import feed, gold_checks
from labelfuse.engine.progress import store as statuses
from labelfuse.engine.progress import totals as progress
from labelfuse.engine.progress.drift import new_checks, note_drift
from labelfuse.engine.progress.feed import Change
from labelfuse.engine.progress.gold_checks import StoredCheck
from labelfuse.engine.progress.revising import (
    account_for,
    after_round,
    differences,
    falls_on_recheck,
    has_new_gold,
    statuses_of,
)
from labelfuse.engine.progress.store import TaskStatus
from labelfuse.engine.progress.totals import ProjectTotals
from labelfuse.engine.queues import outbox, status_queue
from labelfuse.engine.queues.draining import drain, in_groups
from labelfuse.engine.queues.status_queue import Entry
from labelfuse.engine.queues.task_queue import FEW_TASKS
from labelfuse.engine.tasks import chunking
from labelfuse.engine.tasks import store as tasks
from labelfuse.engine.tasks.states import CachedLabel
from labelfuse.projects import store as projects
from labelfuse.projects.known import KnownProjects
from labelfuse.projects.store import Project, ProjectGone
from labelfuse.runtime import bulk
from labelfuse.runtime.database import Database
from labelfuse_models.core import clock
from labelfuse_models.core.counts import AnnotatorCounts

TASKS_PER_ROUND = 2_000
TASKS_TO_WAIT_FOR_TEXTS = 64

# A bulk load goes first, for a while.
BULK_TASKS, BULK_PAUSE_SECONDS, MOST_DELAY_SECONDS = 5_000, 2, 60
BULK_UNCOUNTED_TASKS = 1_000

# Annotators' running statistics move other tasks too. This spaces those sweeps by their cost.
LEAST_SWEEP_GAP_SECONDS, SWEEP_GAP_SECONDS_PER_TASK = 3, 0.002


Notice = Callable[[Project, Iterable[str]], None]


class StatusUpdater:
    def __init__(
        self, database: Database, labels: LabelService, notice: Notice = lambda *_: None
    ) -> None:
        """`notice` is told whose tasks have changed."""
        self._notice = notice
        self._database = database
        self._labels = labels
        self._projects = KnownProjects()
        self._claims: dict[int, ProjectTotals] = {}

    def small_backlogs(self) -> bool:
        with self._database.read() as connection:
            queued = status_queue.waiting(connection)
        return drain(in_groups(one for one in queued if one.tasks <= FEW_TASKS), self._round)

    def large_backlogs_and_sweeps(self) -> bool:
        return drain(([one] for one in sorted(self._due())), partial(self._round, sweep=True))

    def renew_claims(self) -> None:
        """Or a round that outlasts its claim would be overtaken, and so would the next."""
        if claims := list(self._claims.values()):
            with self._database.write() as connection:
                progress.renew(connection, claims)

    def _due(self) -> set[int]:
        with self._database.read() as connection:
            queued = [one for one in status_queue.waiting(connection) if one.tasks > FEW_TASKS]
            due = {*progress.needing_a_sweep(connection), *(one.project_id for one in queued)}
            uncounted = outbox.waiting(connection) if due else []
        now = clock.now()
        loading = {one.project_id for one in uncounted if one.tasks >= BULK_UNCOUNTED_TASKS}
        for project_id, size, oldest, newest in queued:
            if size >= BULK_TASKS and abs(now - newest) < BULK_PAUSE_SECONDS * 1e6:
                loading.add(project_id)
            if now - oldest >= MOST_DELAY_SECONDS * 1e6:
                loading.discard(project_id)
        return due - loading

    def _round(self, project_ids: list[int], *, sweep: bool = False) -> bool:
        """Return whether it was full."""
        with self._claiming(project_ids) as claimed:
            with self._database.read() as connection:
                ids = [one.id for one, _ in claimed]
                entries = status_queue.oldest(connection, ids, about=TASKS_PER_ROUND)
            for one, totals in claimed:
                for entry in entries[one.id].values():
                    if entry.revision == totals.revision + 1:
                        totals.revision += 1
                is_swept = totals.revision >= one.revision and totals.swept_to is None
                if sweep and totals.is_assessment_due and is_swept:
                    self._assess(one, totals)
            works = [
                _Work(one, totals, entries[one.id], self._sweep_on(one, totals) if sweep else ())
                for one, totals in claimed
            ]
            self._update(works)
        return any(len(one.names) >= TASKS_PER_ROUND for one in works)

    def _assess(self, project: Project, totals: ProjectTotals) -> None:
        with self._database.read() as connection:
            checks = gold_checks.scored(connection, project)
        is_short = gold_checks.done_tasks_fall_short(project, checks)
        seen = totals.annotations, totals.assessed_on
        if found := assess(self._database, project, *seen, is_short=is_short):
            (totals.is_proved, totals.assessed_on), totals.is_assessment_due = found, 0

    @contextmanager
    def _claiming(self, project_ids: list[int]) -> Iterator[list[tuple[Project, ProjectTotals]]]:
        with self._database.write() as connection:
            found = self._projects.at(connection, projects.revisions(connection, project_ids))
            claims = progress.claim(connection, found)
        untouched = {one.project_id: replace(one) for one in claims}
        self._claims.update(untouched)
        try:
            yield [(found[one.project_id], one) for one in claims]
        except Exception:
            if len(claims) > 1:  # each is about to be tried alone
                with self._database.write() as connection:
                    progress.release(connection, list(untouched.values()))
            raise
        finally:
            for project_id, claim in untouched.items():
                if self._claims.get(project_id) is claim:
                    del self._claims[project_id]

    def _update(self, works: Sequence["_Work"]) -> None:
        if not works:
            return
        self._revise(works)
        with self._database.read() as connection:
            for one in works:
                if one.model:
                    entries = list(one.entries.values())
                    note_drift(connection, one.project, one.model, entries, one.checks, one.totals)
        self._store(works)

    def _revise(self, works: Sequence["_Work"]) -> None:
        by_project = {one.project.id: one for one in works}
        with self._database.read() as connection:
            parts = chunking.split(connection, {n: one.names for n, one in by_project.items()})
        # A text is worth waiting for where it holds up nothing else.
        wait = len(works) == 1 and len(works[0].names) <= TASKS_TO_WAIT_FOR_TEXTS
        for names in parts:
            states = SharedStates(self._database, names, (one.project for one in works))
            with self._database.read() as connection:
                before = statuses.of_tasks(connection, names)
                for work in map(by_project.__getitem__, names):
                    try:
                        labelled = self._labels.labelled(
                            work.project, "auto", states.of(work.project), wait=wait
                        )
                    except ProjectGone:
                        work.model = None
                        continue
                    work.revise(connection, labelled, before[work.project.id])
                    if work.has_new_work:
                        self._notice(labelled.project, (vote[1] for vote in labelled.states.votes))

    def _store(self, works: Sequence["_Work"]) -> None:
        aged = {one.project.id: feed.next_to_compact(one.totals) for one in works}
        for one in works:
            one.totals.compacted_to += len(aged[one.project.id])
        with self._database.write() as connection:
            with bulk.gathering(connection):
                ours = progress.release(connection, [one.totals for one in works])
                for one in works:
                    if (number := one.project.id) in ours and one.model:
                        status_queue.remove(connection, number, one.entries)
                        if ours[number] != one.totals.round:
                            one.changed = after_round(
                                one.changed, one.totals.round + 1, ours[number] + 1
                            )
                        statuses.write(connection, number, one.changed)
                        cache.write(connection, number, one.cached)
                        feed.append(connection, number, one.changes)
                        gold_checks.append(connection, number, one.checks, one.totals.last_check)
            for number in sorted(ours):
                feed.compact(connection, number, aged[number])

    def _sweep_on(self, project: Project, totals: ProjectTotals) -> Sequence[str]:
        """A sweep always runs to its end, or frequent changes would starve the last tasks."""
        if totals.swept_to is None:
            if totals.revision >= project.revision and not 0 < totals.sweep_due_at <= clock.now():
                return []
            totals.revision, totals.sweep_due_at = project.revision, 0
        with self._database.read() as connection:
            after = totals.swept_to or ""
            names = tasks.names_page(connection, project.id, after=after, limit=TASKS_PER_ROUND)
        totals.swept_to = names[-1] if len(names) == TASKS_PER_ROUND else None
        return names


class _Work:
    """One project's part of a round."""

    def __init__(
        self,
        project: Project,
        totals: ProjectTotals,
        entries: dict[int, Entry],
        swept: Sequence[str] = (),
    ) -> None:
        self.project, self.totals, self.entries = project, totals, entries
        self.names = sorted({*swept, *(task for one in entries.values() for task in one.tasks)})
        self._is_sweeping = bool(swept)
        self.has_new_work = any(one.revision is None for one in entries.values())
        self.changed: dict[str, TaskStatus | None] = {}
        self.cached: dict[str, CachedLabel | None] = {}
        self.changes: list[Change] = []
        self.checks: list[StoredCheck] = []
        self.model: LiveModel | None = None
        """The one that answered. None if the project is gone."""

    def revise(
        self, connection: Connection, labelled: LabelledTasks, before: Mapping[str, TaskStatus]
    ) -> None:
        """Add some of the tasks to the totals, and to the new statuses, feed entries and checks."""
        totals, asked, source = self.totals, set[str](), labelled.counts

        def counts(annotators: Sequence[str]) -> AnnotatorCounts:
            asked.update(annotators)
            return source(annotators)

        labelled = replace(labelled, counts=counts)
        self.model = labelled.model
        self.checks += new_checks(connection, labelled, list(self.entries.values()))
        kind = self.project.question_kind
        changed = differences(before, statuses_of(labelled, totals.round + 1), kind)
        if (
            not self._is_sweeping
            and totals.revision == labelled.project.revision
            and totals.swept_to is None
        ):
            sums = totals.recheck_sums.after(falls_on_recheck(before, changed, kind))
            totals.rechecks, totals.recheck_fall, totals.recheck_squares = sums
        # A model reads only newcomers' running statistics, so other work moves no other task.
        has_lost = any(entry.lost_annotations for entry in self.entries.values())
        if self.has_new_work and (asked or has_lost) and not totals.sweep_due_at:
            gap = max(LEAST_SWEEP_GAP_SECONDS, SWEEP_GAP_SECONDS_PER_TASK * totals.tasks)
            totals.sweep_due_at = clock.now() + int(gap * 1e6)
        self.changed |= changed
        stage = stage_of_work(totals.annotations)
        self.changes += account_for(before, changed, totals)
        self.cached |= cache.changes(labelled, asked, totals.tasks)
        has_news = self._is_sweeping or stage != stage_of_work(totals.annotations)
        if totals.round and (
            has_news or (changed and totals.is_proved) or has_new_gold(before, changed)
        ):
            totals.is_assessment_due = 1
