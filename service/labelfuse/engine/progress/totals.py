"""One row for each project: its totals by status, and how far its statuses have been kept up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter

from sqlalchemy import Connection, func, select, update

from labelfuse.runtime import bulk
from labelfuse.runtime.polling import NOW
from labelfuse.runtime.tables import project_progress, projects
from labelfuse_models.core import clock
from labelfuse_models.core.drift import Rechecks

HOLD_SECONDS = 10

_columns = project_progress.c
NEEDING_A_SWEEP = (
    select(projects.c.id)
    .outerjoin(project_progress, _columns.project_id == projects.c.id)
    .where(
        (func.coalesce(_columns.revision, 0) != projects.c.revision)
        | _columns.swept_to.is_not(None)
        | _columns.sweep_due_at.between(1, NOW)
        | (_columns.is_assessment_due != 0)
    )
)


@dataclass
class ProjectTotals:
    project_id: int
    turn: int = 0
    """Rises with each claim, so a process that was overtaken cannot write."""
    held_until: int = 0
    revision: int = 0
    """The project's, when the last sweep over all of its tasks began."""
    swept_to: str | None = None
    """None unless a sweep is under way."""
    sweep_due_at: int = 0
    last_change: int = 0
    compacted_to: int = 0
    """Up to this change, the feed has only each task's last."""
    last_check: int = 0
    done: int = 0
    needs_annotations: int = 0
    needs_expert: int = 0
    gold: int = 0
    annotations: int = 0
    """By people, excluded ones too."""
    annotations_of_done: int = 0
    """Not counting tasks with gold."""
    work_version: int = 0
    work: int = 0
    """Recent annotations since `work_version` went live."""
    unseen_work: int = 0
    drift: int = 0
    """As `labelfuse_models.core.drift.Cause`."""
    rechecks: float = 0
    recheck_fall: float = 0
    recheck_squares: float = 0
    is_assessment_due: int = 0
    """Whether the bar and `is_proved` have yet to follow the expert's answers or new labels."""
    is_proved: int = 0
    assessed_on: int = 0
    """A digest of the evidence that the bar was last judged on."""
    drift_retrained_at: int = 0
    round: int = 0
    """The latest round of draws for the expert that has begun."""

    @property
    def recheck_sums(self) -> Rechecks:
        return Rechecks(self.rechecks, self.recheck_fall, self.recheck_squares)

    @property
    def tasks(self) -> int:
        return self.done + self.needs_annotations + self.needs_expert


_FIELDS = [one.name for one in fields(ProjectTotals)[1:]]
_STORED = _FIELDS[2:-2]
"""What a claimant may write."""
_stored_values = attrgetter(*_STORED)
_store = bulk.upsert(project_progress, [], ["held_until", *_STORED])
_lock = bulk.select(project_progress, ["turn", "round"], by=[], lock=True)
_claim = bulk.insert(
    project_progress,
    ["turn", "held_until"],
    then=f"""
        ON CONFLICT (project_id) DO UPDATE
        SET turn = project_progress.turn + 1, held_until = excluded.held_until
        WHERE project_progress.held_until < excluded.held_until - {HOLD_SECONDS * 10**6}
        RETURNING {", ".join(_FIELDS)}
    """,
)


_overtake = bulk.insert(
    project_progress,
    ["turn"],
    then="ON CONFLICT (project_id) DO UPDATE SET turn = project_progress.turn + 1",
)


def read(connection: Connection, project_id: int) -> ProjectTotals:
    row = connection.execute(
        select(project_progress).where(_columns.project_id == project_id)
    ).first()
    return ProjectTotals(project_id) if row is None else ProjectTotals(**row._mapping)


def of_all_projects(connection: Connection) -> list[ProjectTotals]:
    existing = select(project_progress).join(projects, projects.c.id == _columns.project_id)
    return [ProjectTotals(**row._mapping) for row in connection.execute(existing)]


def needing_a_sweep(connection: Connection) -> list[int]:
    return list(connection.execute(NEEDING_A_SWEEP).scalars())


def claim(connection: Connection, project_ids: Iterable[int]) -> list[ProjectTotals]:
    """Those that no other process has. The hold only spares work: `turn` keeps it right."""
    row = (1, clock.now() + HOLD_SECONDS * 10**6)
    found = _claim.across(connection, {project_id: [row] for project_id in project_ids})
    return [ProjectTotals(number, *one) for number, rows in found.items() for one in rows]


def overtake(connection: Connection, project_id: int) -> ProjectTotals:
    """Claim it until the transaction ends. A round that is under way then stores nothing."""
    _overtake(connection, project_id, [(1,)])
    return read(connection, project_id)


def renew(connection: Connection, claims: Sequence[ProjectTotals]) -> None:
    """Extend those that are still held."""
    held = list(_still_ours(connection, claims))
    mine = update(project_progress).where(_columns.project_id.in_(held), _columns.held_until > 0)
    connection.execute(mine.values(held_until=clock.now() + HOLD_SECONDS * 10**6))


def release(connection: Connection, claims: Sequence[ProjectTotals]) -> dict[int, int]:
    """Store those that no other process has claimed since, in the caller's transaction.

    Return the `round` of each, which cannot change until that transaction ends.
    """
    rounds = _still_ours(connection, claims)
    ours = (one for one in claims if one.project_id in rounds)
    _store.across(connection, {one.project_id: [(0, *_stored_values(one))] for one in ours})
    return rounds


def _still_ours(connection: Connection, claims: Sequence[ProjectTotals]) -> dict[int, int]:
    rows = _lock.across(connection, bulk.whole(one.project_id for one in claims))
    return {
        one.project_id: round_
        for one in claims
        for turn, round_ in rows[one.project_id]
        if turn == one.turn
    }


def hasten_sweep(connection: Connection, project_id: int) -> None:
    """Let a sweep that is due later start now."""
    mine = (_columns.project_id == project_id) & (_columns.sweep_due_at > 1)
    connection.execute(update(project_progress).where(mine).values(sweep_due_at=1))


def drifting(connection: Connection, *, not_retrained_since: int) -> set[int]:
    is_due = (_columns.drift != 0) & (_columns.drift_retrained_at < not_retrained_since)
    return set(connection.execute(select(_columns.project_id).where(is_due)).scalars())


def note_retraining(connection: Connection, project_id: int) -> None:
    mine = update(project_progress).where(_columns.project_id == project_id)
    connection.execute(mine.values(drift_retrained_at=clock.now()))
