"""`superla`: trained in torch on gold, served by ONNX Runtime without torch."""

from collections.abc import Callable

import numpy as np

from labelfuse_models.core import selection
from labelfuse_models.core.data import Annotations, Dataset, Floats
from labelfuse_models.core.model import Device, Model, Predictor, Training
from labelfuse_models.core.probability import softmax
from labelfuse_models.kinds.classes.superla.inputs import Encoder
from labelfuse_models.kinds.classes.superla.trainer import trainer

LEAST_GOLD = 20
VALIDATION_ONE_IN = 5


def fit(dataset: Dataset, training: Training) -> Model:
    tasks = selection.without_chosen_gold(dataset).gold_order(training.seed)
    annotations, gold = dataset.annotations.take(tasks), dataset.gold[tasks]
    validation = np.arange(len(gold)) % VALIDATION_ONE_IN == 0
    trained = trainer()(annotations, gold, validation, training.between(0, 0.8))
    return trained.exported(annotations.classes)


def load_logits(model: Model, device: Device) -> Callable[[Annotations], Floats]:
    from labelfuse_models.inference.runtime import open_session

    session = open_session(model.arrays["graph"].tobytes(), device)
    encoder = Encoder(model.annotators, model.arrays["accuracy"], model.arrays["familiar_lengths"])
    return lambda annotations: encoder.logits(annotations, lambda x: session.run(None, x)[0])


def load(model: Model, device: Device) -> Predictor:
    logits = load_logits(model, device)
    return lambda annotations, _counts: softmax(logits(annotations))
