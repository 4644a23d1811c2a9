"""Setting, withdrawing and undoing gold. Every change enters the history."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import Connection

from labelfuse.engine.annotations import bounds, pairs
from labelfuse.engine.campaign import ledger
from labelfuse.engine.progress import feed
from labelfuse.engine.queues import outbox
from labelfuse.engine.tasks import gold_store as gold
from labelfuse.engine.tasks import kept_store, listed
from labelfuse.engine.tasks import store as tasks
from labelfuse.engine.tasks.gold_store import NO_GOLD, Gold
from labelfuse.engine.tasks.service import gold_details
from labelfuse.errors import Conflict, Fault, InvalidInput, NotFound
from labelfuse.features.gold import batches
from labelfuse.features.gold import store as history
from labelfuse.features.gold.schemas import Gold as PostedGold
from labelfuse.features.gold.schemas import GoldChangeView, GoldTask, GoldValue
from labelfuse.features.gold.store import GoldChange
from labelfuse.projects import store as projects
from labelfuse.projects.questions import Part
from labelfuse.projects.service import ProjectService
from labelfuse.projects.store import Project
from labelfuse.runtime import locks
from labelfuse.runtime.database import Database
from labelfuse.runtime.locks import Lock
from labelfuse_models.core.data import Picked
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.kinds.sides import why_no_outcome
from labelfuse_models.kinds.stored import StoredLabel

MOSTLY = 0.8
"""A batch is taken to answer the product's lists if this share of its new gold was on them."""


Expected = Mapping[str, Any]
"""The gold that some tasks must have for a write to go ahead, with None for no gold."""


class GoldService:
    def __init__(self, database: Database, projects: ProjectService) -> None:
        self._database = database
        self._projects = projects

    def set_gold(self, parts: Sequence[Part[PostedGold]], key_name: str | None = None) -> int:
        """Return how many tasks changed. Of two labels for one task, the later counts."""
        checked, changed = list(map(self._checked, parts)), 0
        with self._database.write() as connection:
            for part, (new, claims) in zip(parts, checked, strict=True):
                project = part.project
                if expected := _expected(part.items):
                    _require(connection, project.id, expected, new)
                changed += len(store(connection, project.id, new, key_name))
                if project.compares:
                    with part.naming_faults():
                        outbox.add(
                            connection, project.id, pairs.claim(connection, project.id, claims)
                        )
                        _require_winners(connection, project.id, part.items)
        return changed

    def _checked(self, part: Part[PostedGold]) -> tuple[dict[str, Gold], list[pairs.Claim]]:
        project, items = part.project, part.items
        if any(project.question_kind.why_invalid(one.label) for one in items):
            project = self._projects.reread(project)  # a new class?
        kind = project.question_kind
        with part.naming_faults():
            faults = [
                Fault(("gold", index, "label"), cause)
                for index, one in enumerate(items)
                if (cause := kind.why_invalid(one.label))
            ]
            if faults:
                raise InvalidInput(faults)
            if kind.reads_texts:
                with self._database.read() as connection:
                    bounds.require_inside(connection, project, items, "gold")
            claims = pairs.checked_claims(project, items, "gold")
        picks = (Picked[(one.picked or "unstated").upper()].value for one in items)
        new = {
            one.task: Gold(kind.encode_label(one.label), picked, None, one.by, one.note)
            for one, picked in zip(items, picks, strict=True)
        }
        return new, claims

    def remove_gold(self, parts: Sequence[Part[GoldTask]], key_name: str | None = None) -> int:
        changed = 0
        with self._database.write() as connection:
            for part in parts:
                names = [one.task for one in part.items]
                if expected := _expected(part.items):
                    _require(connection, part.project.id, expected, dict.fromkeys(names, NO_GOLD))
                changed += len(withdraw(connection, part.project.id, names, key_name))
        return changed

    def changes(
        self, project: Project, *, task: str | None, before: int | None, limit: int
    ) -> list[GoldChangeView]:
        """Newest first."""
        with self._database.read() as connection:
            changes = history.newest(connection, project.id, task=task, before=before, limit=limit)
            project = projects.by_id(connection, project.id)
        return [_view(project, one) for one in changes]

    def undo(self, project: Project, number: int, key_name: str) -> GoldChangeView:
        """Bring back what a change replaced, as long as no later change has followed it."""
        with self._database.write() as connection:
            newest = partial(history.newest, connection, project.id, limit=1)
            found = newest(task=None, before=number + 1)
            if not found or found[0].id != number:
                raise NotFound(f"project {project.name!r} has no change of gold {number}")
            task = found[0].task
            held = _lock(connection, project.id, [task], create=True)
            if not (last := newest(task=task, before=None)):
                raise Conflict(f"task {task!r} has been deleted")
            if last[0].id != number:
                raise Conflict(f"the gold of {task!r} has changed since, in change {last[0].id}")
            project, restored = projects.by_id(connection, project.id), last[0].previous
            if restored.gold is not None:
                if cause := _why_unfit(connection, project, task, restored):
                    raise Conflict(f"that gold no longer fits task {task!r}: {cause}")
                if task in held.random:
                    restored = batches.as_drawn(restored, held.gold[task], is_in_turn=False)
            _write(connection, project.id, held, {task: restored}, "undone", key_name)
            return _view(project, newest(task=task, before=None)[0])


