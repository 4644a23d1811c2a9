"""Train SuperLA on tasks that all have gold and annotations."""

import copy
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.data import Annotations, Floats, Indices, Mask, spans
from labelfuse_models.core.model import Model, Training
from labelfuse_models.inference.runtime import open_session
from labelfuse_models.kinds.classes.superla.export import export
from labelfuse_models.kinds.classes.superla.inputs import Encoder, accuracy_vectors
from labelfuse_models.kinds.classes.superla.network import SuperLA

LEARNING_RATE = 1e-3
WEIGHT_DECAY = 1e-3
BATCH_SIZE = 1024
PASSES_PER_EPOCH = 10
PATIENCE = 5

# With little gold an epoch is one step, and five unlucky steps would keep an untrained network.
STEPS_BEFORE_STOPPING = 100
# An annotator's accuracy starts from this many annotations at the crowd's accuracy.
ACCURACY_PRIOR_STRENGTH = 2
SHORT_TASK_PERCENTILE = 5


@dataclass(frozen=True)
class _Examples:
    annotations: Annotations
    accuracy: NDArray[np.float32]
    votes: Indices
    gold: Indices

    def loss(self, network: SuperLA, tasks: Indices) -> Tensor:
        lengths = self.annotations.per_task[tasks]
        votes = self.votes[spans(self.annotations.starts[tasks], lengths)]
        inputs = map(torch.from_numpy, (self.accuracy[tasks], votes, np.cumsum(lengths) - lengths))
        return functional.cross_entropy(network(*inputs), torch.from_numpy(self.gold[tasks]))


@dataclass(frozen=True)
class Trained:
    network: SuperLA
    encoder: Encoder

    def logits(self, annotations: Annotations) -> Floats:
        """Give the logits that the served model would."""
        run = self._session.run
        return self.encoder.logits(annotations, lambda inputs: run(None, inputs)[0])

    @cached_property
    def _graph(self) -> bytes:
        return export(self.network)

    @cached_property
    def _session(self) -> Any:
        return open_session(self._graph, "cpu")

    def exported(self, classes: tuple[str, ...]) -> Model:
        arrays: dict[str, NDArray[Any]] = {
            "graph": np.frombuffer(self._graph, dtype=np.uint8),
            "accuracy": self.encoder.accuracy,
            "familiar_lengths": self.encoder.familiar_lengths,
        }
        return Model("superla", classes, self.encoder.annotators, arrays)


def train(annotations: Annotations, gold: Indices, validation: Mask, training: Training) -> Trained:
    """Train on the tasks outside `validation`, and stop by the loss on those in it."""
    in_training = ~validation[annotations.task]
    known, work = np.unique(annotations.annotator[in_training], return_counts=True)
    row = np.full(len(annotations.annotators), len(known))
    row[known] = np.arange(len(known))
    annotator = row[annotations.annotator]
    right = annotations.label == gold[annotations.task]
    accuracy = _accuracy(annotator[in_training], right[in_training], work)
    examples = _Examples(
        annotations,
        accuracy=accuracy_vectors(annotations, accuracy[annotator]),
        votes=annotator * annotations.n_classes + annotations.label,
        gold=gold,
    )
    # One CPU thread suits a network this small, and makes a seed repeat exactly.
    torch.set_num_threads(1)
    torch.manual_seed(training.seed)
    network = SuperLA(torch.from_numpy(work / work.sum()).float(), annotations.n_classes)
    _optimise(network, examples, np.flatnonzero(~validation), np.flatnonzero(validation), training)

    lengths = np.percentile(annotations.per_task, [SHORT_TASK_PERCENTILE, 100], method="lower")
    names = tuple(annotations.annotators[index] for index in known)
    return Trained(network, Encoder(names, accuracy, lengths))


def _accuracy(annotator: Indices, right: Mask, work: Indices) -> Floats:
    """Each known annotator's accuracy, then the crowd's for the unknown one."""
    crowd = right.mean()
    hits = np.bincount(annotator, right) + ACCURACY_PRIOR_STRENGTH * crowd
    return np.append(hits / (work + ACCURACY_PRIOR_STRENGTH), crowd)


def _optimise(
    network: SuperLA,
    examples: _Examples,
    train_tasks: Indices,
    validation: Indices,
    training: Training,
) -> None:
    """Leave the network at its best epoch, in evaluation mode."""
    optimiser = torch.optim.AdamW(
        network.parameters(), lr=LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True
    )
    random = np.random.default_rng(training.seed)
    steps_per_epoch = math.ceil(len(train_tasks) * PASSES_PER_EPOCH / BATCH_SIZE)
    best_loss, best_epoch, best_state = math.inf, 0, network.state_dict()
    for epoch in range(training.max_epochs):
        network.train()
        order = random.permutation(np.tile(train_tasks, PASSES_PER_EPOCH))
        for step in range(steps_per_epoch):
            optimiser.zero_grad()
            loss = examples.loss(network, order[step * BATCH_SIZE : (step + 1) * BATCH_SIZE])
            torch.autograd.backward(loss)
            optimiser.step()
            # The number of epochs is unknown ahead, so progress nears 1 without reaching it.
            epochs_done = epoch + step / steps_per_epoch
            training.progress(epochs_done / (epochs_done + 20))

        network.eval()
        with torch.no_grad():
            validation_loss = examples.loss(network, validation).item()
        if validation_loss < best_loss or (epoch + 1) * steps_per_epoch <= STEPS_BEFORE_STOPPING:
            best_loss, best_epoch = validation_loss, epoch
            best_state = copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= PATIENCE:
            break
    network.load_state_dict(best_state)
