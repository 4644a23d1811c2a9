"""The methods by name, and the way to train and load those that have a model."""

from dataclasses import replace

import numpy as np

from labelfuse_models.core import selection
from labelfuse_models.core.counts import CountsSource
from labelfuse_models.core.data import NO_CLASS, Annotations, Dataset, Floats, look_up, positions
from labelfuse_models.core.model import Device, Model, Predictor, TrainedMethod, Training
from labelfuse_models.errors import TooLittleData, UnreadableModel
from labelfuse_models.kinds.classes.methods import auto, dawid_skene, soft_labels, superla, voting

ANNOTATIONS_TO_KNOW_A_CLASS = 10

UNTRAINED: dict[str, Predictor] = {
    "majority": voting.majority,
    "weighted": voting.weighted,
    "soft": soft_labels.soft,
    "bayes": soft_labels.bayes,
    "auto": auto.untrained,
}
"""What answers with no model. A method that is in both tables always answers."""

TRAINED: dict[str, TrainedMethod] = {
    "auto": TrainedMethod(auto.fit, auto.load),
    "dawid_skene": TrainedMethod(dawid_skene.fit, dawid_skene.load),
    "superla": TrainedMethod(superla.fit, superla.load, least_gold=superla.LEAST_GOLD),
}


def fit(kind: str, dataset: Dataset, training: Training) -> Model:
    method = TRAINED[kind]
    selection.require_gold(dataset, method.least_gold, kind)
    if not len(dataset.annotations):
        raise TooLittleData(f"{kind} has no annotations to train on")
    model = method.fit(dataset, training)
    given, gold = dataset.annotations, dataset.gold[selection.random_gold(dataset)]
    is_familiar = np.bincount(given.label, minlength=given.n_classes) >= ANNOTATIONS_TO_KNOW_A_CLASS
    is_familiar[gold] = True
    return replace(model, arrays={**model.arrays, "familiar": is_familiar})


def load(model: Model, device: Device) -> Predictor:
    """Make a model ready to answer, also once its project has gained classes."""
    if model.kind not in TRAINED:
        raise UnreadableModel(f"this release knows no model of kind {model.kind!r}")
    predictor = TRAINED[model.kind].load(model, device)

    def predict(annotations: Annotations, counts: CountsSource) -> Floats:
        if annotations.classes == model.classes:
            return predictor(annotations, counts)
        return _predict_with_new_classes(predictor, model, annotations, counts)

    return predict


def _predict_with_new_classes(
    predictor: Predictor, model: Model, annotations: Annotations, counts: CountsSource
) -> Floats:
    """A class that the model never saw gets what an untrained `auto` gives it, where it has votes.

    The model divides the rest.
    """
    classes = model.classes
    to_model = look_up(annotations.classes, positions(classes), missing=NO_CLASS)
    is_old = to_model != NO_CLASS
    old = annotations.where(is_old[annotations.label]).with_classes(classes, to_model)
    from_model = predictor(
        old, lambda names: replace(found := counts(names), table=found.table[:, is_old])
    )

    probabilities = annotations.votes() / np.maximum(annotations.per_task, 1)[:, None]
    is_new = probabilities[:, ~is_old].sum(axis=1) > 0
    if is_new.any():
        asked = annotations.of_tasks(is_new)
        probabilities[is_new] = auto.untrained(asked, counts) * (probabilities[is_new] > 0)
    left = 1 - probabilities[:, ~is_old].sum(axis=1, keepdims=True)
    probabilities[:, is_old] = np.maximum(left, 0) * from_model
    return probabilities
