"""Stores small posts to many projects in one transaction."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from labelfuse import clock
from labelfuse.annotations import store as annotations
from labelfuse.annotations.commit import Batch, commit
from labelfuse.annotations.replacement import Action
from labelfuse.annotations.store import Current, Slot
from labelfuse.projects import store as projects
from labelfuse.queues import outbox
from labelfuse.runtime import bulk


class SmallPost(NamedTuple):
    project_id: int
    batch: Batch


def commit_together(
    connection: Connection, posts: Sequence[SmallPost]
) -> list[Counter[Action] | None]:
    """Give None for a post that is left to its project's own commit.

    As in `commit`, every insert comes before any lock, and both go in key order.
    """
    existing = projects.open_for_writing(connection, {one.project_id for one in posts})
    wanted, taken = defaultdict[int, dict[Slot, Current]](dict), defaultdict[int, list[int]](list)
    moment = clock.now()
    for number, (project_id, batch) in enumerate(posts):
        slots = {slot: (answer, at) for at, (slot, answer) in enumerate(batch, moment)}
        is_plain = len(slots) == len(batch) and all(one.label is not None for _, one in batch)
        if is_plain and project_id in existing and wanted[project_id].keys().isdisjoint(slots):
            wanted[project_id] |= slots
            taken[project_id].append(number)
            moment += len(batch)
    inserted = annotations.insert_new_in_each(connection, wanted)

    outcomes: list[Counter[Action] | None] = [None] * len(posts)
    with bulk.gathering(connection):
        for project_id, numbers in sorted(taken.items()):
            new = inserted[project_id]
            outbox.add(connection, project_id, {task for task, _ in new})
            rest = [[one for one in posts[n].batch if one[0] not in new] for n in numbers]
            edits = commit(connection, project_id, rest) if any(rest) else [Counter()] * len(rest)
            for number, left, edited in zip(numbers, rest, edits, strict=True):
                created = len(posts[number].batch) - len(left)
                outcomes[number] = edited + Counter[Action]({"created": created})
    return outcomes
