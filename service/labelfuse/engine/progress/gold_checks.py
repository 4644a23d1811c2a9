"""What the live model said of tasks whose gold it had not seen.

A check keeps the model's label, and is scored against its task's present gold whenever it is read.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from labelfuse.engine.tasks import gold_store as gold
from labelfuse.projects.store import Project
from labelfuse.runtime import bulk
from labelfuse.runtime.tables import gold_checks
from labelfuse_models.core.data import Picked
from labelfuse_models.core.drift import Check, Kind
from labelfuse_models.kinds.stored import StoredLabel
from labelfuse_models.reports.findings import Accuracy
from labelfuse_models.training.spending import falls_short

KEPT = 2_000


class StoredCheck(NamedTuple):
    kind: int
    confidence: float
    credit: float
    """Against the gold of its time, for the checks that database format 0011 left with no label."""
    is_done: int
    is_new: int
    task: str | None
    label: StoredLabel | None


_append = bulk.insert(gold_checks, ["number", *StoredCheck._fields])


def append(
    connection: Connection, project_id: int, checks: Sequence[StoredCheck], last: int
) -> None:
    """`last` is the last one's number."""
    if checks:
        rows = [(number, *one) for number, one in enumerate(checks, start=last - len(checks) + 1)]
        _append(connection, project_id, rows[-KEPT:])
        old = (gold_checks.c.project_id == project_id) & (gold_checks.c.number <= last - KEPT)
        connection.execute(delete(gold_checks).where(old))


def scored(
    connection: Connection, project: Project, more: Sequence[StoredCheck] = ()
) -> list[Check]:
    """The stored checks and then `more`, as far as their tasks have random gold now.

    Gold that is withdrawn and given again tests nothing anew, so only its first check counts.
    """
    columns, kind = gold_checks.c, project.question_kind
    statement = select(*(columns[name] for name in StoredCheck._fields)).order_by(columns.number)
    rows = connection.execute(statement.where(columns.project_id == project.id))
    stored = [*map(StoredCheck._make, rows), *more][-KEPT:]
    known = gold.of_tasks(connection, project.id, {one.task for one in stored if one.task})
    checks, seen = [], set[str]()
    for one in stored:
        check = Check._make(one[:-1])
        if one.task is not None:
            truth = known.get(one.task)
            if truth is None or truth.counts_as != Picked.RANDOM:
                continue
            if one.kind != Kind.NEW_ANSWERS:
                if one.task in seen:
                    continue
                seen.add(one.task)
                check = check._replace(kind=Kind.PICKED_AT_RANDOM)
            if one.label is not None:
                is_right = kind.are_alike(*map(kind.present_label, (one.label, truth.gold)))
                check = check._replace(credit=float(is_right))
        checks.append(check)
    return checks


def one_for_each_task(checks: Sequence[Check]) -> list[Check]:
    """The check of the task's own label, or else that of the latest answers to it.

    Checks on one task err together, so counting them all would make an interval too narrow.
    """
    last_wins = sorted(checks, key=lambda one: one.kind != Kind.NEW_ANSWERS)
    return list({one.task or number: one for number, one in enumerate(last_wins)}.values())


def accuracy(checks: Sequence[Check]) -> Accuracy | None:
    return Accuracy.of(sum(one.credit for one in checks), len(checks))


def done_accuracy(checks: Sequence[Check]) -> Accuracy | None:
    return accuracy([one for one in one_for_each_task(checks) if one.is_done])


def done_tasks_fall_short(project: Project, checks: Sequence[Check]) -> bool:
    done = done_accuracy(checks)
    return done is not None and falls_short(done.value, done.answers, project.target_confidence)
