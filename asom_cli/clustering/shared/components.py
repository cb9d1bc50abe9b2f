"""Clusters as the connected components of a graph, at every threshold level."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from asom_cli.clustering.shared.search import SettingCandidate
from asom_cli.numeric.arrays import Labels, Matrix, Vector
from asom_cli.numeric.graph import compute_merge_totals, label_connected_components


def label_large_components(component_labels: Labels, weights: Vector, min_weight: float) -> Labels:
    """Relabel the components by decreasing weight. Those that are empty or below `min_weight` are labelled -1."""
    component_weights = np.bincount(component_labels, weights)
    rank = np.argsort(np.argsort(-component_weights, kind="stable"))
    return np.where((component_weights >= min_weight) & (component_weights > 0), rank, -1)[component_labels]


class ComponentHierarchy:
    """A graph filtration: node i exists from level `births[i]`, and edge j from level `levels[j]`.

    An edge's level is at least the birth levels of its nodes. If `births` is None, every node exists from level 0.
    """

    def __init__(self, weights: Vector, edges: Labels, levels: Vector, births: Vector | None = None) -> None:
        self.weights, self.is_density_based = weights, births is not None
        self.births = np.zeros(len(weights)) if births is None else births
        # Use ranks as edge lengths, because scipy treats a length of 0 as a missing edge.
        unique_levels, ranks = np.unique(levels, return_inverse=True)
        tree = minimum_spanning_tree(
            sparse.coo_array((ranks + 1.0, tuple(edges.T)), (len(weights),) * 2)
        ).tocoo()
        order = np.argsort(tree.data, kind="stable")
        self.edges = np.column_stack([tree.row, tree.col])[order]
        self.levels = unique_levels[tree.data[order].astype(np.intp) - 1]

    def get_labels(self, level: float, min_weight: float, nodes: Labels | slice = slice(None)) -> Labels:
        """Return the cluster labels of `nodes`: the components at `level` with at least `min_weight`."""
        component_labels = label_connected_components(self.edges[self.levels <= level], len(self.weights))
        return label_large_components(component_labels, self.weights * (self.births <= level), min_weight)[
            nodes
        ]

    def generate_candidates(
        self, parameter: float, min_weights: Vector, nodes: Labels, fixed_level: float | None = None
    ) -> Iterator[SettingCandidate]:
        """Yield a candidate for each range of levels with a constant cluster count, at its highest level.

        That level has the highest coverage. `fixed_level` restricts the search to one level. Candidates label `nodes`.
        """
        events = np.concatenate([self.births, self.levels])
        order = np.argsort(events, kind="stable")
        levels = np.unique(events) if fixed_level is None else np.array([fixed_level])
        event_counts = np.searchsorted(events[order], levels, side="right")
        merged_weights = compute_merge_totals(self.edges, self.weights)
        for min_weight in min_weights:
            counts, coverage = (
                np.concatenate([[0], np.cumsum(increments[order])])[event_counts]
                for increments in self._compute_increments(merged_weights, min_weight)
            )
            coverage = coverage / self.weights.sum()
            end_indices = np.flatnonzero(np.diff(counts, append=-1))
            for start, end in zip(np.concatenate([[0], end_indices[:-1] + 1]), end_indices, strict=True):
                if self.is_density_based:
                    persistence = coverage[end] ** 2 - coverage[start] ** 2
                else:
                    next_level = levels[min(int(end) + 1, len(levels) - 1)]
                    persistence = (
                        coverage[end] ** 4 * np.log(next_level / levels[start]) if levels[start] else 0
                    )
                labels = partial(self.get_labels, levels[end], min_weight, nodes)
                yield SettingCandidate(
                    (parameter, levels[end], min_weight), int(counts[end]), coverage[end], persistence, labels
                )

    def _compute_increments(self, merged_weights: Matrix, min_weight: float) -> tuple[Vector, Vector]:
        """Return the change in cluster count and in clustered weight caused by each node, then by each edge."""
        new_weights = np.concatenate([self.weights, merged_weights.sum(axis=1)])
        old_weights = np.vstack([np.zeros((len(self.weights), 2)), merged_weights])
        is_cluster, was_cluster = new_weights >= min_weight, (old_weights >= min_weight) & (old_weights > 0)
        return is_cluster - was_cluster.sum(axis=1), new_weights * is_cluster - (
            old_weights * was_cluster
        ).sum(axis=1)
