"""What the database keeps of a classifier. Its large files are elsewhere, and this names them."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from labelfuse_models.core.data import Floats, Mask
from labelfuse_models.core.model import Model
from labelfuse_models.kinds.head import Head
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.kinds.registry import head_of

KIND = "bert"

_ARRAYS = ("class_prior", "trained_on")
_STORED_WEIGHT = "voice_weight"


def fingerprints(names: Sequence[str]) -> NDArray[np.uint64]:
    """Never change this: stored classifiers rely on it to know what they have trained on."""
    digests = b"".join(hashlib.sha256(name.encode()).digest()[:8] for name in names)
    return np.frombuffer(digests, dtype=">u8").astype(np.uint64)


@dataclass(frozen=True)
class Card:
    classes: tuple[str, ...]
    base_model: str
    max_length: int
    padding_id: int
    folder: str
    files: Mapping[str, str]
    """The SHA-256 of each file in the folder."""
    weight: float
    """Of its evidence in `auto`."""
    class_prior: Floats
    """The mean of its training labels."""
    trained_on: NDArray[np.uint64]
    """The sorted fingerprints of the tasks' names."""
    question: str = "class"
    """The project's kind. For a rating, `classes` are points of the scale."""
    spread_factor: float = 1.0
    """What the spread of a rating is multiplied by."""

    def head(self, kind: QuestionKind) -> Head:
        return head_of(self.question)(kind, self.classes, self.class_prior, self.spread_factor)

    def has_trained_on(self, tasks: Sequence[str]) -> Mask:
        wanted = fingerprints(tasks)
        found = np.minimum(np.searchsorted(self.trained_on, wanted), len(self.trained_on) - 1)
        return np.asarray(self.trained_on[found] == wanted)

    def as_model(self) -> Model:
        details = {one.name: getattr(self, one.name) for one in fields(self)[1:]}
        details[_STORED_WEIGHT] = details.pop("weight")
        arrays = {name: details.pop(name) for name in _ARRAYS}
        arrays["details"] = np.frombuffer(json.dumps(details).encode(), dtype=np.uint8)
        return Model(KIND, self.classes, (), arrays)

    @classmethod
    def from_model(cls, model: Model) -> Self:
        details = json.loads(model.arrays["details"].tobytes())
        details["weight"] = details.pop(_STORED_WEIGHT)
        return cls(model.classes, **details | {name: model.arrays[name] for name in _ARRAYS})
