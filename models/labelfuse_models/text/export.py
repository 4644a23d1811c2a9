"""Writes a classifier for transformers and for ONNX Runtime, and checks that the two agree."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx.external_data_helper
import torch

from labelfuse_models.errors import ModelError
from labelfuse_models.text.base_model import Network
from labelfuse_models.text.classifier import GRAPH, GRAPH_WEIGHTS, Classifier, probabilities
from labelfuse_models.text.fine_tuning import logits_of
from labelfuse_models.text.onnx_export import to_onnx
from labelfuse_models.text.tokens import Inputs

TOLERANCE = 1e-3
_LEAST_EXTERNAL_BYTES = 256


class _Logits(torch.nn.Module):
    def __init__(self, module: Any) -> None:
        super().__init__()
        self.classifier = module

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> Any:
        return self.classifier(input_ids=input_ids, attention_mask=attention_mask).logits


def export(network: Network, folder: Path) -> None:
    module = network.module.cpu().eval()
    if not all(parameter.isfinite().all() for parameter in module.parameters()):
        raise ModelError("training diverged; lower learning_rate")
    module.save_pretrained(folder)
    network.tokenizer.save_pretrained(folder)

    # The fused attention exports as the same arithmetic, with guards that only slow it.
    module.set_attn_implementation("eager")
    example = random_inputs(network, 3, min(5, network.tokenization.max_length))
    graph = to_onnx(
        _Logits(module),
        {name: torch.from_numpy(array) for name, array in example.items()},
        {name: {0: "texts", 1: "tokens"} for name in example},
    )
    # One protobuf holds only 2 GB.
    for tensor in graph.graph.initializer:
        if len(tensor.raw_data) >= _LEAST_EXTERNAL_BYTES:
            onnx.external_data_helper.set_external_data(tensor, GRAPH_WEIGHTS)
    onnx.save(graph, folder / GRAPH)
    del graph
    check(folder, network)


def check(folder: Path, network: Network) -> None:
    """Raise unless the graph agrees with torch. No shape is the example's, lest it be frozen."""
    longest, padding_id = network.tokenization.max_length, network.tokenization.padding_id
    served = Classifier(folder, "cpu", max_length=longest, padding_id=padding_id)
    for n_texts, n_tokens in ((1, 1), (7, min(12, longest)), (2, longest)):
        inputs = random_inputs(network, n_texts, n_tokens)
        ours, expected = (
            probabilities(logits, multi_label=network.multi_label)
            for logits in (served.logits(inputs), logits_of(network.module, inputs))
        )
        if not (gap := np.abs(ours - expected).max()) <= TOLERANCE:
            raise ModelError(
                f"the ONNX export differs from torch by {gap:.2g} on {n_texts} texts of up to "
                f"{n_tokens} tokens, so it was not published"
            )


def random_inputs(network: Network, n_texts: int, n_tokens: int) -> Inputs:
    """The first text is full length, and the others are padded."""
    random = np.random.default_rng(0)
    lengths = [n_tokens, *random.integers(1, max(n_tokens, 2), size=n_texts - 1)]
    vocabulary = len(network.tokenizer)
    return network.tokenization.pad(
        [random.integers(vocabulary, size=length, dtype=np.int32) for length in lengths]
    )
