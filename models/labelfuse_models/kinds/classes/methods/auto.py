"""`auto` as a method: trained into plain arrays, and loaded from them."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from labelfuse_models.core import selection
from labelfuse_models.core.counts import CountsSource
from labelfuse_models.core.data import Annotations, Dataset, Floats, look_up, positions
from labelfuse_models.core.model import Device, Model, Predictor, Training
from labelfuse_models.core.profile import Profile
from labelfuse_models.kinds.classes.auto.answering import UNCHECKED_DOUBT, AutoPredictor
from labelfuse_models.kinds.classes.auto.calibration import Calibration
from labelfuse_models.kinds.classes.auto.learning import learn
from labelfuse_models.kinds.classes.auto.story import Story
from labelfuse_models.kinds.classes.methods import superla, voting
from labelfuse_models.workforce import Workforce

_NETWORK = "superla_"


def fit(dataset: Dataset, training: Training, *, with_network: bool = True) -> Model:
    classes, annotators = dataset.annotations.classes, dataset.annotations.annotators
    if len(classes) == 1:
        return Model("auto", classes, (), {})
    learned = learn(dataset, training.between(0, 0.9), with_network=with_network)
    is_checked = not selection.gold_needed(int(selection.random_gold(dataset).sum()))
    arrays = {
        **learned.workforce.arrays(),
        **learned.story.arrays(),
        **learned.calibration.arrays(),
        **Profile.of(dataset.annotations).arrays(),
        "doubt": np.array(0 if is_checked else UNCHECKED_DOUBT),
    }
    if learned.network is not None:
        network = learned.network.exported(classes)
        arrays |= {_NETWORK + name: array for name, array in network.arrays.items()}
        arrays[_NETWORK + "rows"] = look_up(network.annotators, positions(annotators), missing=-1)
    return Model("auto", classes, annotators, arrays)


def load(model: Model, device: Device) -> Predictor:
    if len(model.classes) == 1:
        return voting.majority
    network = None
    if _NETWORK + "graph" in model.arrays:
        arrays = _part(model.arrays, _NETWORK)
        known = tuple(model.annotators[row] for row in arrays["rows"])
        network = superla.load_logits(Model("superla", model.classes, known, arrays), device)
    return AutoPredictor(
        Workforce.stored_in(model),
        Story.from_arrays(model.annotators, model.arrays),
        Calibration.from_arrays(model.arrays),
        network,
        float(model.arrays["doubt"]),
    )


def _part(arrays: Mapping[str, Any], prefix: str) -> Mapping[str, Any]:
    return {
        name.removeprefix(prefix): one for name, one in arrays.items() if name.startswith(prefix)
    }


def untrained(annotations: Annotations, counts: CountsSource) -> Floats:
    """Answer before any training, from the priors and running statistics alone."""
    return _blank(annotations.n_classes)(annotations, counts)


@lru_cache(maxsize=32)
def _blank(n_classes: int) -> Predictor:
    if n_classes == 1:
        return voting.majority
    story, calibration = Story.blank(n_classes), Calibration.default(n_classes)
    return AutoPredictor(Workforce.unknown(), story, calibration, None, UNCHECKED_DOUBT)
