"""For tests that open the database themselves."""

import secrets
from contextlib import closing, contextmanager

from sqlalchemy import select

from labelfuse.engine.annotators.statistics_updater import StatisticsUpdater
from labelfuse.engine.queues import outbox
from labelfuse.projects.service import ProjectService
from labelfuse.runtime import tables
from labelfuse.runtime.database import Database
from labelfuse.settings import Settings
from labelfuse_models import model_file


def new_project(database, classes="xy", *, auto_retrain=False):
    settings = {"classes": list(classes), "target_confidence": 0.9, "auto_retrain": auto_retrain}
    return ProjectService(database).create(secrets.token_hex(8), {None: settings}).whole


@contextmanager
def connected(deployment):
    with (
        closing(Database(Settings(**deployment.settings))) as database,
        database.read() as connection,
    ):
        yield connection


def tables_holding(deployment, project_id, text=""):
    def spelled(cell):
        return str(model_file.parse(cell).annotators if isinstance(cell, bytes) else cell)

    with connected(deployment) as connection:
        return {
            table.name
            for table in tables.OF_PROJECTS
            for row in connection.execute(select(table).where(table.c.project_id == project_id))
            if any(text in spelled(cell) for cell in row)
        }


def update_statistics(database):
    """Give each waiting project one round."""
    updater = StatisticsUpdater(database, patient=False)
    updater.small_backlogs()
    updater.large_backlogs()


def count_everything(database):
    with database.read() as connection:
        while outbox.waiting(connection):
            update_statistics(database)
