"""Label a whole history at once, as the service does once it has trained on all of it."""

from labelfuse_models.counts import counts_in
from labelfuse_models.data import Dataset, Floats
from labelfuse_models.kinds.classes import registry
from labelfuse_models.model import Device, Predictor, Training
from labelfuse_models.probability import set_to_gold


def trained_on(history: Dataset, method: str, training: Training, device: Device) -> Predictor:
    if method in registry.TRAINED:
        return registry.load(registry.fit(method, history, training), device)
    return registry.UNTRAINED[method]


def label_all(method: str, history: Dataset, training: Training, device: Device) -> Floats:
    predictor = trained_on(history, method, training, device)
    probabilities = predictor(history.annotations, counts_in(history))
    return set_to_gold(probabilities, history.gold) if method == "auto" else probabilities
