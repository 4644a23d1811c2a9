import pytest

from harness.kinds import SETTINGS
from harness.project import ProjectClient


@pytest.fixture
def create(deployment):
    def of_kind(kind, **settings):
        return ProjectClient.create(deployment.client(), **SETTINGS[kind] | settings)

    return of_kind


@pytest.fixture(params=SETTINGS)
def kind(request):
    return request.param