def withdraw(
    connection: Connection, project_id: int, names: Iterable[str], key_name: str | None = None
) -> list[str]:
    """Return the tasks that had gold."""
    held = _lock(connection, project_id, names := sorted(set(names)))
    changed = {task: NO_GOLD for task in names if held.gold.get(task, NO_GOLD).gold is not None}
    return _write(connection, project_id, held, changed, "withdrawn", key_name)


def store(
    connection: Connection, project_id: int, new: Mapping[str, Gold], key_name: str | None = None
) -> list[str]:
    """Return the tasks that changed. What an item leaves out stays as it was.

    A corrected label keeps how its task was picked, and loses the old label's author and note.
    """
    old, drawn, random = held = _lock(connection, project_id, new, create=True)
    kind = projects.by_id(connection, project_id).question_kind
    unstated = [task for task, one in new.items() if not one.picked and old[task].gold is None]
    shown = listed.among(connection, project_id, unstated) | drawn.intersection(unstated)
    # Any other batch meets the lists by chance, and would be biased if those tasks were set apart.
    if len(shown) < MOSTLY * len(unstated):
        shown = set()
    changed = {}
    for task, one in new.items():
        before = old[task]
        is_same = _present(before, kind) == _present(one, kind)
        kept = before if is_same else Gold(one.gold, before.picked)
        stated: dict[str, Any] = {
            "picked": one.picked or (Picked.CHOSEN.value if task in shown else None),
            "gold_by": one.gold_by,
            "gold_note": one.gold_note,
        }
        after = kept._replace(
            **{name: value for name, value in stated.items() if value is not None}
        )
        if task in random:
            after = batches.as_drawn(after, before, is_in_turn=one.picked == Picked.RANDOM)
        elif after.picked:
            after = after._replace(judged=None)
        if after != before:
            changed[task] = after
    if sought := [task for task in changed if task in drawn and new[task].picked == Picked.CHOSEN]:
        listed.add(connection, project_id, sought)
    return _write(connection, project_id, held, changed, "set", key_name)


class _Held(NamedTuple):
    gold: dict[str, Gold]
    drawn: set[str]
    """The tasks of the ledger's rounds that the change may bear on."""
    random: set[str]
    """Those of them that belong to the random sample."""


def _lock(
    connection: Connection, project_id: int, names: Iterable[str], *, create: bool = False
) -> _Held:
    """Every change of gold starts here. All its rows are locked at once, which cannot deadlock."""
    locks.share(connection, Lock.REMOVAL, project_id)
    locks.hold(connection, Lock.GOLD, project_id)
    draws = ledger.of_rounds_with(connection, project_id, names := set(names))
    names.update(one.task for one in draws if one.task and batches.awaits_its_turn(one))
    drawn, random = (
        {one.task for one in draws if one.task and one.is_random >= least} for least in (0, 1)
    )
    return _Held(gold.lock(connection, project_id, names, create=create), drawn, random)


