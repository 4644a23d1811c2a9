"""The two networks with random weights, exported the way a job exports them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from labelfuse_models.kinds.classes.superla import export as superla_export
from labelfuse_models.kinds.classes.superla.network import SuperLA
from labelfuse_models.text import base_model, export
from labelfuse_models.text.classifier import GRAPH

CLASSES = ("a", "b", "c", "d")
ANNOTATORS = 2_000
PER_TASK = 6
TOKENS = 64

_SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
_SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 32,
}


@dataclass(frozen=True)
class Subject:
    name: str
    graph: Path
    inputs: Callable[[int], dict[str, Any]]
    """For a batch of this size."""
    batch_sizes: Sequence[int]


def superla(folder: Path) -> Subject:
    torch.manual_seed(0)
    network = SuperLA(torch.full((ANNOTATORS,), 1 / ANNOTATORS), len(CLASSES))
    torch.nn.init.normal_(network.hidden_from_multi_hot)
    (graph := folder / "superla.onnx").write_bytes(superla_export.export(network))

    def inputs(size: int) -> dict[str, Any]:
        random = np.random.default_rng(0)
        return {
            "accuracy": random.random((size, len(CLASSES) + 1), dtype=np.float32),
            "votes": random.integers(ANNOTATORS * len(CLASSES), size=(size, PER_TASK)),
            "weights": np.ones((size, PER_TASK), dtype=np.float32),
        }

    return Subject("SuperLA", graph, inputs, (1, 32, 1024, 16384))


def encoder(folder: Path, *, small: bool) -> base_model.Network:
    """The shape of BERT-base, or a toy."""
    words = [*_SPECIAL, *(f"w{number}" for number in range(1_000))]
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.BertTokenizer(vocab={word: n for n, word in enumerate(words)})
    tokenizer.save_pretrained(folder)
    config = transformers.BertConfig.from_dict(
        {"vocab_size": len(words), **(_SMALL if small else {})}
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return base_model.open_network("random", folder, CLASSES, max_length=TOKENS, seed=0)


def bert(network: base_model.Network, folder: Path) -> Subject:
    export.export(network, folder)
    inputs = partial(export.random_inputs, network, n_tokens=TOKENS)
    return Subject("BERT", folder / GRAPH, inputs, (1, 8, 64))
