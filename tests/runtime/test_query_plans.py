"""A project that Postgres has no statistics of must cost no more than one that it has."""

from contextlib import closing

import pytest

from labelfuse.engine.progress import store as statuses
from labelfuse.runtime import schema
from labelfuse.runtime.database import Database
from labelfuse.settings import Settings

TASKS, KNOWN, NEW = 5_000, 1, 2

FILL = """
    INSERT INTO task_statuses (project_id, task, label, confidence, status, annotations, has_gold)
    SELECT %s, 't' || n, '0', 0.9, n %% 3, 3, 0 FROM generate_series(1, %s) AS n
"""
PAGES_READ = """
    SELECT sum(pg_stat_get_xact_blocks_fetched(indexrelid)) FROM pg_index
    WHERE indrelid = 'task_statuses'::regclass
"""


@pytest.fixture
def database(postgres):
    with closing(Database(Settings(database_url=postgres.new_database()))) as database:
        schema.migrate(database)
        with database.read() as connection:
            connection.exec_driver_sql("ALTER TABLE task_statuses SET (autovacuum_enabled = off)")
            connection.exec_driver_sql(FILL, (KNOWN, TASKS))
            connection.exec_driver_sql("ANALYZE")
            connection.exec_driver_sql(FILL, (NEW, TASKS))
        yield database


def pages_to_find_tasks(database, project_id):
    names = [f"t{n}" for n in range(1, TASKS, 50)]
    with database.snapshot() as connection:
        before = connection.exec_driver_sql(PAGES_READ).scalar()
        assert list(statuses.of_tasks(connection, {project_id: names})[project_id]) == names
        return connection.exec_driver_sql(PAGES_READ).scalar() - before


def test_tasks_of_a_project_that_is_newer_than_the_statistics_are_found_by_their_key(database):
    assert 0 < pages_to_find_tasks(database, NEW) < 2 * pages_to_find_tasks(database, KNOWN)
