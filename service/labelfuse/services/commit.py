"""Stores several batches of answers in one transaction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from labelfuse import clock
from labelfuse.services.replacement import Action, Step, settle
from labelfuse.storage import annotations, outbox
from labelfuse.storage.annotations import Answer, Current, Entry, Slot

Batch = Sequence[tuple[Slot, Answer]]

_Turn = tuple[int, int, list[Answer]]
"""One batch's answers for one slot: the batch's number, when they arrived, and the answers."""


@dataclass(slots=True)
class _Plan:
    """What the batches do to one slot."""

    current: Current | None
    steps: list[tuple[int, int, Step]]
    """Each with its batch's number and its `recorded_at`."""


def commit(
    connection: Connection, project_id: int, batches: Sequence[Batch]
) -> list[Counter[Action]]:
    """Apply the batches in order, and count what each one's answers did."""
    turns = _turns_by_slot(batches)

    # Most slots are new, so all are first tried as new. The rest are locked and planned again.
    plans = {slot: _plan(None, its_turns) for slot, its_turns in turns.items()}
    wanted = {slot: plan.current for slot, plan in plans.items() if plan.current}
    inserted = annotations.insert_new(connection, project_id, wanted)
    changed: dict[Slot, Current] = {}
    for slot, stored in annotations.lock(connection, project_id, turns.keys() - inserted).items():
        plan = plans[slot] = _plan(stored, turns[slot])
        if plan.current and plan.current != stored:
            changed[slot] = plan.current

    late = [s for s, plan in plans.items() if any(a == "superseded" for *_, (a, _) in plan.steps)]
    on_record = annotations.past_answers(connection, project_id, late)
    outcomes: list[Counter[Action]] = [Counter() for _ in batches]
    entries: list[Entry] = []
    for slot, plan in plans.items():
        for number, recorded_at, (action, answer) in plan.steps:
            outcomes[number][action] += 1
            if action == "unchanged" or (action == "superseded" and (slot, answer) in on_record):
                continue
            entries.append((slot, recorded_at, action, answer))
            if late:
                on_record.add((slot, answer))

    touched = {entry[0] for entry in entries}
    changed = {slot: current for slot, current in changed.items() if slot in touched}
    annotations.replace(connection, project_id, changed)
    annotations.append_history(connection, project_id, entries)
    outbox.add(connection, project_id, {task for task, _ in touched})
    return outcomes


def _turns_by_slot(batches: Sequence[Batch]) -> dict[Slot, list[_Turn]]:
    turns: dict[Slot, list[_Turn]] = {}
    moment = clock.now()
    for number, batch in enumerate(batches):
        for slot, answer in batch:
            moment += 1  # a microsecond apart, so the history keeps a batch's order
            its_turns = turns.setdefault(slot, [])
            if its_turns and its_turns[-1][0] == number:
                its_turns[-1][2].append(answer)
            else:
                its_turns.append((number, moment, [answer]))
    return turns


def _plan(stored: Current | None, turns: Sequence[_Turn]) -> _Plan:
    answer, recorded_at = stored or (None, 0)
    steps = []
    for number, arrived_at, incoming in turns:
        answer, taken = settle(answer, incoming)
        for step in taken:
            if step[0] != "unchanged":
                # A slot's history stays in order even where replicas' clocks disagree.
                recorded_at = max(arrived_at, recorded_at + 1)
            steps.append((number, recorded_at, step))
    return _Plan(None if answer is None else (answer, recorded_at), steps)
