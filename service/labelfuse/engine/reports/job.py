"""What a `report` job does."""

from labelfuse.engine.jobs import lease
from labelfuse.engine.jobs.store import Job
from labelfuse.engine.model_versions.live_models import LiveModels
from labelfuse.engine.reports import store as reports
from labelfuse.engine.reports.service import make_report
from labelfuse.projects import store as projects
from labelfuse.runtime.database import Database


def report_on_project(database: Database, job: Job) -> None:
    made = make_report(database, LiveModels(database, "cpu"), job.project_id)
    with database.write() as connection:
        projects.by_id(connection, job.project_id, lock=True)
        lease.succeed(connection, job, {})  # an erasure cancels it
        reports.replace(connection, job.project_id, made.report, made.stamp, made.seconds)
