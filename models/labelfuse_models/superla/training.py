"""Train SuperLA on the tasks that have gold."""

import copy
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from labelfuse_models.data import Annotations, Floats, History, Indices
from labelfuse_models.model import Model, Training
from labelfuse_models.superla.export import export
from labelfuse_models.superla.inputs import accuracy_vectors
from labelfuse_models.superla.network import SuperLA

LEARNING_RATE = 1e-3
WEIGHT_DECAY = 1e-3
BATCH_SIZE = 1024
PASSES_PER_EPOCH = 10
PATIENCE = 5
VALIDATION_SHARE = 0.2

# With little gold an epoch is one step, and five unlucky steps would keep an untrained network.
STEPS_BEFORE_STOPPING = 100
# An annotator's accuracy starts from this many annotations at the crowd's accuracy.
ACCURACY_PRIOR_STRENGTH = 2
SHORT_TASK_PERCENTILE = 5


@dataclass(frozen=True)
class _Examples:
    accuracy: NDArray[np.float32]
    votes: Indices
    per_task: Indices
    starts: Indices
    gold: Indices

    def loss(self, network: SuperLA, tasks: Indices) -> Tensor:
        lengths = self.per_task[tasks]
        starts = np.cumsum(lengths) - lengths
        entries = np.repeat(self.starts[tasks] - starts, lengths) + np.arange(lengths.sum())
        inputs = map(torch.from_numpy, (self.accuracy[tasks], self.votes[entries], starts))
        return functional.cross_entropy(network(*inputs), torch.from_numpy(self.gold[tasks]))


def train(history: History, training: Training) -> Model:
    annotations = history.annotations.of_tasks(history.has_gold)
    gold = history.gold[history.has_gold]
    random = np.random.default_rng(training.seed)
    shuffled = _shuffle_by_content(annotations, gold, random)
    validation, train_tasks = np.split(shuffled, [math.ceil(len(gold) * VALIDATION_SHARE)])

    in_training = np.isin(annotations.task, train_tasks)
    known, work = np.unique(annotations.annotator[in_training], return_counts=True)
    row = np.full(len(annotations.annotators), len(known))
    row[known] = np.arange(len(known))
    annotator = row[annotations.annotator]
    right = annotations.label == gold[annotations.task]
    accuracy = _accuracy(annotator[in_training], right[in_training], work)

    per_task = annotations.per_task
    examples = _Examples(
        accuracy=accuracy_vectors(annotations, accuracy[annotator]),
        votes=annotator * annotations.n_classes + annotations.label,
        per_task=per_task,
        starts=np.cumsum(per_task) - per_task,
        gold=gold,
    )
    # One CPU thread suits a network this small, and makes a seed repeat exactly.
    torch.set_num_threads(1)
    torch.manual_seed(training.seed)
    network = SuperLA(torch.from_numpy(work / work.sum()).float(), annotations.n_classes)
    _optimise(network, examples, train_tasks, validation, random, training.between(0, 0.8))

    arrays: dict[str, NDArray[Any]] = {
        "graph": np.frombuffer(export(network), dtype=np.uint8),
        "accuracy": accuracy,
        "familiar_lengths": np.percentile(per_task, [SHORT_TASK_PERCENTILE, 100], method="lower"),
    }
    training.progress(1)
    names = tuple(annotations.annotators[index] for index in known)
    return Model("superla", annotations.classes, names, arrays)


def _shuffle_by_content(
    annotations: Annotations, gold: Indices, random: np.random.Generator
) -> Indices:
    """A seeded order of the tasks that depends on their annotations and not on their names."""
    keys = random.random((len(annotations.annotators), annotations.n_classes))
    task_keys = np.bincount(annotations.task, keys[annotations.annotator, annotations.label])
    return random.permutation(np.lexsort((gold, task_keys)))


def _accuracy(annotator: Indices, right: NDArray[np.bool_], work: Indices) -> Floats:
    """Each known annotator's accuracy, then the crowd's for the unknown one."""
    crowd = right.mean()
    hits = np.bincount(annotator, right) + ACCURACY_PRIOR_STRENGTH * crowd
    return np.append(hits / (work + ACCURACY_PRIOR_STRENGTH), crowd)


def _optimise(
    network: SuperLA,
    examples: _Examples,
    train_tasks: Indices,
    validation: Indices,
    random: np.random.Generator,
    training: Training,
) -> None:
    """Leave the network at its best epoch, in evaluation mode."""
    optimiser = torch.optim.AdamW(
        network.parameters(), lr=LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True
    )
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
