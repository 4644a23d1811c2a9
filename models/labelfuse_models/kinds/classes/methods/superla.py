"""`superla`: trained in torch on gold, served by ONNX Runtime without torch."""

from collections.abc import Callable

import numpy as np

from labelfuse_models import picking
from labelfuse_models.data import Annotations, Dataset, Floats
from labelfuse_models.kinds.classes.superla.inputs import Encoder
from labelfuse_models.kinds.classes.superla.trainer import trainer
from labelfuse_models.model import Device, Model, Predictor, Training
from labelfuse_models.probability import softmax

LEAST_GOLD = 20
VALIDATION_ONE_IN = 5


def fit(history: Dataset, training: Training) -> Model:
    tasks = picking.without_chosen_gold(history).gold_order(training.seed)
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
