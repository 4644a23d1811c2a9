"""Keeps annotator statistics up to date by draining the outbox.

One annotation changes the counts of everyone on its task, so updating them in the request would
deadlock or serialise writers. Instead a write only names the tasks it changed. The updater
subtracts what it last counted for each and adds what it holds now. That is exact whatever the
order of commits: a change that it cannot see yet has an outbox entry still to come.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from labelfuse.engine.annotators import store as statistics
from labelfuse.engine.annotators.store import CountedTask, Tallies
from labelfuse.engine.queues import outbox, status_queue
from labelfuse.engine.queues.draining import drain, in_groups
from labelfuse.engine.queues.outbox import TASKS_PER_ROUND
from labelfuse.engine.queues.status_queue import Entry
from labelfuse.engine.queues.task_queue import FEW_TASKS, Backlog
from labelfuse.engine.tasks import chunking, sharing
from labelfuse.engine.tasks import states as task_states
from labelfuse.engine.tasks.states import TaskStates
from labelfuse.projects import activity
from labelfuse.projects import store as projects
from labelfuse.projects.activity import Change
from labelfuse.projects.known import KnownProjects
from labelfuse.projects.store import Project
from labelfuse.runtime import bulk
from labelfuse.runtime.database import Database
from labelfuse_models.core import clock
from labelfuse_models.core.counts import AnnotatorCounts, Counts
from labelfuse_models.core.data import Picked

# A round costs as much for each annotator in it as for each task, so larger ones are cheaper.
QUIET_SECONDS = 0.1
MOST_DELAY_SECONDS, SMALL_DELAY_SECONDS = 1.5, 0.7
COUNTS_AT_ONCE = 100_000
"""Annotators times classes."""

_NOTHING = CountedTask(None, {})


class StatisticsUpdater:
    def __init__(self, database: Database, *, patient: bool) -> None:
        """A `patient` one lets a round fill up for a moment while writes keep coming."""
        self._database, self._patient, self._projects = database, patient, KnownProjects()

    def small_backlogs(self) -> bool:
        waiting = self._waiting(SMALL_DELAY_SECONDS)
        return drain(in_groups(one for one in waiting if one.tasks <= FEW_TASKS), self._round)

    def large_backlogs(self) -> bool:
        waiting = self._waiting(MOST_DELAY_SECONDS)
        return drain(([one.project_id] for one in waiting if one.tasks > FEW_TASKS), self._round)

    def _round(self, project_ids: list[int]) -> bool:
        """Return whether it was large, since more has then probably come meanwhile."""
        with self._database.write() as connection:
            names = outbox.take(connection, project_ids, about=TASKS_PER_ROUND)
            for chunk in chunking.split(connection, names, chunking.COUNTING):
                self._recount(connection, chunk)
        return sum(map(len, names.values())) > FEW_TASKS

    def _waiting(self, most_delay: float) -> list[Backlog]:
        with self._database.read() as connection:
            backlogs = outbox.waiting(connection)
        now = clock.now()
        return [
            one
            for one in backlogs
            if not self._patient
            or one.tasks >= TASKS_PER_ROUND
            or abs(now - one.newest_at) >= QUIET_SECONDS * 1e6  # another's clock may be ahead
            or now - one.oldest_at >= most_delay * 1e6
        ]

    def _recount(self, connection: Connection, names: Mapping[int, Sequence[str]]) -> None:
        states = task_states.read(connection, names)
        # As they were when the tasks were read, or later, so they have every class that is used.
        found = self._projects.at(connection, {n: s.project_revision for n, s in states.items()})
        counted = statistics.counted(connection, names)
        recounts = []
        for number, project in sorted(found.items()):
            before, now = counted[number], _as_counted(project, names[number], states[number])
            recounts.append(_Recount.of(project, before, now))
            if project.is_one_of_several:
                new = states[number].gold.keys() - before.keys()
                sharing.share(connection, projects.questions_of(connection, project), new)
        few = {one.project.id: one.annotators for one in recounts if len(one.parts) == 1}
        tallies = statistics.read_tallies(connection, few)
        work = {
            one.project.id: _add_counts(connection, one, None)
            for one in recounts
            if one.project.id not in few
        }
        with bulk.gathering(connection):
            for one in recounts:
                project, before, now, _ = one
                if project.id in few:
                    work[project.id] = _add_counts(connection, one, tallies[project.id])
                statistics.set_counted(connection, project.id, now)
                activity.record(
                    connection, project.id, _activity(_as_named_now(project, before), now)
                )
                entry = _for_statuses(project, names[project.id], work[project.id], before, now)
                status_queue.add(connection, project.id, entry)


class _Recount(NamedTuple):
    """The tasks that differ from when they were last counted, and everyone who is on them."""

    project: Project
    before: dict[str, CountedTask]
    now: dict[str, CountedTask]
    annotators: list[str]

    @classmethod
    def of(
        cls, project: Project, before: Mapping[str, CountedTask], now: Mapping[str, CountedTask]
    ) -> "_Recount":
        now = {task: state for task, state in now.items() if state != before.get(task, _NOTHING)}
        before = {task: state for task, state in before.items() if task in now}
        annotators = set().union(*(one.labels for one in (*now.values(), *before.values())))
        return cls(project, before, now, sorted(annotators))

    @property
    def parts(self) -> list[list[str]]:
        """The annotators, in runs whose counts for every class are small enough to hold."""
        size = COUNTS_AT_ONCE // max(len(self.project.all_class_names), 1)
        return [self.annotators[at : at + size] for at in range(0, len(self.annotators), size)]


def _as_counted(
    project: Project, names: Sequence[str], states: TaskStates
) -> dict[str, CountedTask]:
    chosen = {task for task, one in states.picks.items() if one.counts_as == Picked.CHOSEN}
    present = project.question_kind.present_label
    gold = {task: present(one) for task, one in states.gold.items() if one is not None}
    # Some may be gone.
    now = {task: CountedTask(gold.get(task), {}, int(task in chosen)) for task in names}
    excluded = project.excluded
    for task, annotator, label, *_ in states.votes:
        if annotator not in excluded:
            now[task].labels[annotator] = present(label)
    return now


def _add_counts(connection: Connection, one: _Recount, tallies: Tallies | None) -> dict[str, int]:
    """Return how many annotations each annotator has gained."""
    work: dict[str, int] = {}
    for annotators in one.parts:
        table = _count(one.project, one.now, annotators)
        if one.before:
            table -= _count(one.project, one.before, annotators)
        change = AnnotatorCounts(table)
        statistics.add_counts(connection, one.project, annotators, change, tallies)
        gained = zip(annotators, change["given"].sum(axis=1).tolist(), strict=True)
        work |= {annotator: count for annotator, count in gained if count > 0}
    return work


def _for_statuses(
    project: Project,
    names: Sequence[str],
    work: dict[str, int],
    before: Mapping[str, CountedTask],
    now: Mapping[str, CountedTask],
) -> Entry:
    has_lost = any(len(now[task].labels) < len(old.labels) for task, old in before.items())
    if (version := project.live_models.get("auto")) is None:
        return Entry(names, lost_annotations=has_lost)
    new_gold, answers, rejudged = [], {}, False
    for task, new in now.items():
        old = before.get(task, _NOTHING)
        if old.gold is not None:
            rejudged |= (new.gold, new.is_chosen) != (old.gold, old.is_chosen)
            if new.gold is not None and (
                newcomers := sorted(new.labels.keys() - old.labels.keys())
            ):
                answers[task] = newcomers
        elif new.gold is not None:
            new_gold.append(task)
    return Entry(names, version, work, new_gold, answers, rejudged, has_lost)


def _as_named_now(
    project: Project, counted: Mapping[str, CountedTask]
) -> Mapping[str, CountedTask]:
    """A new name is no new answer, and must not bring on a retraining."""
    if not project.merged_classes:
        return counted
    present = project.question_kind.present_label
    return {
        task: CountedTask(
            None if gold is None else present(gold),
            {who: present(label) for who, label in labels.items()},
            is_chosen,
        )
        for task, (gold, labels, is_chosen) in counted.items()
    }


def _activity(before: Mapping[str, CountedTask], now: Mapping[str, CountedTask]) -> Change:
    annotations = gold = changed_annotations = changed_gold = 0
    for task, new in now.items():
        old = before.get(task, _NOTHING)
        annotations += len(new.labels) - len(old.labels)
        edited = {who for who, _ in new.labels.items() ^ old.labels.items()} if old.labels else None
        changed_annotations += len(new.labels if edited is None else edited)
        # Gold teaches nothing until its task has an annotation.
        old_gold, new_gold = (state.gold if state.labels else None for state in (old, new))
        gold += (new_gold is not None) - (old_gold is not None)
        changed_gold += new_gold != old_gold or (
            new_gold is not None and new.is_chosen != old.is_chosen
        )
    return Change(annotations, gold, changed_annotations, changed_gold)


def _count(
    project: Project, states: Mapping[str, CountedTask], annotators: Sequence[str]
) -> Counts:
    gold = [None if one.is_chosen else one.gold for one in states.values()]
    return project.question_kind.count([one.labels for one in states.values()], gold, annotators)
