"""Draws one round of tasks into the ledger."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from labelfuse.engine.campaign import ledger, population
from labelfuse.engine.campaign.ledger import NewDraw
from labelfuse.engine.tasks import store as tasks
from labelfuse.projects import store as projects
from labelfuse.runtime import locks
from labelfuse.runtime.database import Database
from labelfuse_models.campaign import drawing
from labelfuse_models.campaign.drawing import Bet
from labelfuse_models.campaign.lottery import Lottery
from labelfuse_models.campaign.state import Campaign

Choice = Callable[[Campaign], tuple[Lottery, int] | None]
"""Gives the lottery and how many tasks to draw from it, or None for none."""


def draw_round(database: Database, project_id: int, choose: Choice) -> list[str]:
    """The statuses are read with no lock, and the draw is made again if another came meanwhile."""
    random = np.random.default_rng()
    while True:
        with database.write() as connection:
            projects.require(connection, project_id)
            round_ = ledger.begin_round(connection, project_id)
        with database.snapshot() as snapshot:
            found = population.read(snapshot, projects.by_id(snapshot, project_id))
            campaign = replace(found.campaign, round=round_)
            if (
                not (chosen := choose(campaign))
                or not (drawn := drawing.draw(campaign, *chosen, random)).groups
            ):
                return []
            keys = [found.group_keys[one] for one in drawn.groups]
            names = list(population.take_from(snapshot, project_id, keys))
            stored = population.standing(snapshot, project_id, names)
        new = [
            NewDraw(task, bet, *(stored[task][:2] if stored[task].label_since is not None else ()))
            for task, bet in zip(names, drawn.bets, strict=True)
        ]
        answered = {one.task for one in found.draws if one.task and one.gold is not None}
        for task in sorted(answered - {one.task for one in found.draws if one.is_random}):
            if random.random() < drawn.joining:
                new.append(NewDraw(task, Bet(drawn.joining, is_random=True)))
        with database.write() as connection:
            locks.share(connection, locks.Lock.REMOVAL, project_id)
            locks.hold(connection, locks.Lock.GOLD, project_id)
            last = found.draws[-1].number if found.draws else 0
            remaining = tasks.existing(connection, project_id, [one.task for one in new])
            if ledger.last_number(connection, project_id) == last and len(remaining) == len(new):
                ledger.append(connection, project_id, round_, new)
                return [task for task in names if remaining[task] is None]
