"""Label a whole dataset at once, as the service does once it has trained on all of it."""

from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import Dataset, Floats
from labelfuse_models.core.model import Device, Predictor, Training
from labelfuse_models.core.probability import set_to_gold
from labelfuse_models.kinds.classes import registry


def trained_on(dataset: Dataset, method: str, training: Training, device: Device) -> Predictor:
    if method in registry.TRAINED:
        return registry.load(registry.fit(method, dataset, training), device)
    return registry.UNTRAINED[method]


def label_all(method: str, dataset: Dataset, training: Training, device: Device) -> Floats:
    predictor = trained_on(dataset, method, training, device)
    probabilities = predictor(dataset.annotations, counts_in(dataset))
    return set_to_gold(probabilities, dataset.gold) if method == "auto" else probabilities
