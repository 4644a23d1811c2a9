import pytest

from labelfuse_models.kinds.classes.auto import learning


@pytest.fixture
def without_superla(request, monkeypatch):
    """Training five networks in every test would only slow them."""
    if "superla" not in request.node.name:
        monkeypatch.setattr(learning, "_train_network", lambda *_: None)
