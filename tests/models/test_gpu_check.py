import subprocess
import sys

import pytest

from labelfuse_models.inference.runtime import CUDA, provider_in_use

pytestmark = pytest.mark.slow

# All that labelfuse needs and torch, onnx, ONNX Runtime and transformers do not bring.
ABSENT = "scipy onnxscript onnx_ir sqlalchemy fastapi pydantic orjson pyarrow sklearn labelfuse"


def test_it_runs_without_our_dependencies_and_passes_only_on_a_gpu():
    program = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({ABSENT.split()})); "
        "runpy.run_module('harness.gpu_check', run_name='__main__')"
    )
    run = subprocess.run([sys.executable, "-c", program, "--small"], capture_output=True, text=True)
    assert "BERT, items a second" in run.stdout, run.stderr
    assert "older exporter" in run.stdout
    if provider_in_use("auto") == CUDA:
        assert "nodes on the CPU" not in run.stderr
    else:
        assert run.returncode == 1
        for fault in ("ONNX Runtime cannot use CUDA", "SuperLA ran", "BERT ran"):
            assert f"FAILED: {fault}" in run.stderr
