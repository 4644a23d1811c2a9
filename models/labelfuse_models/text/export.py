"""Writes a classifier for transformers and for ONNX Runtime, and checks that the two agree."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnxscript  # noqa: F401  (torch imports it only after training; fail before instead)
import torch

from labelfuse_models.errors import ModelError
from labelfuse_models.probability import softmax
from labelfuse_models.text.base_model import Network
from labelfuse_models.text.classifier import GRAPH, Classifier
from labelfuse_models.text.fine_tuning import logits_of
from labelfuse_models.text.tokens import Inputs

OPSET = 20
TOLERANCE = 1e-3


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
    # The exporter reports on its own internals, which a user can do nothing about.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Logits(module).eval(),
            tuple(map(torch.from_numpy, example.values())),
            input_names=list(example),
            output_names=["logits"],
            dynamic_shapes=({0: "texts", 1: "tokens"},) * 2,
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with the paths of the training machine
    program.save(folder / GRAPH, external_data=True)  # one protobuf holds only 2 GB
    check(folder, network)


def check(folder: Path, network: Network) -> None:
    """Raise unless the graph agrees with torch. No shape is the example's, lest it be frozen."""
    longest, padding_id = network.tokenization.max_length, network.tokenization.padding_id
    served = Classifier(folder, "cpu", max_length=longest, padding_id=padding_id)
    for n_texts, n_tokens in ((1, 1), (7, min(12, longest)), (2, longest)):
        inputs = random_inputs(network, n_texts, n_tokens)
        ours, expected = served.logits(inputs), logits_of(network.module, inputs)
        if not (gap := np.abs(softmax(ours) - softmax(expected)).max()) <= TOLERANCE:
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
