"""Acts on the expert's answers: it moves the bar, and says whether a new model is welcome."""

from sqlalchemy import Connection

from labelfuse.engine.campaign import population
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models.campaign import bound, outlook
from labelfuse_models.campaign.bar import next_bar
from labelfuse_models.campaign.error_curve import ErrorCurve


def assess(database: Database, project: Project) -> bool:
    """Move the bar if the checks call for it, and return whether the target accuracy is proved."""
    with database.snapshot() as snapshot:
        campaign = population.read(snapshot, project).campaign
    if (bar := next_bar(campaign, ErrorCurve.of(campaign.draws))) != campaign.rule.bar:
        with database.write() as connection:
            if projects.by_id(connection, project.id, lock=True).revision == project.revision:
                moved = None if bar == project.target_confidence else bar
                projects.change(connection, project.id, moved_bar=moved)
    return bound.is_proved(campaign)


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
