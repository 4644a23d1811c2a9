"""`superla`: trained in torch on gold, served by ONNX Runtime without torch."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from labelfuse_models import picking
from labelfuse_models.data import Annotations, Floats, History, Indices, Mask
from labelfuse_models.errors import MissingExtra
from labelfuse_models.model import Device, Model, Predictor, Training
from labelfuse_models.probability import softmax
from labelfuse_models.superla.inputs import Encoder

if TYPE_CHECKING:
    from labelfuse_models.superla.training import Trained

LEAST_GOLD = 20
VALIDATION_ONE_IN = 5


def trainer() -> Callable[[Annotations, Indices, Mask, Training], "Trained"]:
    """Import torch, which nothing else on the way to this call has done."""
    try:
        from labelfuse_models.superla.training import train
    except ModuleNotFoundError as error:
        raise MissingExtra.of("train", work="training superla", module=error.name) from error
    return train


def fit(history: History, training: Training) -> Model:
    tasks = picking.with_random_gold(history).gold_order(training.seed)
    annotations, gold = history.annotations.take(tasks), history.gold[tasks]
    validation = np.arange(len(gold)) % VALIDATION_ONE_IN == 0
    trained = trainer()(annotations, gold, validation, training.between(0, 0.8))
    return trained.exported(annotations.classes)


def load_logits(model: Model, device: Device) -> Callable[[Annotations], Floats]:
    from labelfuse_models.runtime import open_session

    session = open_session(model.arrays["graph"].tobytes(), device)
    encoder = Encoder(model.annotators, model.arrays["accuracy"], model.arrays["familiar_lengths"])
    return lambda annotations: encoder.logits(annotations, lambda x: session.run(None, x)[0])


def load(model: Model, device: Device) -> Predictor:
    logits = load_logits(model, device)
    return lambda annotations, _counts: softmax(logits(annotations))
