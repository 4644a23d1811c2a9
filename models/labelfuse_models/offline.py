"""Label a whole history at once, as the service does once it has trained on all of it."""

import numpy as np

from labelfuse_models import registry
from labelfuse_models.counts import counts_in
from labelfuse_models.data import NO_CLASS, Floats, History
from labelfuse_models.model import Device, Training


def label_all(method: str, history: History, training: Training, device: Device) -> Floats:
    answering = "dawid_skene" if method == "auto" else method
    if answering in registry.UNTRAINED:
        predictor = registry.UNTRAINED[answering]
    else:
        predictor = registry.load(registry.fit(answering, history, training), device)
    probabilities = predictor(history.annotations, counts_in(history))
    if method == "auto":
        known = np.flatnonzero(history.gold != NO_CLASS)
        probabilities[known] = np.eye(history.annotations.n_classes)[history.gold[known]]
    return probabilities
