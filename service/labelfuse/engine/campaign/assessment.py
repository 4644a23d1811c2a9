"""Acts on the expert's answers: it moves the bar, and says whether a new model is welcome."""

import math
import zlib
from typing import NamedTuple

from sqlalchemy import Connection

from labelfuse.engine.campaign import population
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models.campaign import bound, outlook
from labelfuse_models.campaign.bar import next_bar
from labelfuse_models.campaign.error_curve import ErrorCurve


class Assessment(NamedTuple):
    is_proved: int
    evidence: int


def stage_of_work(annotations: int) -> int:
    """It changes whenever the annotations have grown by a tenth."""
    return int(math.log(annotations + 1, 1.1))


def assess(
    database: Database, project: Project, annotations: int, last_evidence: int, *, is_short: bool
) -> Assessment | None:
    """Move the bar if the checks call for it. A new model alone is no reason to raise it.

    `is_short` says that users' own random gold has shown done tasks to miss the target. Its chances
    are not in the ledger, so it cannot place the bar, but it does keep the bar from being lowered.
    It gives None if the project has changed meanwhile, and must then be asked again.
    """
    with database.snapshot() as snapshot:
        campaign = population.read(snapshot, project).campaign
    verdicts = campaign.draws.verdict[campaign.draws.is_checked].tolist()
    evidence = zlib.crc32(
        repr((verdicts, stage_of_work(annotations), project.target_confidence, is_short)).encode()
    )
    bar = next_bar(campaign, ErrorCurve.of(campaign.draws))
    bar = max(bar, project.target_confidence) if is_short else bar
    if bar < campaign.rule.bar or (bar > campaign.rule.bar and evidence != last_evidence):
        with database.write() as connection:
            if projects.by_id(connection, project.id, lock=True).revision != project.revision:
                return None
            moved = None if bar == project.target_confidence else bar
            projects.change(connection, project.id, moved_bar=moved)
    return Assessment(int(bound.is_proved(campaign)), evidence)


def why_labels_should_stay(
    connection: Connection, project: Project, *, has_new_work: bool
) -> str | None:
    """Object to an automatic model, whose new labels would set the proof back."""
    if project.target_accuracy is None:
        return None
    campaign = population.read(connection, project).campaign
    if bound.is_proved(campaign) or (not has_new_work and outlook.is_well_under_way(campaign)):
        return "the expert has checked the present labels, and new ones would need checking again"
    return None
