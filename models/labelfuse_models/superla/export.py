"""Export to ONNX, and the check that ONNX Runtime then agrees with torch."""

import logging
import warnings

import numpy as np
import onnxscript  # noqa: F401  (torch imports it only after training; fail before instead)
import torch

from labelfuse_models.errors import ModelError
from labelfuse_models.runtime import open_session
from labelfuse_models.superla.network import PaddedSuperLA, SuperLA

OPSET = 20
# (tasks, annotations per task). None is the example's, so a frozen axis cannot pass.
CHECKED_SHAPES = ((1, 1), (7, 2), (64, 41))
TOLERANCE = 1e-4


def export(network: SuperLA) -> bytes:
    padded = PaddedSuperLA(network).eval()
    n_inputs = network.head.first_from_accuracy.in_features
    example = (torch.zeros(3, n_inputs), torch.zeros(3, 5, dtype=torch.int64), torch.ones(3, 5))
    tasks, width = torch.export.Dim("tasks"), torch.export.Dim("width")
    # The exporter reports on its own internals, which a user can do nothing about.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            padded,
            example,
            input_names=["accuracy", "votes", "weights"],
            output_names=["logits"],
            dynamic_shapes=({0: tasks}, {0: tasks, 1: width}, {0: tasks, 1: width}),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    for node in proto.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of the training machine
    graph: bytes = proto.SerializeToString()
    check(graph, network)
    return graph


@torch.no_grad()
def check(graph: bytes, network: SuperLA) -> None:
    """Raise unless the graph gives the network's logits on ragged random tasks."""
    session = open_session(graph, "cpu")
    network.eval()
    random = np.random.default_rng(0)
    n_inputs, n_votes = network.head.first_from_accuracy.in_features, len(network.vote_table())
    for n_tasks, width in CHECKED_SHAPES:
        accuracy = random.random((n_tasks, n_inputs), dtype=np.float32)
        votes = random.integers(n_votes, size=(n_tasks, width))
        lengths = random.integers(1, width + 1, size=n_tasks)
        mask = np.arange(width) < lengths[:, None]
        starts = np.cumsum(lengths) - lengths
        expected = network(*map(torch.from_numpy, (accuracy, votes[mask], starts))).numpy()
        (logits,) = session.run(
            None, {"accuracy": accuracy, "votes": votes, "weights": mask.astype(np.float32)}
        )
        if not np.allclose(logits, expected, rtol=TOLERANCE, atol=TOLERANCE):
            raise ModelError(
                f"the ONNX export differs from torch by {np.abs(logits - expected).max():.2g} "
                f"on {n_tasks} tasks of up to {width} annotations, so it was not published"
            )
