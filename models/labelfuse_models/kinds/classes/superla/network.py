"""The SuperLA network (Liu et al.) in torch.

The paper zero-pads a task's annotations to a fixed width and trains on shuffles of them. Here
the first layer's weights are shared between positions, which is what the shuffles approximate.
The layer becomes a sum over annotations, so their order and number are free.

A vote is `annotator * classes + label`. The last annotator stands for everyone unknown.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

EMBEDDING_SIZE = 8
FIRST_WIDTH = 16
HIDDEN_WIDTH = 8
DROPOUT = 0.5


class Head(nn.Module):
    """The layers from a task's summed inputs to its logits."""

    def __init__(self, n_classes: int) -> None:
        super().__init__()
        self.first_from_accuracy = nn.Linear(n_classes + 1, FIRST_WIDTH)
        self.hidden_from_first = nn.Linear(FIRST_WIDTH, HIDDEN_WIDTH)
        self.dropout = nn.Dropout(DROPOUT)
        self.output = nn.Linear(HIDDEN_WIDTH, n_classes)

    def forward(self, accuracy: Tensor, summed_votes: Tensor) -> Tensor:
        from_embeddings = summed_votes[:, :FIRST_WIDTH]
        from_multi_hot = summed_votes[:, FIRST_WIDTH:]
        first = functional.relu(self.first_from_accuracy(accuracy) + from_embeddings)
        logits: Tensor = self.output(self.dropout(self.hidden_from_first(first) + from_multi_hot))
        return logits


class SuperLA(nn.Module):
    share_of_work: Tensor

    def __init__(self, share_of_work: Tensor, n_classes: int) -> None:
        """`share_of_work` holds each known annotator's share of the training annotations."""
        super().__init__()
        n_annotators = len(share_of_work)
        self.register_buffer("share_of_work", share_of_work)
        self.embeddings = nn.Parameter(0.1 * torch.randn(n_annotators, EMBEDDING_SIZE))
        self.first_from_embeddings = nn.Linear(EMBEDDING_SIZE, n_classes * FIRST_WIDTH, bias=False)
        self.hidden_from_multi_hot = nn.Parameter(
            torch.zeros(n_annotators, n_classes, HIDDEN_WIDTH)
        )
        self.head = Head(n_classes)

    def vote_table(self) -> Tensor:
        """What each possible vote adds to the first and the hidden layer, a row per vote."""
        from_embeddings = self.first_from_embeddings(self.embeddings).unflatten(
            1, (-1, FIRST_WIDTH)
        )
        known = torch.cat([from_embeddings, self.hidden_from_multi_hot], dim=2)
        average_annotator = torch.tensordot(self.share_of_work, known, dims=1)
        return torch.cat([known, average_annotator[None]]).flatten(0, 1)

    def forward(self, accuracy: Tensor, votes: Tensor, task_starts: Tensor) -> Tensor:
        summed = functional.embedding_bag(votes, self.vote_table(), task_starts, mode="sum")
        logits: Tensor = self.head(accuracy, summed)
        return logits


class PaddedSuperLA(nn.Module):
    """The trained network over padded rows. `EmbeddingBag` would export as a slow ONNX loop."""

    table: Tensor

    def __init__(self, trained: SuperLA) -> None:
        super().__init__()
        self.register_buffer("table", trained.vote_table().detach())
        self.head = trained.head

    def forward(self, accuracy: Tensor, votes: Tensor, weights: Tensor) -> Tensor:
        summed = (functional.embedding(votes, self.table) * weights.unsqueeze(-1)).sum(dim=1)
        logits: Tensor = self.head(accuracy, summed)
        return logits
