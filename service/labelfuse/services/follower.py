"""Keeps annotator statistics up to date by draining the outbox.

One annotation changes the counts of everyone on its task, so updating them in the request would
deadlock or serialise writers. Instead a write only names the tasks it changed. The follower
subtracts what it last counted for each and adds what it holds now. That is exact whatever the
order of commits: a change that it cannot see yet has an outbox entry still to come.
"""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from labelfuse.services.arrays import assemble
from labelfuse.storage import activity, outbox, projects, statistics, tasks
from labelfuse.storage.activity import Change
from labelfuse.storage.database import Database
from labelfuse.storage.projects import Project
from labelfuse.storage.statistics import CountedTask
from labelfuse_models.counts import AnnotatorCounts, Counts, counts_in

POLL_SECONDS = 0.2
TASKS_PER_ROUND = 5_000


def follow(database: Database) -> bool:
    """Give each waiting project one round. Return whether any has a backlog left."""
    with database.read() as connection:
        waiting = outbox.waiting_projects(connection)
    behind = False
    for project_id in waiting:
        with database.write() as connection:
            names, more = outbox.take(connection, project_id, about=TASKS_PER_ROUND)
            if names:
                _recount(connection, project_id, names)
        behind |= more
    return behind


def _recount(connection: Connection, project_id: int, names: Sequence[str]) -> None:
    states = tasks.states(connection, project_id, names)
    now = {task: CountedTask(gold, {}) for task, gold in states.gold.items()}
    for task, annotator, label, _, _ in states.votes:
        now[task].labels[annotator] = label
    before = statistics.counted(connection, project_id, names)
    now = {task: state for task, state in now.items() if state != before.get(task)}
    before = {task: state for task, state in before.items() if task in now}
    if not now:
        return

    # Read after the tasks, so it has every class that they use.
    project = projects.by_id(connection, project_id)
    annotators = sorted(
        {who for side in (now, before) for one in side.values() for who in one.labels}
    )
    change = _count(project, now, annotators) - _count(project, before, annotators)
    statistics.add_counts(connection, project, annotators, AnnotatorCounts(change))
    statistics.set_counted(connection, project_id, now)
    activity.record(connection, project_id, _activity(before, now))


def _activity(before: Mapping[str, CountedTask], now: Mapping[str, CountedTask]) -> Change:
    annotations = gold = changed_annotations = changed_gold = 0
    nothing = CountedTask(None, {})
    for task, new in now.items():
        old = before.get(task, nothing)
        annotations += len(new.labels) - len(old.labels)
        changed_annotations += len({who for who, _ in new.labels.items() ^ old.labels.items()})
        # Gold teaches nothing until its task has an annotation.
        old_gold, new_gold = (state.gold if state.labels else None for state in (old, new))
        gold += (new_gold is not None) - (old_gold is not None)
        changed_gold += new_gold != old_gold
    return Change(annotations, gold, changed_annotations, changed_gold)


def _count(
    project: Project, states: Mapping[str, CountedTask], annotators: Sequence[str]
) -> Counts:
    votes = [
        (task, annotator, label, None, None)
        for task, state in states.items()
        for annotator, label in state.labels.items()
    ]
    history = assemble(project, [votes], {task: state.gold for task, state in states.items()})
    return counts_in(history)(annotators).table
