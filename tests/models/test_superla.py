import sys

import numpy as np
import pytest
import torch

from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.metrics import score
from labelfuse_models.core.model import Training
from labelfuse_models.errors import MissingExtra, ModelError, TooLittleData
from labelfuse_models.kinds.classes import registry
from labelfuse_models.kinds.classes.superla import export
from labelfuse_models.kinds.classes.superla.inputs import (
    MAX_PADDED_CELLS,
    accuracy_vectors,
    padded_batches,
)
from labelfuse_models.kinds.classes.superla.network import SuperLA
from tests.support import crowds


@pytest.fixture(scope="module")
def model():
    return registry.fit("superla", crowds.mixed_crowd(), Training())


def random_network(seed=0):
    torch.manual_seed(seed)
    network = SuperLA(torch.tensor([0.5, 0.25, 0.25]), n_classes=2).eval()
    torch.nn.init.normal_(network.hidden_from_multi_hot)
    return network


def test_accuracy_vectors():
    annotations = crowds.dataset("t1:a=x t2:a=x,b=z", "xyz").annotations
    vectors = accuracy_vectors(annotations, np.array([0.8, 0.8, 0.5]))
    np.testing.assert_allclose(vectors, [[0.8, 0.1, 0.1, 0.4], [1.05, 0.35, 0.6, 0.9]], rtol=1e-6)


@torch.no_grad()
def test_the_network_is_the_papers_with_weights_shared_between_positions():
    network, width = random_network(), 3
    embeddings = network.embeddings
    # Annotator 0 (accuracy 0.8) chose class 1, and annotator 2 (accuracy 0.5) chose class 0.
    accuracy = torch.tensor([[0.2, 0.8, 0.4], [0.5, 0.5, 0.5], [0, 0, 0]])
    by_class = torch.zeros(2, width, 8)
    by_class[1, 0], by_class[0, 0] = embeddings[0], embeddings[2]
    multi_hot = torch.tensor([[0.0, 0, 1], [1, 0, 0]])

    per_class = network.first_from_embeddings.weight.reshape(2, 16, 8)
    first_weight = torch.cat(
        [network.first_from_accuracy.weight] * width
        + [per_class[0]] * width
        + [per_class[1]] * width,
        dim=1,
    )
    padded = torch.cat([accuracy.flatten(), by_class.flatten()])
    first = torch.relu(first_weight @ padded + network.first_from_accuracy.bias)
    multi_hot_weight = network.hidden_from_multi_hot.permute(2, 1, 0).flatten(1)
    hidden_weight = torch.cat([network.hidden_from_first.weight, multi_hot_weight], dim=1)
    hidden = (
        hidden_weight @ torch.cat([first, multi_hot.flatten()]) + network.hidden_from_first.bias
    )

    ours = network(accuracy.sum(dim=0, keepdim=True), torch.tensor([1, 4]), torch.tensor([0]))
    torch.testing.assert_close(ours[0], network.output(hidden))


def test_it_learns_whom_to_trust(model):
    unseen = crowds.mixed_crowd(n_tasks=1000, seed=1)
    inputs = (unseen.annotations, counts_in(unseen))
    ours = score(registry.load(model, "cpu")(*inputs), unseen.gold)
    vote = score(registry.UNTRAINED["majority"](*inputs), unseen.gold)
    assert ours.accuracy > vote.accuracy + 0.05
    assert ours.ece < 0.06


def test_training_repeats_with_its_seed_whatever_the_tasks_are_called(model):
    annotations, gold = crowds.as_rows(crowds.mixed_crowd())
    renamed = crowds.dataset(
        [one | {"task": one["task"][::-1]} for one in annotations],
        "xyz",
        {one["task"][::-1]: one["label"] for one in gold},
    )
    graphs = [registry.fit("superla", renamed, Training(seed=n)).arrays["graph"] for n in (0, 1)]
    assert graphs[0].tobytes() == model.arrays["graph"].tobytes()
    assert graphs[1].tobytes() != model.arrays["graph"].tobytes()


def test_an_export_that_differs_from_torch_is_refused():
    graph = export.export(random_network(seed=0))
    assert b"site-packages" not in graph
    with pytest.raises(ModelError, match="differs from torch"):
        export.check(graph, random_network(seed=1))


def test_one_long_task_does_not_widen_every_batch():
    per_task = np.array([5000, 0, *[3] * 10_000])
    batches = list(padded_batches(per_task, np.arange(per_task.sum())))
    assert sum(votes.size for _, votes, _ in batches) < 2 * MAX_PADDED_CELLS
    used = np.concatenate([votes[mask > 0] for _, votes, mask in batches])
    assert sorted(used) == list(range(per_task.sum()))


def test_too_little_gold_says_how_much_is_needed():
    with pytest.raises(TooLittleData, match=r"at least 20 .* there are 12; add gold for 8 more"):
        registry.fit("superla", crowds.mixed_crowd(n_tasks=12), Training())


def test_without_torch_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(
        sys.modules, "labelfuse_models.kinds.classes.superla.training", raising=False
    )
    with pytest.raises(MissingExtra, match=r"needs torch.*\[train\]"):
        registry.fit("superla", crowds.mixed_crowd(), Training())
