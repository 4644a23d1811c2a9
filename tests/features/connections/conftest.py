import os
from pathlib import Path

import pytest

from harness import servers
from harness.label_studio import label_studio
from tests.support.studio_project import StudioProject
from tests.support.studio_stand_in import stand_in

REAL = os.environ.get("LABEL_STUDIO_ENVIRONMENT")
"""Where Label Studio is installed. `scripts/test --label-studio` sets it."""


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    settings = {"webhook_hosts": "127.0.0.1", "auto_retrain": "false", "sync_seconds": "3600"}
    with servers.embedded(tmp_path_factory.mktemp("connected"), **settings) as deployment:
        yield deployment
    log = deployment.log.read_text()
    assert "Traceback" not in log
    assert "legacy-of-" not in log


@pytest.fixture
def http(service):
    return service.client()


@pytest.fixture(scope="package")
def real(tmp_path_factory):
    folder = os.environ.get("LABEL_STUDIO_DATA") or tmp_path_factory.mktemp("label-studio")
    with label_studio(Path(REAL), Path(folder)) as studio:
        yield studio


@pytest.fixture
def fake():
    with stand_in() as studio:
        yield studio


@pytest.fixture
def studio(request):
    return request.getfixturevalue("real" if REAL else "fake")


@pytest.fixture
def pets(studio):
    return StudioProject(studio)
