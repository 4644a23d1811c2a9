import pytest

from harness.project import ProjectClient
from harness.structured import SETTINGS


@pytest.fixture(params=SETTINGS)
def kind(request):
    return request.param


@pytest.fixture
def create(in_process):
    def of_kind(kind, **settings):
        return ProjectClient.create(in_process.client(), **SETTINGS[kind] | settings)

    return of_kind
