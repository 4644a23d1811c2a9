"""Settles the pair of each task that Label Studio's comparisons are about."""

from collections.abc import Sequence

from labelfuse.engine.annotations import pairs
from labelfuse.errors import Fault, InvalidInput
from labelfuse.features.label_studio import store
from labelfuse.runtime import locks
from labelfuse.runtime.database import Database


def claim(database: Database, project_id: int, claims: Sequence[pairs.Claim]) -> None:
    """A late delivery must not bring back a task that was deleted there."""
    if claims:
        with database.write() as connection:
            locks.share(connection, locks.Lock.REMOVAL, project_id)
            locks.hold(connection, locks.Lock.LABEL_STUDIO, project_id)
            gone = store.deleted_tasks(connection, project_id, {one.task for one in claims})
            pairs.claim(connection, project_id, [one for one in claims if one.task not in gone])


def claim_others(database: Database, project_id: int, claims: Sequence[pairs.Claim]) -> list[Fault]:
    """Settle those that can be, and say what is wrong with the rest."""
    try:
        claim(database, project_id, claims)
    except InvalidInput as error:
        refused = {fault.path[1] for fault in error.faults}
        rest = [one for one in claims if one.position not in refused]
        return [*error.faults, *claim_others(database, project_id, rest)]
    return []
