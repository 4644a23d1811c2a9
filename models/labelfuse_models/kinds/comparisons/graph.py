"""Items joined by the pairs that were compared, and Gaussian inference over those edges."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.data import CHUNK_CELLS, Floats, Indices

LARGEST_INVERTED = 1000


@dataclass(frozen=True)
class Graph:
    """Each edge is a distinct pair, and its `precision` says how well its difference is known."""

    n_items: int
    first: Indices
    second: Indices

    @cached_property
    def component(self) -> Indices:
        """Each item's connected part, with 0 the largest."""
        from scipy.sparse.csgraph import connected_components

        _, found = connected_components(self._adjacency(np.ones(len(self.first))), directed=False)
        by_size = np.argsort(-np.bincount(found), kind="stable")
        return np.asarray(np.argsort(by_size)[found])

    def gathered(self, to_first: Floats, to_second: Floats) -> Floats:
        """Sum over each item's edges."""
        total = np.bincount(self.first, to_first, self.n_items)
        return np.asarray(total + np.bincount(self.second, to_second, self.n_items), np.float64)

    def scores(self, precision: Floats, pull: Floats, variance: float, start: Floats) -> Floats:
        """The posterior means, by conjugate gradients. `pull` is precision times difference."""
        from scipy.sparse.linalg import LinearOperator, cg

        half, shape = self._adjacency(precision), (self.n_items, self.n_items)
        other_half, diagonal = half.T, self.gathered(precision, precision) + 1 / variance
        system = LinearOperator(
            shape, lambda x: diagonal * x - half @ x - other_half @ x, dtype=float
        )
        scaling = LinearOperator(shape, lambda x: x / diagonal, dtype=float)
        step, _ = cg(
            system, self.gathered(pull, -pull) - system @ start, rtol=0.01, maxiter=200, M=scaling
        )
        return self._centred(start + step)

    def cavities(self, precision: Floats, variance: float, before: Floats) -> Floats:
        """(2, edges): each end's precision without that edge, after one more round of messages."""
        received = precision * before[::-1] / (precision + before[::-1])
        total = self.gathered(received[0], received[1]) + 1 / variance
        return np.stack([total[self.first], total[self.second]]) - received

    def score_variances(self, precision: Floats, variance: float, cavities: Floats) -> Floats:
        """Give each score's variance about its component's mean. A lone item has the prior's."""
        received = precision * cavities[::-1] / (precision + cavities[::-1])
        found = 1 / (self.gathered(received[0], received[1]) + 1 / variance)
        size = np.bincount(self.component)[self.component]
        # Belief propagation sees the uncertainty of a component's mean only where it has no loops.
        n_edges = np.bincount(self.component[self.first], minlength=self.n_items)[self.component]
        found -= np.where((n_edges < size) & (size > 1), variance / size, 0)
        for items, laplacians in self._small_components(precision):
            n = items.shape[1]
            covariance = np.linalg.inv(laplacians + np.eye(n) / variance)
            found[items] = np.diagonal(covariance, axis1=1, axis2=2) - variance / n
        return np.maximum(found, 1e-12)

    def _small_components(self, precision: Floats) -> Iterator[tuple[Indices, Floats]]:
        """Batches of components of one size: their items, and their dense Laplacians."""
        sizes, by_component = np.bincount(self.component), np.argsort(self.component, kind="stable")
        starts = np.cumsum(sizes) - sizes
        place = np.argsort(by_component) - starts[self.component]
        part = self.component[self.first]
        for size in np.unique(sizes[(sizes > 1) & (sizes <= LARGEST_INVERTED)]):
            alike = np.flatnonzero(sizes == size)
            for batch in np.array_split(alike, -(-len(alike) // (CHUNK_CELLS // size**2))):
                edges = np.flatnonzero((part >= batch[0]) & (part <= batch[-1]))
                tables = np.zeros((len(batch), size, size))
                ends = place[self.first[edges]], place[self.second[edges]]
                tables[part[edges] - batch[0], *ends] = precision[edges]
                tables = tables + tables.transpose(0, 2, 1)
                items = by_component[starts[batch, None] + np.arange(size)]
                yield items, tables.sum(axis=2, keepdims=True) * np.eye(size) - tables

    def _adjacency(self, weights: Floats) -> coo_array:
        return coo_array((weights, (self.first, self.second)), shape=(self.n_items, self.n_items))

    def _centred(self, scores: Floats) -> Floats:
        means = np.bincount(self.component, scores) / np.bincount(self.component)
        return np.asarray(scores - means[self.component])
