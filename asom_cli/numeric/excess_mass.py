"""Modes of a nearest-neighbour density estimate, measured by excess mass (Müller and Sawitzki 1991).

A mode's excess mass is the weight of its samples above the density of its highest saddle point. It is small both
for a few outliers and for a random fluctuation within a large cluster.
"""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from asom_cli.numeric.arrays import Labels
from asom_cli.numeric.graph import NeighbourGraph, compute_merge_totals, cut_tree


class DensityTree:
    """The minimum spanning tree of a connected `graph` under the mutual reachability distance.

    The density is the core distance, over `n_neighbours`, to the power of -`dimension`. Only mass above
    `saddle_factor` times the saddle's density is excess.

    Attributes
    ----------
    excess_masses : ndarray of shape (n_samples - 1,)
        For each tree edge, the excess mass of the smaller of the two modes that it joins.
    """

    def __init__(
        self, graph: NeighbourGraph, n_neighbours: int, dimension: float = 2, saddle_factor: float = 1
    ) -> None:
        self.graph = graph
        core_distances, reachabilities = graph.compute_reachability_distances(n_neighbours)
        self.tree = minimum_spanning_tree(graph.build_adjacency_matrix(reachabilities)).tocoo()
        self.volumes, self.edge_volumes, tree_volumes = (
            (distances / np.median(core_distances)).clip(1e-6, 1e6) ** dimension
            for distances in (core_distances, reachabilities, self.tree.data)
        )
        order = np.argsort(self.tree.data, kind="stable")
        edges = np.column_stack([self.tree.row, self.tree.col])[order]
        masses, volumes = (
            compute_merge_totals(edges, graph.weights),
            compute_merge_totals(edges, graph.weights * self.volumes),
        )
        self.excess_masses = np.empty(len(order))
        self.excess_masses[order] = (masses - saddle_factor * volumes / tree_volumes[order, None]).min(axis=1)

    def split_modes(self, n_clusters: int) -> Labels:
        """Cut the tree at its `n_clusters` - 1 largest excess masses (Stuetzle and Nugent 2010)."""
        return cut_tree(self.tree, self.excess_masses, n_clusters)

    def compute_separation(self, labels: Labels) -> float:
        """Return the total excess mass of the clusters of any partition, as a fraction of the weight."""
        source_labels, target_labels = labels[self.graph.edge_sources], labels[self.graph.edge_targets]
        is_cut, saddle_volumes = source_labels != target_labels, np.full(labels.max() + 1, np.inf)
        for endpoint_labels in (source_labels, target_labels):
            np.minimum.at(saddle_volumes, endpoint_labels[is_cut], self.edge_volumes[is_cut])
        excess = np.maximum(1 - self.volumes / saddle_volumes[labels], 0)
        return float(np.average(excess, weights=self.graph.weights))
