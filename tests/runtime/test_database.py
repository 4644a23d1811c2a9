"""A database that answers and still cannot be used says why."""

import sqlite3
import threading
from contextlib import closing

import psycopg
import pytest
from starlette.testclient import TestClient

from harness.project import ProjectClient
from harness.servers import wait_until
from labelfuse.api.app import create_app
from labelfuse.errors import LabelfuseError
from labelfuse.runtime import database as database_module
from labelfuse.runtime import schema
from labelfuse.runtime.database import SQLITE_FILE, Database, DatabaseUnavailable
from labelfuse.settings import Settings
from tests.support.crowds import rows
from tests.support.storage import new_project


def test_a_read_only_postgres_gives_503_until_new_connections_can_write(postgres, tmp_path):
    url = postgres.new_database()
    server, _, name = url.rpartition("/")

    def set_read_only(value):
        # Only new connections get it, just as old ones stay on a primary that was demoted.
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = {value}")

    app = create_app(Settings(data_dir=tmp_path, database_url=url, admin_key="k"))
    schema.migrate(app.state.backend.database)
    headers = {"Authorization": "Bearer k"}
    with TestClient(app, headers=headers, raise_server_exceptions=False) as http:
        project = ProjectClient.create(http)
        project.post("annotations", annotations=rows("t:a=x"))
        set_read_only("on")
        app.state.backend.database.close()
        for reply in (
            http.get("/readyz"),
            project.send("annotations", annotations=rows("t:b=x")),
            project.send("gold", gold=[{"task": "t", "label": "x"}]),
            project.send("jobs", kind="auto"),
        ):
            assert (reply.status_code, reply.headers.get("retry-after")) == (503, "1")
            assert "read-only" in reply.json()["detail"]
        assert project.label("t")["annotations"] == 1
        metrics = http.get("/metrics").text
        assert "labelfuse_database_up 1" in metrics
        assert "labelfuse_database_writable 0" in metrics

        set_read_only("off")
        wait_until(lambda: http.get("/readyz").is_success, seconds=60)
        wait_until(lambda: project.send("annotations", annotations=rows("t:b=x")).is_success)


@pytest.fixture
def intruder(tmp_path, monkeypatch):
    """Another program with the SQLite file open."""
    monkeypatch.setattr(database_module, "SQLITE_WAIT_SECONDS", 0.01)
    with closing(sqlite3.connect(tmp_path / SQLITE_FILE, check_same_thread=False)) as connection:
        yield connection


def test_a_busy_sqlite_holds_up_only_writes_and_says_what_to_do(tmp_path, intruder):
    with closing(Database(Settings(data_dir=tmp_path))) as database:
        schema.migrate(database)
        intruder.execute("BEGIN IMMEDIATE")
        assert schema.migrate(database) is False, "so `serve` can start"
        with pytest.raises(DatabaseUnavailable, match=r"SQLite is busy.*Postgres"):
            new_project(database)


@pytest.mark.thorough
@pytest.mark.parametrize("is_new", [True, False])
def test_jobs_and_commands_wait_for_a_busy_sqlite(tmp_path, intruder, is_new):
    intruder.execute(f"PRAGMA journal_mode = {'DELETE' if is_new else 'WAL'}")
    intruder.execute("BEGIN IMMEDIATE")
    threading.Timer(0.3, intruder.rollback).start()
    with closing(Database(Settings(data_dir=tmp_path), patient=True)) as database:
        with database.write() as connection:
            connection.exec_driver_sql("CREATE TABLE written (x)")
        with database.read() as connection:
            assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_an_old_sqlite_is_refused_before_a_file_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(LabelfuseError, match=r"needs SQLite 3\.35 or later.*3\.34\.1"):
        Database(Settings(data_dir=tmp_path / "data"))
    assert not (tmp_path / "data").exists()
