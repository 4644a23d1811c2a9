"""`auto`: several views of a task's annotations, weighed into one calibrated answer."""

from functools import lru_cache

import numpy as np

from labelfuse_models.auto.evidence import Evidence, Network
from labelfuse_models.auto.learning import Learned, learn
from labelfuse_models.auto.stack import Defaults, Stack, fit_stack, shipped_defaults
from labelfuse_models.counts import CountsSource
from labelfuse_models.data import Annotations, Floats, History, look_up, positions
from labelfuse_models.methods import superla, voting
from labelfuse_models.model import Device, Model, Predictor, Training
from labelfuse_models.probability import softmax

GOLD_TO_CHECK = 50
"""With less, a crowd that is wrong together could pass for one that is right."""

_NETWORK = "superla_"


def gold_needed(gold_tasks: int) -> int:
    """How many more gold tasks it takes for probabilities to count as checked."""
    return max(GOLD_TO_CHECK - gold_tasks, 0)


def fit(history: History, training: Training) -> Model:
    classes = history.annotations.classes
    if len(classes) == 1:
        return Model("auto", classes, (), {})
    return freeze(learn(history, training.between(0, 0.9)), history, shipped_defaults())


def weigh(learned: Learned, history: History, defaults: Defaults) -> Stack:
    n_classes = history.annotations.n_classes
    start = defaults.weights(n_classes, int(history.has_gold.sum()))
    return fit_stack(learned.examples, start, n_classes)


def freeze(learned: Learned, history: History, defaults: Defaults) -> Model:
    classes, annotators = history.annotations.classes, learned.evidence.annotators
    stack = weigh(learned, history, defaults)
    arrays = learned.evidence.arrays() | {"weights": stack.weights, "bias": stack.bias}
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
        arrays = {name.removeprefix(_NETWORK): array for name, array in model.arrays.items()}
        known = tuple(model.annotators[row] for row in arrays["rows"])
        network = superla.load_logits(Model("superla", model.classes, known, arrays), device)
    stack = Stack(model.arrays["weights"], model.arrays["bias"])
    return predictor(Evidence.from_arrays(model.annotators, model.arrays), stack, network)


def untrained(annotations: Annotations, counts: CountsSource) -> Floats:
    """Answer before any training, from the default weights and running statistics alone."""
    return _blank(annotations.n_classes)(annotations, counts)


@lru_cache(maxsize=32)
def _blank(n_classes: int) -> Predictor:
    stack = fit_stack(None, shipped_defaults().weights(n_classes, 0), n_classes)
    return predictor(Evidence.blank(n_classes), stack, None)


def predictor(evidence: Evidence, stack: Stack, network: Network | None) -> Predictor:
    def predict(annotations: Annotations, counts: CountsSource) -> Floats:
        logits = [
            stack.logits(evidence.scores(part, counts, network), part.per_task)
            for part in annotations.chunks()
        ]
        probabilities = softmax(np.concatenate(logits))
        probabilities[annotations.per_task == 0] = evidence.gold_class_prior
        return probabilities

    return predict
