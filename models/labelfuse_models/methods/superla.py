"""`superla`: trained in torch on gold, served by ONNX Runtime without torch."""

import numpy as np

from labelfuse_models.counts import CountsSource
from labelfuse_models.data import Annotations, Floats, History, look_up, positions
from labelfuse_models.errors import MissingExtra
from labelfuse_models.model import Device, Model, Predictor, Training
from labelfuse_models.probability import softmax
from labelfuse_models.superla.inputs import accuracy_vectors, padded_batches

LEAST_GOLD = 20


def fit(history: History, training: Training) -> Model:
    try:
        from labelfuse_models.superla.training import train
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"training superla needs {error.name}; install labelfuse with the `train` extra, "
            'as in: pip install ".[train]"'
        ) from error
    return train(history, training)


def load(model: Model, device: Device) -> Predictor:
    from labelfuse_models.runtime import open_session

    session = open_session(model.arrays["graph"].tobytes(), device)
    rows = positions(model.annotators)
    shortest, longest = model.arrays["familiar_lengths"]

    def predict(annotations: Annotations, _counts: CountsSource) -> Floats:
        annotator = look_up(annotations.annotators, rows, missing=len(rows))[annotations.annotator]
        accuracy = accuracy_vectors(annotations, model.arrays["accuracy"][annotator])
        votes = annotator * annotations.n_classes + annotations.label
        logits = np.zeros((annotations.n_tasks, annotations.n_classes))
        for tasks, padded_votes, mask in padded_batches(annotations.per_task, votes):
            # The network knows only tasks as long as those it trained on, so any other is scaled
            # to such a length. A short one then gives back the confidence that this lent it.
            length = annotations.per_task[tasks, None]
            scale = (np.clip(length, shortest, longest) / length).astype(np.float32)
            inputs = {
                "accuracy": accuracy[tasks] * scale,
                "votes": padded_votes,
                "weights": mask * scale,
            }
            logits[tasks] = session.run(None, inputs)[0] / np.maximum(scale, 1)
        return softmax(logits)

    return predict
