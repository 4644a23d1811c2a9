import os
import sys
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest
import typer.main
from hypothesis import settings

from harness import servers
from harness.project import ProjectClient
from labelfuse.cli.main import main
from labelfuse.runtime import schema
from labelfuse.runtime.database import Database
from labelfuse.settings import Settings
from tests.support.in_process import in_process
from tests.support.texts import build_encoder
from tests.support.tiers import is_slow

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Tests run side by side, and torch's threads spin while they wait for a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# A job at low priority can starve while the tests and other programs keep the cores busy.
servers.Deployment.usual_settings = {"job_niceness": "0"}

# Typer builds every command anew for each call, which takes longer than most commands do.
_built_once = cache(typer.main.get_command)


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="the folder of public data, with crowd/ and vaxx/")


@pytest.fixture(scope="session")
def public_data(request):
    folder = request.config.getoption("--data")
    if folder is None:
        pytest.skip("needs --data")
    return request.config.invocation_params.dir / folder  # a test may change directory


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return build_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def postgres():
    with servers.postgres() as server:
        yield server


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    """Each project that a test imports would otherwise start a job, long after the test."""
    with servers.embedded(tmp_path_factory.mktemp("embedded"), auto_retrain="false") as deployment:
        yield deployment
    assert "Traceback" not in deployment.log.read_text()


@pytest.fixture(scope="session")
def production(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("production")
    with servers.production(folder, postgres, replicas=2, workers=1) as deployment:
        yield deployment
    assert "Traceback" not in deployment.log.read_text()


@pytest.fixture(scope="session", name="in_process")
def in_process_api(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("in-process")) as deployment:
        yield deployment


@pytest.fixture(params=["embedded", "production"])
def deployment(request):
    """Each is started once. A session fixture with parameters would restart for every file.

    Embedded, a test of the quick tier gets the API in its own process.
    """
    if request.param == "embedded" and not is_slow(request.node):
        return request.getfixturevalue("in_process")
    return request.getfixturevalue(request.param)


@pytest.fixture
def http(deployment):
    return deployment.client()


@pytest.fixture
def project(http):
    return ProjectClient.create(http)


@pytest.fixture
def other_replica(deployment, project):
    """The same project through another API process, where the deployment has one."""
    return ProjectClient(deployment.client(replica=-1), project.name)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run `labelfuse` in this process. Give its output and notes, or its error message."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(typer.main, "get_command", _built_once)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["labelfuse", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        output = capsys.readouterr()
        return exit_.value.code or output

    return run


@pytest.fixture
def remote_command(command, deployment, monkeypatch):
    monkeypatch.setenv("LABELFUSE_URL", deployment.urls[0])
    monkeypatch.setenv("LABELFUSE_API_KEY", deployment.admin_key)
    return command


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def database(request, tmp_path_factory):
    """A migrated database with no service running on it."""
    url = (
        request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None
    )
    chosen = Settings(data_dir=tmp_path_factory.mktemp("data"), database_url=url)
    with closing(Database(chosen)) as database:
        schema.migrate(database)
        yield database
