"""Keeps the randomly drawn gold a fair sample, by whichever way its tasks get their answers.

If a drawn task's gold comes out of turn, as when a dispute is settled, it counts as chosen until
the expert has worked through its round as far as that task.
"""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

import numpy as np
from sqlalchemy import Connection

from labelfuse.engine.campaign import ledger
from labelfuse.engine.campaign.ledger import Draw
from labelfuse.engine.tasks import gold_store as gold
from labelfuse.engine.tasks.gold_store import Gold
from labelfuse_models.core.data import Picked
from labelfuse_models.spot_checks.turns import reached


def awaits_its_turn(one: Draw) -> bool:
    return bool(
        one.is_random and one.gold is not None and (one.judged or one.picked) != Picked.RANDOM
    )


def as_drawn(new: Gold, old: Gold, *, is_in_turn: bool) -> Gold:
    if old.gold is not None and Picked.RANDOM in (old.picked, old.judged):
        return new._replace(picked=old.picked, judged=old.judged)
    return new._replace(
        picked=Picked.RANDOM.value, judged=None if is_in_turn else Picked.CHOSEN.value
    )


def whose_turn_has_come(
    connection: Connection, project_id: int, changed: Sequence[str]
) -> dict[str, Gold]:
    """Give the gold that counts as random from now on, as it is to be stored."""
    due: list[str] = []
    for _, members in groupby(
        ledger.of_rounds_with(connection, project_id, changed), attrgetter("round")
    ):
        draws = [one for one in members if one.task is not None]
        is_answered = np.array([not one.is_awaited for one in draws], np.bool_)
        is_sought = np.array([one.is_listed and awaits_its_turn(one) for one in draws], np.bool_)
        due += [
            one.task
            for one in draws[: reached(is_answered, is_sought)]
            if one.task and awaits_its_turn(one)
        ]
    return {
        task: one._replace(judged=None if one.picked == Picked.RANDOM else Picked.RANDOM.value)
        for task, one in gold.of_tasks(connection, project_id, set(due)).items()
    }
