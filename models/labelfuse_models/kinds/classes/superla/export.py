"""Export to ONNX, and the check that ONNX Runtime then agrees with torch.

The graph is written out here. torch's exporter would take longer than most trainings do, and would
turn the sum over a task's votes into a slow loop.
"""

import numpy as np
import onnx
import torch

from labelfuse_models.errors import ModelError
from labelfuse_models.inference.runtime import open_session
from labelfuse_models.kinds.classes.superla.network import FIRST_WIDTH, HIDDEN_WIDTH, SuperLA

# (tasks, annotations per task)
CHECKED_SHAPES = ((1, 1), (7, 2), (64, 41))
TOLERANCE = 1e-4

_GRAPH = f"""
    <ir_version: 9, opset_import: ["": 20]>
    superla (
        float[tasks, inputs] accuracy, int64[tasks, width] votes, float[tasks, width] weights
    ) => (float[tasks, classes] logits)
    <
        int64[1] across = {{1}}, int64[1] last = {{2}},
        int64[2] widths = {{{FIRST_WIDTH}, {HIDDEN_WIDTH}}}
    >
    {{
        rows = Gather(table, votes)
        factors = Unsqueeze(weights, last)
        weighted = Mul(rows, factors)
        summed = ReduceSum<keepdims = 0>(weighted, across)
        from_embeddings, from_multi_hot = Split<axis = 1>(summed, widths)
        from_accuracy = Gemm<transB = 1>(accuracy, first_weight, first_bias)
        first_input = Add(from_accuracy, from_embeddings)
        first = Relu(first_input)
        from_first = Gemm<transB = 1>(first, hidden_weight, hidden_bias)
        hidden = Add(from_first, from_multi_hot)
        logits = Gemm<transB = 1>(hidden, output_weight, output_bias)
    }}
"""


def export(network: SuperLA) -> bytes:
    """The graph takes each task's votes as a padded row, in which padding has the weight 0."""
    model, tensors = onnx.parser.parse_model(_GRAPH), {"table": network.vote_table()}
    layers = network.first_from_accuracy, network.hidden_from_first, network.output
    for name, layer in zip(("first", "hidden", "output"), layers, strict=True):
        tensors |= {f"{name}_weight": layer.weight, f"{name}_bias": layer.bias}
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(one.detach().numpy(), name) for name, one in tensors.items()
    )
    graph: bytes = model.SerializeToString()
    check(graph, network)
    return graph


@torch.no_grad()
def check(graph: bytes, network: SuperLA) -> None:
    """Raise unless the graph gives the network's logits on ragged random tasks."""
    session = open_session(graph, "cpu")
    network.eval()
    random = np.random.default_rng(0)
    n_inputs, n_votes = network.first_from_accuracy.in_features, len(network.vote_table())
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
