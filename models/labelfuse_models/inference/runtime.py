"""ONNX Runtime sessions on the right device.

ONNX Runtime falls back to the CPU with no more than a log line, and `get_available_providers`
lists CUDA on machines that have none. Even a session's own providers can mislead: one opens on a
card that the wheel has no kernels for. Only a run tells the truth.
"""

import ctypes
import logging
import os
import sys
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from onnxruntime.datasets import get_example

from labelfuse_models.core.model import Device
from labelfuse_models.errors import DeviceUnavailable

CUDA = "CUDAExecutionProvider"
CPU = "CPUExecutionProvider"

logger = logging.getLogger(__name__)

# TF32 would move probabilities by about 1e-3 between replicas with and without a GPU.
_ON_CUDA = [(CUDA, {"use_tf32": 0}), CPU]
_NOT_STARTED = "ONNX Runtime could not start on it"
_SOFTWARE = "the `cuda` extra"


@cache
def _prepare_cuda() -> bool:
    if CUDA not in onnxruntime.get_available_providers():
        return False
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    onnxruntime.preload_dlls()
    return True


@cache
def _why_no_cuda() -> str | None:
    if not _prepare_cuda():
        return "no NVIDIA driver was found"
    if cause := _why_no_kernel_runs():
        logger.warning("the GPU cannot be used: %s", cause)
    return cause


def _why_no_kernel_runs() -> str | None:
    numbers = np.linspace(-3, 3, 60, dtype=np.float32).reshape(3, 4, 5)
    try:
        session = onnxruntime.InferenceSession(get_example("sigmoid.onnx"), providers=_ON_CUDA)
        if session.get_providers()[0] != CUDA:
            return _NOT_STARTED
        session.disable_fallback()
        (result,) = session.run(None, {"x": numbers})
    except Exception as error:  # ONNX Runtime's errors share no narrower class
        return f"ONNX Runtime cannot compute on the GPU ({' '.join(str(error).split())[-200:]})"
    is_right = np.allclose(result, 1 / (1 + np.exp(-numbers)), atol=1e-4)
    return None if is_right else "the GPU gave a wrong result"


def open_session(graph: bytes, device: Device) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # The graphs are small and there is a session per project, so thread pools would only idle.
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    return start_session(graph, options, device)


def open_large_session(graph: Path, device: Device) -> onnxruntime.InferenceSession:
    """Open a graph that has its weights in a file beside it, and give it every core."""
    options = onnxruntime.SessionOptions()
    # Stating the number also keeps ONNX Runtime from pinning its threads to cores.
    options.intra_op_num_threads = _compute_threads()
    # A thread that spins while it waits would take a core from the requests.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return start_session(str(graph), options, device)


def _compute_threads() -> int:
    """Take as many threads as torch does: `OMP_NUM_THREADS`, or else one per core."""
    stated = os.environ.get("OMP_NUM_THREADS", "")
    if stated.isdecimal() and int(stated):
        return int(stated)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def start_session(
    graph: bytes | str, options: onnxruntime.SessionOptions, device: Device
) -> onnxruntime.InferenceSession:
    if device == "cuda" and (cause := _why_no_cuda()):
        raise DeviceUnavailable.because(cause, _SOFTWARE)
    providers = [CPU] if device == "cpu" or _why_no_cuda() else _ON_CUDA
    session = onnxruntime.InferenceSession(graph, options, providers=providers)
    if device == "cuda":
        if session.get_providers()[0] != CUDA:
            raise DeviceUnavailable.because(_NOT_STARTED, _SOFTWARE)
        session.disable_fallback()
    return session


def provider_in_use(device: Device) -> str:
    """Open a session the way a model would, and report where it landed."""
    graph = Path(get_example("sigmoid.onnx")).read_bytes()
    return str(open_session(graph, device).get_providers()[0])
