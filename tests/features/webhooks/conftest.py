import pytest

from harness import servers
from harness.project import ProjectClient
from tests.support import receivers
from tests.support.in_process import in_process

HOSTS = "127.0.0.1"


@pytest.fixture(scope="session")
def calling_in_process(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LABELFUSE_WEBHOOK_HOSTS", HOSTS)
        with in_process(tmp_path_factory.mktemp("webhooks")) as deployment:
            patch.undo()
            yield deployment


@pytest.fixture(scope="module")
def calling_production(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("webhooks")
    with servers.production(folder, postgres, replicas=2, workers=0, webhook_hosts=HOSTS) as one:
        yield one
    assert "Traceback" not in one.log.read_text()
    assert "whsec_" not in one.log.read_text()


@pytest.fixture(params=["in_process", "production"])
def deployment(request):
    """Unlike the usual ones, these may call loopback."""
    return request.getfixturevalue(f"calling_{request.param}")


@pytest.fixture
def project(http):
    """Deleted afterwards, so that nothing calls a port which its receiver has given up."""
    project = ProjectClient.create(http)
    yield project
    http.delete(project.path, params={"confirm": project.name})


@pytest.fixture
def receiver():
    with receivers.receiver() as server:
        yield server
