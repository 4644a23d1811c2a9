"""ONNX Runtime sessions on the right device.

ONNX Runtime falls back to the CPU with no more than a log line, and `get_available_providers`
lists CUDA on machines that have none. Only a session's own providers tell the truth.
"""

import ctypes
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
    use_cuda = device != "cpu" and _prepare_cuda()
    if device == "cuda" and not use_cuda:
        raise DeviceUnavailable(_NO_CUDA.format(cause="no NVIDIA driver was found"))
    options = onnxruntime.SessionOptions()
    # The graphs are small and there is a session per project, so thread pools would only idle.
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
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
