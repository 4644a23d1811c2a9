"""What a `report` job does."""

from labelfuse.jobs.lease import LeaseLost
from labelfuse.services.live_models import LiveModels
from labelfuse.services.reporting import make_report
from labelfuse.storage import jobs, projects, reports
from labelfuse.storage.database import Database
from labelfuse.storage.jobs import Job


def report_on_project(database: Database, job: Job) -> None:
    made = make_report(database, LiveModels(database, "cpu"), job.project_id)
    with database.write() as connection:
        projects.by_id(connection, job.project_id, lock=True)
        if not jobs.succeed(connection, job, {}):  # an erasure cancels it
            raise LeaseLost
        reports.replace(connection, job.project_id, made.report, made.stamp, made.seconds)
