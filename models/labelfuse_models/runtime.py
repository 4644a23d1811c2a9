"""ONNX Runtime sessions on the right device.

ONNX Runtime falls back to the CPU with no more than a log line, and `get_available_providers`
lists CUDA on machines that have none. Only a session's own providers tell the truth.
"""

import ctypes
import os
import sys
from functools import cache
from pathlib import Path

import onnxruntime
from onnxruntime.datasets import get_example

from labelfuse_models.errors import DeviceUnavailable
from labelfuse_models.model import Device

CUDA = "CUDAExecutionProvider"
CPU = "CPUExecutionProvider"

_NO_CUDA = (
    "the device is set to cuda, but {cause}. Install the NVIDIA driver and the `cuda` extra, "
    "or set LABELFUSE_DEVICE to auto or cpu"
)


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


def open_session(graph: bytes, device: Device) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # The graphs are small and there is a session per project, so thread pools would only idle.
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    return start_session(graph, options, device)


def open_large_session(graph: Path, device: Device) -> onnxruntime.InferenceSession:
    """For a graph with its weights in a file beside it, which is worth every core."""
    options = onnxruntime.SessionOptions()
    # Stating the number also keeps ONNX Runtime from pinning its threads to cores.
    options.intra_op_num_threads = _compute_threads()
    # A thread that spins while it waits would take a core from the requests.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return start_session(str(graph), options, device)


def _compute_threads() -> int:
    """As many as torch takes: `OMP_NUM_THREADS`, or else one per core."""
    stated = os.environ.get("OMP_NUM_THREADS", "")
    if stated.isdecimal() and int(stated):
        return int(stated)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def start_session(
    graph: bytes | str, options: onnxruntime.SessionOptions, device: Device
) -> onnxruntime.InferenceSession:
    use_cuda = device != "cpu" and _prepare_cuda()
    if device == "cuda" and not use_cuda:
        raise DeviceUnavailable(_NO_CUDA.format(cause="no NVIDIA driver was found"))
    # TF32 would move probabilities by about 1e-3 between replicas with and without a GPU.
    providers = [(CUDA, {"use_tf32": 0}), CPU] if use_cuda else [CPU]
    session = onnxruntime.InferenceSession(graph, options, providers=providers)
    if device == "cuda":
        if session.get_providers()[0] != CUDA:
            raise DeviceUnavailable(_NO_CUDA.format(cause="ONNX Runtime could not start on it"))
        session.disable_fallback()
    return session


def provider_in_use(device: Device) -> str:
    """Open a session the way a model would, and report where it landed."""
    graph = Path(get_example("sigmoid.onnx")).read_bytes()
    return str(open_session(graph, device).get_providers()[0])