def _write(
    connection: Connection,
    project_id: int,
    held: _Held,
    changed: Mapping[str, Gold],
    action: str,
    key_name: str | None,
) -> list[str]:
    if changed:
        gold.write(connection, project_id, changed)
        pairs = {task: (one, held.gold[task]) for task, one in changed.items()}
        history.append(connection, project_id, pairs, action, key_name)
        kept_store.remove(connection, project_id, changed)
        due = (
            batches.whose_turn_has_come(connection, project_id, list(changed))
            if held.random
            else {}
        )
        gold.write(connection, project_id, due)
        outbox.add(connection, project_id, {*changed, *due})
    return list(changed)


def _expected(items: Sequence[GoldTask]) -> Expected:
    return {one.task: one.expected for one in items if "expected" in one.model_fields_set}


def _present(one: Gold, kind: QuestionKind) -> StoredLabel | None:
    return None if one.gold is None else kind.present_label(one.gold)


def _require_winners(connection: Connection, project_id: int, items: Sequence[PostedGold]) -> None:
    known = pairs.of_tasks(connection, project_id, {one.task for one in items})
    faults = [
        Fault(("gold", index, "label"), cause)
        for index, one in enumerate(items)
        if one.task in known and (cause := why_no_outcome(str(one.label), *known[one.task]))
    ]
    if faults:
        raise InvalidInput(faults)


def _why_unfit(connection: Connection, project: Project, task: str, old: Gold) -> str | None:
    """Since the gold was set, its task may have got a pair or another text."""
    label = project.question_kind.decode_label(old.gold)
    if pair := pairs.of_tasks(connection, project.id, [task]).get(task):
        return why_no_outcome(str(label), *pair)
    text = tasks.texts(connection, project.id, [task]).get(task)
    return None if text is None else project.question_kind.why_outside(label, text)


def _require(
    connection: Connection, project_id: int, expected: Expected, new: Mapping[str, Gold]
) -> None:
    """A task that already has its new gold, author and note passes, so a write can be resent."""
    kind = projects.by_id(connection, project_id).question_kind
    locks.share(connection, Lock.REMOVAL, project_id)
    locks.hold(connection, Lock.GOLD, project_id)
    # Whoever says what they saw has had the task before them, and does not mean to bring it back.
    missing = expected.keys() - tasks.existing(connection, project_id, list(expected)).keys()
    if deleted := sorted(feed.deleted_among(connection, project_id, missing)):
        raise Conflict(f"task {deleted[0]!r} has been deleted; nothing was stored")
    old, decode = gold.of_tasks(connection, project_id, expected), kind.decode_label
    for task, label in expected.items():
        found = old.get(task, NO_GOLD)
        is_label = label is not None and not kind.why_invalid(label)
        wanted = decode(kind.encode_label(label)) if is_label else label
        now, stated = decode(found.gold), zip(new[task][3:], found[3:], strict=True)
        is_resent = now == decode(new[task].gold) and all(one in (None, was) for one, was in stated)
        if now != wanted and not is_resent:
            has, was = ("no gold" if one is None else f"the gold {one!r}" for one in (now, label))
            author = f", set by {found.gold_by!r}" if found.gold_by else ""
            raise Conflict(
                f"task {task!r} has {has}{author}, where {was} was expected; nothing was stored"
            )


def _view(project: Project, change: GoldChange) -> GoldChangeView:
    def shown(one: Gold) -> GoldValue | None:
        label = project.question_kind.decode_label(one.gold, as_given=True)
        return None if label is None else GoldValue(label=label, **gold_details(one))

    sides = {"new": shown(change.new), "previous": shown(change.previous)}
    return GoldChangeView(**change._asdict() | sides)
