"""From a torch module to an ONNX graph whose named axes can have any size."""

import io
import logging
import warnings
from collections.abc import Mapping
from functools import partial
from importlib.util import find_spec
from typing import Any

import onnx
import torch

OPSET = 20


def has_current_exporter() -> bool:
    """It needs onnxscript, of the `bert` extra. Without that, torch's older one is used."""
    return find_spec("onnxscript") is not None


def to_onnx(
    module: torch.nn.Module,
    example: Mapping[str, torch.Tensor],
    axes: Mapping[str, Mapping[int, str]],
) -> onnx.ModelProto:
    """The example's sizes must be above 1, or they may be frozen."""
    names, inputs = list(example), tuple(example.values())
    # The exporter reports on its own internals, which a user can do nothing about.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        export = partial(
            torch.onnx.export,
            module.eval(),
            inputs,
            input_names=names,
            output_names=["logits"],
            opset_version=OPSET,
            verbose=False,
        )
        if has_current_exporter():
            program = export(dynamic_shapes=tuple(axes[name] for name in names), dynamo=True)
            assert program is not None
            graph: onnx.ModelProto = program.model_proto
        else:
            file: Any = io.BytesIO()
            export(file, dynamic_axes={**axes, "logits": {0: axes[names[0]][0]}}, dynamo=False)
            graph = onnx.load_from_string(file.getvalue())
    for node in graph.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of the training machine
    return graph
