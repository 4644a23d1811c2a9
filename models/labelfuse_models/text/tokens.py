"""From texts to padded batches of token ids. Training and serving share this, so they agree."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from labelfuse_models.core.data import Indices

Tokens = NDArray[np.int32]
Inputs = dict[str, NDArray[np.int64]]

POOLED_BATCHES = 50
_TEXTS_AT_ONCE = 256


class Tokenization:
    def __init__(self, description: str, *, max_length: int, padding_id: int) -> None:
        """`description` is the content of a `tokenizer.json`."""
        self._tokenizer = Tokenizer.from_str(description)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_length)
        self.max_length = max_length
        self.padding_id = padding_id

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        return [
            np.array(encoding.ids or [self.padding_id], dtype=np.int32)
            for start in range(0, len(texts), _TEXTS_AT_ONCE)
            for encoding in self._tokenizer.encode_batch_fast(texts[start : start + _TEXTS_AT_ONCE])
        ]

    def pad(self, texts: Sequence[Tokens]) -> Inputs:
        """Pad only as far as the batch's longest text."""
        lengths = lengths_of(texts)
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self.padding_id, dtype=np.int64)
        ids[mask] = np.concatenate(texts)
        return {"input_ids": ids, "attention_mask": mask.astype(np.int64)}


def lengths_of(texts: Sequence[Tokens]) -> Indices:
    return np.fromiter(map(len, texts), np.intp, len(texts))


def training_batches(lengths: Indices, size: int, random: np.random.Generator) -> list[Indices]:
    """One epoch. Texts are sorted by length within random pools, so that little is padding."""
    shuffled = random.permutation(len(lengths))
    pool = np.arange(len(lengths)) // (size * POOLED_BATCHES)
    order = shuffled[np.lexsort((lengths[shuffled], pool))]
    starts = random.permutation(np.arange(0, len(order), size))
    return [order[start : start + size] for start in starts]


def serving_batches(lengths: Indices, most_tokens: int) -> Iterator[Indices]:
    """Texts of like length, in batches of at most so many tokens once padded.

    >>> [batch.tolist() for batch in serving_batches(np.array([9, 2, 3, 30]), 10)]
    [[1, 2], [0], [3]]
    """
    order, start = np.argsort(lengths, kind="stable"), 0
    for end, length in enumerate(lengths[order].tolist()):
        if end > start and (end + 1 - start) * length > most_tokens:
            yield order[start:end]
            start = end
    if len(order):
        yield order[start:]
