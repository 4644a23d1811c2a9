"""Export to ONNX, and the check that ONNX Runtime then agrees with torch."""

import numpy as np
import torch

from labelfuse_models.errors import ModelError
from labelfuse_models.inference.onnx_export import to_onnx
from labelfuse_models.inference.runtime import open_session
from labelfuse_models.kinds.classes.superla.network import PaddedSuperLA, SuperLA

# (tasks, annotations per task). None is the example's, so a frozen axis cannot pass.
CHECKED_SHAPES = ((1, 1), (7, 2), (64, 41))
TOLERANCE = 1e-4


def export(network: SuperLA) -> bytes:
    n_inputs = network.head.first_from_accuracy.in_features
    example = {
        "accuracy": torch.zeros(3, n_inputs),
        "votes": torch.zeros(3, 5, dtype=torch.int64),
        "weights": torch.ones(3, 5),
    }
    padded = {0: "tasks", 1: "width"}
    axes = {"accuracy": {0: "tasks"}, "votes": padded, "weights": padded}
    graph: bytes = to_onnx(PaddedSuperLA(network), example, axes).SerializeToString()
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
