import os
import subprocess
import sys

import pytest


@pytest.mark.slow
def test_the_api_starts_without_the_parts_of_scipy_that_only_training_needs():
    """They would nearly double the time that every process takes to start."""
    script = "import sys, labelfuse.api.app, labelfuse.worker.run; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "labelfuse_models.kinds.tags.kind" in loaded
    assert not {"scipy.stats", "scipy.optimize", "scipy.linalg"} & set(loaded)


@pytest.mark.slow
def test_onnx_runtime_keeps_no_telemetry(tmp_path):
    """With telemetry, it stores a device id and its unsent events in the cache folder."""
    environment = {name: one for name, one in os.environ.items() if "TELEMETRY" not in name}
    environment |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    script = "from labelfuse_models.inference import runtime; runtime.provider_in_use('cpu')"
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    assert list(tmp_path.iterdir()) == []
