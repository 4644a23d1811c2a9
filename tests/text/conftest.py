import pytest

from tests.support.texts import build_encoder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return build_encoder(tmp_path_factory.mktemp("encoder"))
