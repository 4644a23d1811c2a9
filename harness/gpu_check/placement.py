"""Where ONNX Runtime really ran each node of a graph."""

import json
import tempfile
from pathlib import Path
from typing import Any

import onnxruntime

from labelfuse_models.core.model import Device
from labelfuse_models.inference.runtime import CUDA, start_session

_REALS = {"float", "float16", "bfloat16", "double"}


def fallen_back(graph: Path, inputs: dict[str, Any], device: Device) -> list[str]:
    """The nodes that computed real numbers off the GPU.

    Arithmetic on shapes is left on the CPU by design, and BERT has some. So the session option
    that forbids every CPU node would refuse a sound graph.
    """
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.enable_profiling = True
        options.profile_file_prefix = f"{folder}/profile"
        session = start_session(str(graph), options, device)
        session.run(None, inputs)
        events = json.loads(Path(session.end_profiling()).read_bytes())
    nodes = [one for one in events if one.get("args", {}).get("provider")]
    if not nodes:
        raise RuntimeError("ONNX Runtime's profile names no providers, so nothing was checked")
    return [
        f"{node['args']['op_name']} {node['name'].removesuffix('_kernel_time')}"
        for node in nodes
        if node["args"]["provider"] != CUDA
        and any(_REALS & output.keys() for output in node["args"]["output_type_shape"])
    ]
