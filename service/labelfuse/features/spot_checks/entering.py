"""Turns a spot check's sample into draws for the ledger, where it serves the whole campaign."""

from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import Connection

from labelfuse.engine.campaign import ledger, population
from labelfuse.engine.campaign.ledger import NewDraw
from labelfuse.features.spot_checks import store
from labelfuse.features.spot_checks.store import SpotCheck
from labelfuse_models.campaign.drawing import bets_of_sample
from labelfuse_models.kinds.stored import StoredLabel
from labelfuse_models.spot_checks import Sample


def new_draws(
    connection: Connection,
    project_id: int,
    round_: int,
    check: SpotCheck,
    sample: Sample,
    names: Sequence[str],
    gold: Mapping[str, StoredLabel | None],
    *,
    is_seeded: bool,
) -> list[NewDraw]:
    """`gold` has those of the sample's `names` that still exist.

    Only a fresh sample of all labels bears on the bound. A seed could repeat a lucky one.
    """
    is_of_all = (
        not is_seeded
        and check.status is None
        and len(gold) == len(names)
        and not (check.release_id and store.lacks_a_task(connection, project_id, check.release_id))
    )
    pool, sizes = sample.strata.pool[sample.stratum], sample.strata.by_pool(sample.strata.size)
    bets = bets_of_sample(pool, sizes, np.random.default_rng(), is_of_all=is_of_all)
    drawn_before = {one.task for one in ledger.of_rounds_with(connection, project_id, names)}
    stored, new = population.standing(connection, project_id, names), list[NewDraw]()
    for task, bet, stratum in zip(names, bets, sample.stratum.tolist(), strict=True):
        if task not in gold:
            continue
        now, place = stored.get(task), (check.id, len(new), stratum)
        if (
            now
            and gold[task] is None
            and task not in drawn_before
            and (now.label_since or round_ + 1) <= round_
        ):
            new.append(NewDraw(task, bet, now.label, now.confidence, *place))
        else:
            new.append(NewDraw(task, bet._replace(stake=0, exposure=0), None, None, *place))
    return new
