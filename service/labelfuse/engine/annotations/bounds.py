"""Keeps labels that point into a text inside it, whichever of the two is posted first."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import Connection

from labelfuse.errors import ENOUGH_FAULTS, Fault, InvalidInput
from labelfuse.projects.store import Project, by_name
from labelfuse.runtime import bulk
from labelfuse.runtime.tables import annotations, tasks

_TASKS_AT_ONCE = 200

_tasks = bulk.select(tasks, ["task", "text", "gold"], by=["task"])
_answers = bulk.select(annotations, ["task", "annotator", "label"], by=["task"])


def require_inside(
    connection: Connection, project: Project, items: Sequence[Any], batch: str
) -> None:
    """Check valid labels against the stored texts. A task with no text yet takes any."""

    def faults(start: int) -> Iterable[Fault]:
        part = items[start : start + _TASKS_AT_ONCE]
        rows = _tasks(connection, holder.id, bulk.singly({one.task for one in part}))
        texts = {row.task: row.text for row in rows if row.text is not None}
        for index, one in enumerate(part, start):
            for field in ("label", "suggested") if one.task in texts else ():
                label = getattr(one, field, None)
                if label and (cause := kind.why_outside(label, texts[one.task])):
                    yield Fault((batch, index, field), cause)

    if (kind := project.question_kind).reads_texts:
        # An optional question has no copy of a task's text until it has an answer to it.
        holder = by_name(connection, project.whole_name) if project.optional else project
        _refuse(one for start in range(0, len(items), _TASKS_AT_ONCE) for one in faults(start))


def require_room(connection: Connection, project: Project, items: Sequence[Any]) -> None:
    """Check the posted texts of some tasks against the answers and gold that those have."""

    def faults(texts: Mapping[str, int]) -> Iterable[Fault]:
        keys = bulk.singly(texts)
        answers, own = (read(connection, project.id, keys).all() for read in (_answers, _tasks))
        stored = [(it.task, f"the answer of {it.annotator!r}", it.label) for it in answers]
        for task, whose, label in stored + [(it.task, "the gold", it.gold) for it in own]:
            text = items[texts[task]].text
            if label and (cause := kind.why_outside(kind.decode_label(label), text)):
                yield Fault(("tasks", texts[task], "text"), f"is too short: in {whose}, {cause}")

    if (kind := project.question_kind).reads_texts:
        last = list({it.task: at for at, it in enumerate(items) if it.text is not None}.items())
        parts = (last[at : at + _TASKS_AT_ONCE] for at in range(0, len(last), _TASKS_AT_ONCE))
        _refuse(one for part in parts for one in faults(dict(part)))


def _refuse(faults: Iterable[Fault]) -> None:
    if found := list(islice(faults, ENOUGH_FAULTS + 1)):
        raise InvalidInput(found)
