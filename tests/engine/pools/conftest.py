"""The API in the test's own process, on each database. Jobs run only when a test says so."""

import secrets
from dataclasses import dataclass

import pytest
from sqlalchemy import select
from starlette.testclient import TestClient

from harness.project import ProjectClient
from labelfuse.api.app import create_app
from labelfuse.engine.jobs import store as jobs
from labelfuse.runtime import schema, tables
from labelfuse.settings import Settings
from labelfuse.worker.run import _claim_and_run
from labelfuse_models import model_file
from tests.support.crowds import as_rows
from tests.support.in_process import InProcess


@dataclass
class Workforce:
    """One pool of a running service."""

    service: InProcess
    name: str

    def __post_init__(self):
        self.http, self.database = self.service.client(), self.service.backend.database
        self.path = f"/v1/pools/{self.name}"

    def project(self, history=None, classes="xy", **settings):
        project = ProjectClient.create(self.http, classes, **{"pool": self.name} | settings)
        if history is not None:
            annotations, gold = as_rows(history)
            project.post_all("annotations", annotations)
            project.post_all("gold", [one | {"picked": "random"} for one in gold])
        return project

    def run_jobs(self):
        """Give their kinds."""
        kinds = []
        while True:
            with self.database.read() as connection:
                waiting = jobs.unfinished(connection)
            if not waiting:
                return kinds
            job = waiting[0]
            _claim_and_run(self.service.backend.settings, self.database, job.id, job.attempt + 1)
            with self.database.read() as connection:
                assert jobs.find(connection, job.project_id, job.id).error is None
            kinds.append(job.kind)

    def train(self, project, kind="auto", **options):
        project.post("jobs", kind=kind, options=options)
        self.run_jobs()

    def view(self):
        return self.http.get(self.path).raise_for_status().json()

    def post(self, action, **body):
        return (
            self.http.post(f"{self.path}/annotators/{action}", json=body).raise_for_status().json()
        )

    def tables_holding(self, text):
        def spelled(cell):
            return str(model_file.parse(cell).annotators if isinstance(cell, bytes) else cell)

        with self.database.read() as connection:
            return {
                table.name
                for table in tables.metadata.sorted_tables
                for row in connection.execute(select(table))
                if any(text in spelled(cell) for cell in row)
            }


@pytest.fixture(
    scope="session", params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)]
)
def service(request, tmp_path_factory):
    is_embedded, key = request.param == "sqlite", secrets.token_urlsafe()
    url = None if is_embedded else request.getfixturevalue("postgres").new_database()
    folder = tmp_path_factory.mktemp("pools")
    app = create_app(Settings(data_dir=folder, database_url=url, admin_key=key, log_requests=False))
    app.state.backend.jobs.runner.submit = lambda *_job: None
    schema.migrate(app.state.backend.database)
    with TestClient(app) as running:
        yield InProcess(running, key)


@pytest.fixture
def pool(service):
    pool = Workforce(service, f"pool{secrets.token_hex(4)}")
    yield pool
    with pool.database.write() as connection:
        for job in jobs.unfinished(connection):
            jobs.cancel(connection, job.project_id, job.id)
