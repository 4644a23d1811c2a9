"""What a method must provide."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Literal, Protocol

import numpy as np

from labelfuse_models.core.counts import CountsSource
from labelfuse_models.core.data import Annotations, Dataset, Floats, places_in

Device = Literal["auto", "cuda", "cpu"]

FORMAT_VERSION = 4
"""`upgrades` reads the earlier ones."""


class Predictor(Protocol):
    def __call__(self, annotations: Annotations, counts: CountsSource, /) -> Floats:
        """Answer each task from its own annotations: (tasks, classes), rows summing to 1."""


@dataclass(frozen=True)
class Model:
    """The frozen result of training: plain arrays, and the names that index them."""

    kind: str
    classes: tuple[str, ...]
    annotators: tuple[str, ...]
    arrays: Mapping[str, Any]
    """NumPy arrays, or SciPy's compressed sparse rows."""
    format_version: int = FORMAT_VERSION
    """That of the release that trained it. Its arrays are always those of the present one."""

    @property
    def familiar_classes(self) -> frozenset[str] | None:
        """Those that had random gold or annotations in training, if that is stored."""
        if (is_familiar := self.arrays.get("familiar")) is None:
            return None
        return frozenset(compress(self.classes, is_familiar))

    def of_annotators(self, names: Sequence[str], **known: Floats) -> dict[str, Floats]:
        """Look these names up in arrays that go by `annotators`. A stranger gets NaN."""
        rows = places_in(self.annotators, names)
        return {field: np.append(values, np.nan)[rows] for field, values in known.items()}


def _ignore(_fraction: float) -> None:
    pass


@dataclass(frozen=True)
class Training:
    """How to run a fit."""

    seed: int = 0
    max_epochs: int = 1000
    progress: Callable[[float], None] = field(default=_ignore)
    """Called often with the fraction done. It may raise to stop the fit."""
    max_iterations: int = 100
    """Of Dawid and Skene's EM."""

    def between(self, start: float, end: float) -> "Training":
        """Give the settings for the part of the work that spans these fractions."""
        return replace(self, progress=lambda done: self.progress(start + done * (end - start)))


@dataclass(frozen=True)
class TrainedMethod:
    fit: Callable[[Dataset, Training], Model]
    load: Callable[[Model, Device], Predictor]
    """The predictor is given annotations over exactly the model's classes."""
    least_gold: int = 0
