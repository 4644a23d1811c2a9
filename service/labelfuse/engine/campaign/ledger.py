"""Every task that has been drawn for an expert, with its chance. The answers are the tasks' gold.

The review queue, spot checks and random batches all write here. Hold `Lock.GOLD` to change it.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, update

from labelfuse.runtime import bulk
from labelfuse.runtime.tables import draws, listed_tasks, project_progress, tasks
from labelfuse_models.campaign.drawing import Bet
from labelfuse_models.campaign.state import Verdict
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.kinds.stored import StoredLabel

_columns = draws.c


class NewDraw(NamedTuple):
    task: str
    bet: Bet
    label: StoredLabel | None = None
    """As it stood. None where the draw checks no label, as when the task has gold already."""
    confidence: float | None = None
    spot_check: str | None = None
    position: int | None = None
    stratum: int | None = None


class Draw(NamedTuple):
    """A row of the ledger, with what its task has now."""

    number: int
    round: int
    task: str | None
    """None once it has been deleted."""
    label: StoredLabel | None
    confidence: float | None
    is_random: int
    covers_open: int
    level: float
    step: float
    stake: float
    exposure: float
    verdict: int | None
    """Stored only where gold cannot give it: the expert cannot tell, or the task is gone."""
    expert: str | None
    expires_at: int
    spot_check: str | None
    position: int | None
    stratum: int | None
    gold: StoredLabel | None
    picked: int | None
    judged: int | None
    is_listed: bool

    @property
    def is_awaited(self) -> bool:
        return self.gold is None and self.verdict is None

    def judged_by(self, kind: QuestionKind) -> Verdict:
        if self.gold is None:
            return Verdict.AWAITED if self.verdict is None else Verdict(self.verdict)
        labels = map(kind.present_label, (self.label, self.gold))
        return Verdict.RIGHT if self.label is None or kind.are_alike(*labels) else Verdict.WRONG


def _same_task(table: Any) -> ColumnElement[bool]:
    return (table.c.project_id == _columns.project_id) & (table.c.task == _columns.task)  # type: ignore[no-any-return]


_WITH_GOLD = (
    select(
        *(_columns[name] for name in Draw._fields[:-4]),
        *(tasks.c[name] for name in Draw._fields[-4:-1]),
        listed_tasks.c.task.is_not(None),
    )
    .select_from(
        draws.outerjoin(tasks, _same_task(tasks)).outerjoin(listed_tasks, _same_task(listed_tasks))
    )
    .order_by(_columns.number)
)
_append = bulk.insert(draws, ["number", "round", "task", *Bet._fields, *NewDraw._fields[2:]])
_rounds = bulk.select(draws, ["round"], by=["task"])
_amend = bulk.upsert(
    draws, ["number"], ["round", "task", "label", "confidence", "exposure", "verdict", "expert"]
)
_remove = bulk.delete(draws, "number")
_begin = bulk.upsert(project_progress, [], ["round"], add=True, then="RETURNING round")


def begin_round(connection: Connection, project_id: int) -> int:
    """Commit this before reading the statuses. Labels that are stored later belong to the next."""
    number: int = _begin(connection, project_id, [(1,)]).scalar_one()
    return number


def append(connection: Connection, project_id: int, round_: int, new: Sequence[NewDraw]) -> None:
    rows = [
        (number, round_, task, *(+one for one in bet), *others)  # `+` makes a bool a number
        for number, (task, bet, *others) in enumerate(new, last_number(connection, project_id) + 1)
    ]
    _append.write(connection, project_id, rows)


def last_number(connection: Connection, project_id: int) -> int:
    last = select(func.max(_columns.number)).where(_columns.project_id == project_id)
    return connection.execute(last).scalar() or 0


def read(connection: Connection, project_id: int, *conditions: ColumnElement[bool]) -> list[Draw]:
    """Oldest first."""
    rows = connection.execute(_WITH_GOLD.where(_columns.project_id == project_id, *conditions))
    return list(map(Draw._make, rows))


def awaited(connection: Connection, project_id: int) -> list[Draw]:
    return read(connection, project_id, tasks.c.gold.is_(None), _columns.verdict.is_(None))


def of_spot_check(connection: Connection, project_id: int, check_id: str) -> list[Draw]:
    return read(connection, project_id, _columns.spot_check == check_id, _columns.task.is_not(None))


def of_rounds_with(connection: Connection, project_id: int, names: Iterable[str]) -> list[Draw]:
    """Give all the draws of the rounds that any of these tasks was drawn in."""
    rounds = set(_rounds(connection, project_id, bulk.singly(names)).scalars())
    return read(connection, project_id, _columns.round.in_(rounds)) if rounds else []


def lease(
    connection: Connection, project_id: int, names: Collection[str], expert: str, until: int
) -> None:
    _change(connection, project_id, _columns.task.in_(names), expert=expert, expires_at=until)


def note_cannot_tell(connection: Connection, project_id: int, names: Collection[str]) -> None:
    _change(connection, project_id, _columns.task.in_(names), verdict=Verdict.CANNOT_TELL.value)


def forget_expert(connection: Connection, project_id: int, expert: str) -> None:
    _change(connection, project_id, _columns.expert == expert, expert=None, expires_at=0)


def forget_tasks(
    connection: Connection, project_id: int, kind: QuestionKind, names: Collection[str]
) -> None:
    """Keep what the bound needs, or deleting the wrong labels that were found would raise it."""
    rows, gone = [], set(names)
    for one in of_rounds_with(connection, project_id, gone):
        if one.task in gone:
            is_unknown = (verdict := one.judged_by(kind)) >= Verdict.CANNOT_TELL
            kept = (
                (None, 0, Verdict.WRONG.value)
                if is_unknown
                else (one.confidence, one.exposure, verdict.value)
            )
            rows.append((one.number, one.round, None, None, *kept, None))
    _amend.write(connection, project_id, rows)


def forget_spot_check(connection: Connection, project_id: int, check_id: str) -> None:
    """End its round at the first task with no answer. That one stays if anything is at stake."""
    sample = read(connection, project_id, _columns.spot_check == check_id)
    if first := next((one for one in sample if one.is_awaited), None):
        is_owed = any(one.step for one in sample if one.number < first.number)
        dropped = (one.number for one in sample if one.number >= first.number + is_owed)
        _remove.write(connection, project_id, bulk.singly(dropped))
    _change(connection, project_id, _columns.spot_check == check_id, spot_check=None)


def _change(
    connection: Connection, project_id: int, which: ColumnElement[bool], **values: Any
) -> None:
    connection.execute(update(draws).where(_columns.project_id == project_id, which).values(values))
