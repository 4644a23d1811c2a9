"""Reads the stored statuses and the ledger into the `Campaign` that the models reason about."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, exists, func, literal_column, select, tuple_

from labelfuse.engine.campaign import ledger
from labelfuse.engine.campaign.budget import budget_of
from labelfuse.engine.campaign.ledger import Draw
from labelfuse.projects.store import Project
from labelfuse.runtime import bulk
from labelfuse.runtime.tables import draws, leases, project_progress, task_statuses, tasks
from labelfuse_models.campaign.state import BANDS, NEVER, Campaign, Draws, Groups, Verdict
from labelfuse_models.core import clock
from labelfuse_models.core.data import Picked
from labelfuse_models.core.stopping import NEEDS_ANNOTATIONS
from labelfuse_models.kinds.stored import StoredLabel

_columns = task_statuses.c
# Written out, since Postgres cannot tell that two parameters are the same.
_GROUP: list[Any] = [
    literal_column(f"CAST(task_statuses.confidence * {BANDS} AS integer)"),
    _columns.status,
    *(literal_column(f"coalesce({one}, {NEVER})") for one in ("label_since", "done_since")),
]
_standing = bulk.select(
    task_statuses,
    ["task", "label", "confidence", "status", "label_since", "done_since"],
    by=["task"],
)


class Standing(NamedTuple):
    """A task's stored label."""

    label: StoredLabel
    confidence: float
    status: int
    label_since: int | None
    done_since: int | None


class Population(NamedTuple):
    campaign: Campaign
    draws: list[Draw]
    group_keys: list[tuple[int, ...]]
    """What tells each of the campaign's free groups from the others."""


def read(snapshot: Connection, project: Project) -> Population:
    rows, kind = ledger.read(snapshot, project.id), project.question_kind
    verdicts = [one.judged_by(kind) for one in rows]
    lacking = {
        one.task: (at, verdict)
        for at, (one, verdict) in reversed(list(enumerate(zip(rows, verdicts, strict=True))))
        if one.task is not None and one.gold is None
    }
    now = standing(
        snapshot, project.id, [t for t, (_, one) in lacking.items() if one == Verdict.AWAITED]
    )
    figures = select(func.count(), func.avg(_columns.confidence), *_GROUP)
    groups = snapshot.execute(figures.where(*_is_free(project.id)).group_by(*_GROUP)).all()
    totals = project_progress.c
    counts = select(totals.done + totals.needs_annotations + totals.needs_expert, totals.round)
    counts = counts.where(totals.project_id == project.id)
    n_tasks, round_ = snapshot.execute(counts).first() or (0, 0)
    campaign = Campaign(
        n_tasks=n_tasks,
        free=Groups.of([(*one[:2], *one[3:]) for one in groups]),
        awaited=Groups.of([(1, *one[1:3], *map(_or_never, one[3:5])) for one in now.values()]),
        awaited_draw=np.array([lacking[task][0] for task in now], np.intp),
        unknowable=sum(one == Verdict.CANNOT_TELL for _, one in lacking.values()),
        draws=Draws.of(
            [
                (
                    one.round,
                    one.covers_open,
                    one.level,
                    one.step,
                    one.stake,
                    one.exposure,
                    one.confidence,
                    verdict,
                )
                for one, verdict in zip(rows, verdicts, strict=True)
            ]
        ),
        round=round_,
        rule=project.stop_rule,
        target_accuracy=project.target_accuracy,
        random_gold=_random_gold(snapshot, project.id)
        + sum(one.is_random for one in rows if one.is_awaited),
        crowd_is_working=has_leases(snapshot, project.id)
        and not budget_of(snapshot, project).is_spent,
    )
    return Population(campaign, rows, [tuple(one[2:]) for one in groups])


def standing(connection: Connection, project_id: int, names: Sequence[str]) -> dict[str, Standing]:
    rows = _standing(connection, project_id, bulk.singly(names)) if names else ()
    return {row[0]: Standing(*row[1:]) for row in rows}


def take_from(
    snapshot: Connection, project_id: int, keys: Sequence[tuple[int, ...]]
) -> Iterator[str]:
    """Take a different task from the group of each key, uniformly."""
    place = func.row_number().over(partition_by=_GROUP, order_by=func.random()).label("place")
    named = (one.label(f"key{at}") for at, one in enumerate(_GROUP))
    members = select(_columns.task, place, *named).where(*_is_free(project_id))
    shuffled = members.where(tuple_(*_GROUP).in_(set(keys))).subquery()
    first = select(shuffled).where(shuffled.c.place <= max(map(keys.count, set(keys))))
    found = defaultdict[tuple[int, ...], list[str]](list)
    for task, _, *key in snapshot.execute(first.order_by(shuffled.c.place.desc())):
        found[tuple(key)].append(task)
    return (found[key].pop() for key in keys)


def by_annotations(
    connection: Connection, project_id: int
) -> tuple[dict[int, int], dict[int, int]]:
    """Count the stopped tasks and then the open ones, without gold, by their people's answers."""
    key = (_columns.status, _columns.annotations)
    statement = select(*key, func.count()).where(
        _columns.project_id == project_id, _columns.has_gold == 0
    )
    counts = defaultdict[int, int](int), defaultdict[int, int](int)
    for status, annotations, size in connection.execute(statement.group_by(*key)):
        counts[status == NEEDS_ANNOTATIONS][annotations] += size
    return counts


def has_leases(connection: Connection, project_id: int) -> bool:
    held = exists().where(leases.c.project_id == project_id, leases.c.expires_at > clock.now())
    return bool(connection.execute(select(held)).scalar())


def _is_free(project_id: int) -> list[Any]:
    # NOT IN hashes the few draws once, where NOT EXISTS may be planned to scan them for each task.
    drawn = select(draws.c.task).where(draws.c.project_id == project_id, draws.c.task.is_not(None))
    return [_columns.project_id == project_id, _columns.has_gold == 0, _columns.task.not_in(drawn)]


def _random_gold(connection: Connection, project_id: int) -> int:
    is_random = func.coalesce(tasks.c.judged, tasks.c.picked) == Picked.RANDOM.value
    mine = (tasks.c.project_id == project_id) & tasks.c.gold.is_not(None)
    return connection.execute(select(func.count()).where(mine, is_random)).scalar_one()


def _or_never(since: Any) -> int:
    return NEVER if since is None else int(since)
