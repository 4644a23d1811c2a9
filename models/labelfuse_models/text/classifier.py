"""A fine-tuned classifier, run by ONNX Runtime without torch."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from labelfuse_models.core.data import Floats
from labelfuse_models.core.model import Device
from labelfuse_models.core.probability import softmax
from labelfuse_models.inference.runtime import CUDA, open_large_session
from labelfuse_models.text.tokens import Inputs, Tokenization, lengths_of, serving_batches

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
GRAPH_WEIGHTS = "model.onnx.data"
ONNX_FILES = (GRAPH, GRAPH_WEIGHTS)

# A CPU gains nothing from more, and smaller batches hold less padding.
TOKENS_PER_BATCH = 1024
TOKENS_PER_GPU_BATCH = 16384


class Classifier:
    def __init__(
        self,
        folder: Path,
        device: Device,
        *,
        max_length: int,
        padding_id: int,
        multi_label: bool = False,
    ) -> None:
        self._multi_label = multi_label
        description = (folder / TOKENIZER).read_text(encoding="utf-8")
        self.tokenization = Tokenization(description, max_length=max_length, padding_id=padding_id)
        self._session = open_large_session(folder / GRAPH, device)
        self._on_gpu = self._session.get_providers()[0] == CUDA

    def logits(self, inputs: Inputs) -> Floats:
        return np.asarray(self._session.run(None, inputs)[0], dtype=np.float64)

    def __call__(self, texts: Sequence[str]) -> Floats:
        """Class probabilities for at least one text."""
        return classify(
            self.logits,
            self.tokenization,
            texts,
            on_gpu=self._on_gpu,
            multi_label=self._multi_label,
        )


def classify(
    logits: Callable[[Inputs], Floats],
    tokenization: Tokenization,
    texts: Sequence[str],
    *,
    on_gpu: bool,
    multi_label: bool = False,
) -> Floats:
    tokens = tokenization.encode(texts)
    most = TOKENS_PER_GPU_BATCH if on_gpu else TOKENS_PER_BATCH
    batches = list(serving_batches(lengths_of(tokens), most))
    rows = [logits(tokenization.pad([tokens[index] for index in batch])) for batch in batches]
    in_order = np.concatenate(rows)[np.argsort(np.concatenate(batches))]
    return probabilities(in_order, multi_label=multi_label)


def probabilities(logits: Floats, *, multi_label: bool) -> Floats:
    # Without SciPy, which the GPU check does not have.
    return np.asarray(np.exp(-np.logaddexp(0, -logits))) if multi_label else softmax(logits)
