"""Keeps a random batch a fair sample, by whichever way its tasks get their gold.

A drawn task's gold is always random. If it comes out of turn, as when a dispute is settled, it
counts as chosen until the expert has worked through the batch as far as that task.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
from sqlalchemy import Connection

from labelfuse.engine.tasks import gold_picks
from labelfuse.engine.tasks import gold_store as gold
from labelfuse.engine.tasks.gold_picks import Pick
from labelfuse.engine.tasks.gold_store import Gold
from labelfuse_models.core.data import Picked
from labelfuse_models.spot_checks.turns import reached


def around(connection: Connection, project_id: int, names: Iterable[str]) -> dict[str, Pick]:
    """All the tasks of the batches that any of these belong to."""
    picks = gold_picks.picks(connection, project_id, names).values()
    return gold_picks.of_batches(connection, project_id, {p.drawn_at for p in picks if p.is_random})


def as_drawn(new: Gold, old: Gold, *, is_in_turn: bool) -> Gold:
    if old.gold is not None and old.picked == Picked.RANDOM:
        return new._replace(picked=old.picked, judged=old.judged)
    return new._replace(
        picked=Picked.RANDOM.value, judged=None if is_in_turn else Picked.CHOSEN.value
    )


def whose_turn_has_come(
    connection: Connection, project_id: int, drawn: Mapping[str, Pick]
) -> dict[str, Gold]:
    """The gold of those drawn tasks that count from now on, as it is to be stored."""
    known, batches = gold.of_tasks(connection, project_id, drawn), defaultdict[int, list[str]](list)
    for task in gold_picks.in_order_to_label(drawn):
        batches[drawn[task].drawn_at].append(task)
    waiting = {task for task, one in known.items() if one.picked and one.judged}
    due: dict[str, Gold] = {}
    for names in batches.values():
        is_sought = [task in waiting and bool(drawn[task].is_listed) for task in names]
        end = reached(np.array([task in known for task in names]), np.array(is_sought))
        due |= {
            task: known[task]._replace(judged=None) for task in waiting.intersection(names[:end])
        }
    return due
