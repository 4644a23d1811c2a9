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
        self.first_from_accuracy = nn.Linear(n_classes + 1, FIRST_WIDTH)
        self.hidden_from_first = nn.Linear(FIRST_WIDTH, HIDDEN_WIDTH)
        self.dropout = nn.Dropout(DROPOUT)
        self.output = nn.Linear(HIDDEN_WIDTH, n_classes)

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
        from_embeddings, from_multi_hot = summed[:, :FIRST_WIDTH], summed[:, FIRST_WIDTH:]
        first = functional.relu(self.first_from_accuracy(accuracy) + from_embeddings)
        logits: Tensor = self.output(self.dropout(self.hidden_from_first(first) + from_multi_hot))
        return logits
