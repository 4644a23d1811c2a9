"""Stores batches of answers, to any projects, in one transaction."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

from sqlalchemy import Connection

from labelfuse.engine.annotations import store as annotations
from labelfuse.engine.annotations.replacement import Action, Meaning, Step, apply_answers
from labelfuse.engine.annotations.store import Current, Entry, Slot
from labelfuse.engine.queues import outbox
from labelfuse.runtime import bulk
from labelfuse_models.core import clock
from labelfuse_models.kinds.stored import Answer

Batch = Sequence[tuple[Slot, Answer]]

_Rule = Callable[[Answer | None, Sequence[Answer]], tuple[Answer | None, list[Step]]]

_Turn = tuple[int, int, list[Answer]]
"""One batch's answers for one slot: the batch's number, when they arrived, and the answers."""


@dataclass(slots=True)
class _Plan:
    """What the batches do to one slot."""

    current: Current | None
    steps: list[tuple[int, int, Step]]
    """Each with its batch's number and its `recorded_at`."""

    @property
    def only_notes(self) -> bool:
        return {action for *_, (action, _) in self.steps} - {"unchanged"} == {"noted"}


class Post(NamedTuple):
    project_id: int
    batch: Batch
    meaning: Meaning | None = None
    """For a project where several stored labels mean one class, since a renaming or a merge."""


def commit(
    connection: Connection, posts: Sequence[Post], *, by_time: bool = True
) -> list[Counter[Action]]:
    """Apply the posts in order, and count what each one's answers did.

    Every insert comes before any lock, and both go in key order, so writers cannot deadlock.
    """
    batches = defaultdict[int, list[Batch]](list)
    for project_id, batch, _ in posts:
        batches[project_id].append(batch)
    rules = {n: partial(apply_answers, by_time=by_time, meaning=meaning) for n, _, meaning in posts}
    arrived = {n: _Arrivals(n, batches[n], rules[n]) for n in sorted(batches)}
    inserted = annotations.insert_new(connection, {n: one.as_new() for n, one in arrived.items()})
    with bulk.gathering(connection):
        outcomes = {n: iter(one.finish(connection, inserted[n])) for n, one in arrived.items()}
    return [next(outcomes[one.project_id]) for one in posts]


class _Arrivals:
    """One project's batches. All answers are first tried as new, since nearly all are."""

    def __init__(self, project_id: int, batches: Sequence[Batch], rule: _Rule) -> None:
        self._project_id, self._batches, self._rule = project_id, batches, rule
        # Each answer arrives a microsecond after the last, so the history keeps a batch's order.
        self._began = clock.now()
        answers = enumerate(chain.from_iterable(batches), self._began)
        self._last = {slot: (answer, at) for at, (slot, answer) in answers}
        # The first and only answer for its slot needs no plan.
        unusual = {slot for slot, (answer, _) in self._last.items() if answer.label is None}
        if len(self._last) < sum(map(len, batches)):
            times = Counter(slot for batch in batches for slot, _ in batch)
            unusual |= {slot for slot, count in times.items() if count > 1}
        self._plans = self._planned(dict.fromkeys(unusual))

    def as_new(self) -> bulk.Rows:
        plans = self._plans
        wanted = {slot: one for slot, one in self._last.items() if slot not in plans}
        wanted |= {slot: plan.current for slot, plan in plans.items() if plan.current}
        return annotations.as_rows(wanted, {s for s, one in plans.items() if not one.only_notes})

    def finish(self, connection: Connection, inserted: set[Slot]) -> list[Counter[Action]]:
        """Lock the slots that were not new, plan them again, and write their history."""
        project_id, taken = self._project_id, self._last.keys() - inserted
        outcomes = [Counter[Action]({"created": len(batch)}) for batch in self._batches]
        stored, unrecorded = annotations.lock_and_check(connection, project_id, taken)
        plans = self._plans | self._planned(stored)
        for plan in plans.values():
            for number, _, (action, _) in plan.steps:
                outcomes[number]["created"] -= 1
                outcomes[number][action] += 1
        # Until its slot has had an answer, a retraction is in no history and makes no task.
        early = {
            slot
            for slot, plan in plans.items()
            if plan.only_notes and (slot in inserted or slot in unrecorded)
        }
        recorded = {slot: plan for slot, plan in plans.items() if slot not in early}
        originals = {slot: stored[slot] for slot in unrecorded}
        entries = _entries(connection, project_id, recorded, originals)
        touched = {entry[0] for entry in entries}
        rewritten = (touched | early) & stored.keys()
        changed = {slot: now for slot in rewritten if (now := plans[slot].current)}
        annotations.replace(connection, project_id, annotations.as_rows(changed, touched))
        annotations.append_history(connection, project_id, entries)
        outbox.add(connection, project_id, {task for task, _ in chain(inserted - early, touched)})
        return [+outcome for outcome in outcomes]

    def _planned(self, stored: Mapping[Slot, Current | None]) -> dict[Slot, _Plan]:
        turns = _turns_by_slot(self._batches, self._began, stored) if stored else {}
        return {slot: _plan(stored[slot], one, self._rule) for slot, one in turns.items()}


def _entries(
    connection: Connection,
    project_id: int,
    plans: dict[Slot, _Plan],
    originals: dict[Slot, Current],
) -> list[Entry]:
    """The plans' history. An answer that stood for its own gets its entry when more follow."""
    late = [s for s, plan in plans.items() if any(a == "superseded" for *_, (a, _) in plan.steps)]
    on_record = annotations.past_answers(connection, project_id, late)
    entries: list[Entry] = []
    for slot, plan in plans.items():
        steps = [(at, *step) for _, at, step in plan.steps if step[0] != "unchanged"]
        if steps and slot in originals:
            answer, at = originals[slot]
            steps.insert(0, (at, "noted" if answer.label is None else "created", answer))
        for recorded_at, action, answer in steps:
            if action != "superseded" or (slot, answer) not in on_record:
                shown = "retracted" if action == "noted" else action
                entries.append((slot, recorded_at, shown, answer))
            if late:
                on_record.add((slot, answer))
    return entries


def _turns_by_slot(
    batches: Sequence[Batch], began: int, wanted: Container[Slot]
) -> dict[Slot, list[_Turn]]:
    turns: dict[Slot, list[_Turn]] = {}
    for number, batch in enumerate(batches):
        for moment, (slot, answer) in enumerate(batch, began):
            if slot not in wanted:
                continue
            its_turns = turns.setdefault(slot, [])
            if its_turns and its_turns[-1][0] == number:
                its_turns[-1][2].append(answer)
            else:
                its_turns.append((number, moment, [answer]))
        began += len(batch)
    return turns


def _plan(stored: Current | None, turns: Sequence[_Turn], rule: _Rule) -> _Plan:
    answer, recorded_at = stored or (None, 0)
    steps = []
    for number, arrived_at, incoming in turns:
        answer, taken = rule(answer, incoming)
        for step in taken:
            if step[0] != "unchanged":
                # A slot's history stays in order even where replicas' clocks disagree.
                recorded_at = max(arrived_at, recorded_at + 1)
            steps.append((number, recorded_at, step))
    return _Plan(None if answer is None else (answer, recorded_at), steps)
