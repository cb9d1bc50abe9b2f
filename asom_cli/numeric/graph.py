"""The k-nearest-neighbour graph, minimum spanning trees and connected components."""

from collections.abc import Callable
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform
from sklearn.neighbors import NearestNeighbors

from asom_cli.numeric.arrays import Labels, Matrix, Vector

N_NEIGHBOURS = 10
"""The number of neighbours from which a local density is estimated."""
N_LANDMARKS = 300
GRAPH_KD_TREE_MAX_FEATURES = 5
"""Up to this `n_features`, a k-d tree finds neighbours faster than brute force."""
POSITIVE_FLOOR = 1e-12
"""The floor of edge lengths and denominators. scipy's sparse graphs treat a length of 0 as a missing edge."""
LABEL_PROPAGATION_MAX_ITER = 5


class NeighbourGraph:
    """The directed k-nearest-neighbour graph of weighted points, with k = min(max_neighbours, n_points // 4).

    `neighbour_indices` and `distances` have shape (n_points, k). Edge i goes from `edge_sources[i]` to
    `edge_targets[i]`, and has length `edge_lengths[i]`.
    """

    def __init__(
        self,
        points: Matrix,
        weights: Vector,
        max_neighbours: int,
        kd_tree_max_features: int = GRAPH_KD_TREE_MAX_FEATURES,
    ) -> None:
        self.points, self.weights, self.n_points = points, weights, len(points)
        n_neighbours = min(max_neighbours, max(self.n_points // 4, 1))
        self.distances, self.neighbour_indices = np.zeros((1, 1)), np.zeros((1, 1), np.intp)
        if self.n_points > 1:
            algorithm = "kd_tree" if points.shape[1] <= kd_tree_max_features else "brute"
            search = NearestNeighbors(n_neighbors=n_neighbours, algorithm=algorithm)
            self.distances, self.neighbour_indices = search.fit(points).kneighbors()
        self.edge_sources = np.repeat(np.arange(self.n_points), n_neighbours)
        self.edge_targets, self.edge_lengths = self.neighbour_indices.ravel(), self.distances.ravel()

    def build_adjacency_matrix(self, edge_values: Vector) -> sparse.csr_array:
        """Return the adjacency matrix of shape (n_points, n_points) whose entries are `edge_values`."""
        return sparse.csr_array(
            (edge_values, (self.edge_sources, self.edge_targets)), (self.n_points, self.n_points)
        )

    def build_affinity_matrix(self, n_neighbours: int) -> sparse.csr_array:
        """Return the symmetric affinity matrix of a locally scaled Gaussian kernel.

        The scale of a point is its mean distance to its `n_neighbours` nearest neighbours.
        """
        local_scales = self.distances[:, :n_neighbours].mean(axis=1)
        scaled_squares = self.edge_lengths**2 / (
            local_scales[self.edge_sources] * local_scales[self.edge_targets]
        )
        # The second term keeps the affinity positive where the exponential underflows.
        kernel = np.exp(-scaled_squares) + 1e-6 / (1 + scaled_squares)
        directed_affinity = self.build_adjacency_matrix(
            kernel * self.weights[self.edge_sources] * self.weights[self.edge_targets]
        )
        return directed_affinity + directed_affinity.T

    def compute_reachability_distances(self, n_neighbours: int) -> tuple[Vector, Vector]:
        """Return the core distance of each point and the mutual reachability distance of each edge.

        The core distance is the mean distance to `n_neighbours` neighbours, divided by the square root of the
        local sample weight. The density is its inverse square.
        """
        weight_scales = np.sqrt(
            (self.weights + self.weights[self.neighbour_indices[:, :n_neighbours]].mean(axis=1)) / 2
        )
        core_distances = self.distances[:, :n_neighbours].mean(axis=1) / weight_scales
        edge_distances = self.edge_lengths / np.minimum(
            weight_scales[self.edge_sources], weight_scales[self.edge_targets]
        )
        max_core_distances = np.maximum(core_distances[self.edge_sources], core_distances[self.edge_targets])
        # The last term breaks ties in favour of short edges.
        return core_distances, np.maximum(max_core_distances, edge_distances) + 1e-3 * edge_distances

    def estimate_dimension(self) -> float:
        """Return the intrinsic dimension of the points (Levina and Bickel 2004). Distances must be positive."""
        inverse_dimension = np.log(self.distances[:, -1:] / self.distances).mean()
        return float(1 / max(inverse_dimension, 1 / (self.points.shape[1] + 1)))

    def connect_components(self) -> Self:
        """Make all edge lengths positive, and join the connected components by a spanning tree of landmarks."""
        self.distances, self.edge_lengths = (
            np.maximum(self.distances, POSITIVE_FLOOR),
            np.maximum(self.edge_lengths, POSITIVE_FLOOR),
        )
        n_components, component_labels = connected_components(
            self.build_adjacency_matrix(self.edge_lengths), directed=False
        )
        if n_components == 1:
            return self
        strided_indices = np.arange(0, self.n_points, self.n_points // N_LANDMARKS + 1)
        landmarks = np.union1d(np.unique(component_labels, return_index=True)[1], strided_indices)
        landmark_distances = squareform(pdist(self.points[landmarks]) + POSITIVE_FLOOR)
        tree = minimum_spanning_tree(sparse.csr_array(landmark_distances)).tocoo()
        sources, targets = landmarks[tree.row], landmarks[tree.col]
        is_bridge = component_labels[sources] != component_labels[targets]
        self.edge_sources = np.append(self.edge_sources, sources[is_bridge])
        self.edge_targets = np.append(self.edge_targets, targets[is_bridge])
        self.edge_lengths = np.append(self.edge_lengths, tree.data[is_bridge])
        return self


def build_membership_matrix(labels: Labels) -> sparse.csr_array:
    """Return the one-hot encoding of `labels`, with shape (n_points, n_groups)."""
    return sparse.csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))


def sum_affinities_by_group(affinities: sparse.csr_array, labels: Labels) -> sparse.csr_array:
    """Return the sum of `affinities` between each pair of groups, with shape (n_groups, n_groups)."""
    one_hot = build_membership_matrix(labels)
    return one_hot.T.tocsr() @ (affinities @ one_hot)


def smooth_labels(affinities: sparse.csr_array, labels: Labels) -> Labels:
    """Return `labels` after label propagation on `affinities`, stopping before any cluster becomes empty."""
    for _ in range(LABEL_PROPAGATION_MAX_ITER):
        new_labels = (affinities @ np.eye(labels.max() + 1)[labels]).argmax(axis=1)
        if (new_labels == labels).all() or len(np.unique(new_labels)) <= labels.max():
            break
        labels = new_labels
    return labels


def label_connected_components(edges: Labels, n_nodes: int) -> Labels:
    """Return the connected-component label of each node. `edges` has shape (n_edges, 2)."""
    graph = sparse.coo_array((np.ones(len(edges), bool), tuple(edges.T)), (n_nodes, n_nodes))
    return connected_components(graph, directed=False)[1]


def cut_tree(tree: sparse.coo_array, edge_values: Vector, n_clusters: int) -> Labels:
    """Return the component labels of `tree` without its `n_clusters - 1` edges of largest `edge_values`."""
    remaining_edges = np.argsort(-edge_values, kind="stable")[n_clusters - 1 :]
    return label_connected_components(np.column_stack([tree.row, tree.col])[remaining_edges], tree.shape[0])


def build_minimum_spanning_tree(
    points: Matrix, compute_lengths: Callable[[Matrix, Vector], Vector]
) -> tuple[Labels, Vector]:
    """Return the edges and edge lengths of the minimum spanning tree of `points`, by Prim's algorithm.

    Memory is linear in n_points. `compute_lengths(offsets, upper_bounds)` receives offsets of shape
    (n_features, n) and returns their n lengths. For a length that is at least its upper bound, it may return
    any value that is at least that bound.
    """
    n_points = len(points)
    columns, min_lengths = np.array(points.T, np.float64, order="C"), np.full(n_points, np.inf)
    edges, next_index = np.tile(np.arange(n_points)[:, None], 2), 0
    # A point that joins the tree is swapped to the end, so the remaining points stay contiguous.
    for n_remaining in range(n_points - 1, 0, -1):
        new_point = columns[:, next_index].copy()
        columns[:, next_index] = columns[:, n_remaining]
        edges[next_index], edges[n_remaining] = edges[n_remaining].copy(), edges[next_index].copy()
        min_lengths[next_index], min_lengths[n_remaining] = min_lengths[n_remaining], min_lengths[next_index]
        upper_bounds = min_lengths[:n_remaining]
        lengths = compute_lengths(columns[:, :n_remaining] - new_point[:, None], upper_bounds)
        np.copyto(edges[:n_remaining, 1], edges[n_remaining, 0], where=lengths < upper_bounds)
        next_index = int(np.minimum(upper_bounds, lengths, out=upper_bounds).argmin())
    return edges[:-1], min_lengths[:-1]


def compute_merge_totals(edges: Labels, node_values: Vector) -> Matrix:
    """Return the sums of `node_values` over the two components that each edge merges, with shape (n_edges, 2).

    `edges` form a forest, and are added in order to a union-find structure.
    """
    parents, totals, merged_totals = list(range(len(node_values))), node_values.tolist(), []
    for source, target in edges.tolist():
        while parents[source] != source:
            parents[source] = source = parents[parents[source]]
        while parents[target] != target:
            parents[target] = target = parents[parents[target]]
        merged_totals.append((totals[source], totals[target]))
        if totals[source] < totals[target]:
            source, target = target, source
        parents[target] = source
        totals[source] += totals[target]
    return np.array(merged_totals).reshape(-1, 2)
