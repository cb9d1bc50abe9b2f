"""scikit-learn's DBSCAN, with an unsupervised search for `eps` and `min_samples`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn import cluster
from sklearn.metrics.pairwise import euclidean_distances

from asom_cli.clustering.shared.base import Clusterer
from asom_cli.numeric.arrays import Data, Labels, Matrix, Seed, Vector, sample_row_indices, to_dense
from asom_cli.numeric.nearest_centroids import (
    compute_assigned_distances,
    compute_squared_distances,
    find_nearest_centroids,
)
from asom_cli.numeric.threads import split_into_blocks

FIT_MAX_SAMPLES = 4_000
NEIGHBOUR_COUNT_RANGE = (2, 400)
"""Range of the mean neighbour count over the candidate radii; capped at half of the samples."""
N_RADII = 14
CORE_QUANTILES = (0.0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9)
TOLERANCE_FACTOR = 1 + 1e-6
"""Keeps a radius strictly above the distance it was derived from, which many pairs share on a lattice."""
MAX_DENSE_ELEMENTS = 2**20
"""Maximum number of elements of the sparse core points that are densified at once."""


class DBSCANSetting(NamedTuple):
    radius: float
    min_weight: float
    n_clusters: int
    noise_fraction: float


@dataclass(eq=False, repr=False)
class DBSCAN(Clusterer):
    """DBSCAN with the setting whose cluster count is closest to `n_clusters`; ties go to the lowest noise fraction.

    If `n_clusters` is None, the target is the count above 1 that most settings produce. `predict` returns the label of
    the nearest core point within the radius, or -1.

    Attributes
    ----------
    radius_, min_weight_ : float
        Selected `eps` and `min_samples`.
    cores_ : {ndarray, sparse matrix} of shape (n_cores, n_features)
        Core points.
    core_labels_ : ndarray of shape (n_cores,)
        Cluster label of each core point.
    """

    takes_sparse = True

    n_clusters: int | None = None
    _: KW_ONLY
    random_state: Seed = None

    def _fit(self, X: Data, weights: Vector, rng: np.random.Generator) -> Labels:
        indices = sample_row_indices(X.shape[0], FIT_MAX_SAMPLES, rng, self.notes_)
        X_sample, weights = X[indices], weights[indices]
        pairs = _find_neighbour_pairs(X_sample)
        settings = list(_evaluate_settings(pairs, weights))
        count_frequencies = Counter(
            setting.n_clusters
            for setting in settings
            if setting.n_clusters > 1 and setting.noise_fraction < 0.5
        )
        target_count = self.n_clusters or max(count_frequencies, key=count_frequencies.__getitem__, default=1)
        # Break ties by the smallest radius: a larger one can take border points across a density valley.
        best_candidate = min(
            settings,
            key=lambda setting: (
                abs(setting.n_clusters - target_count),
                setting.noise_fraction,
                setting.radius,
                -setting.min_weight,
            ),
        )
        self.radius_, self.min_weight_ = best_candidate.radius, best_candidate.min_weight
        graph = _build_graph(pairs[best_candidate.radius], len(weights), best_candidate.radius / 2)
        core_indices, self.core_labels_ = find_core_points(
            graph, weights, best_candidate.radius, best_candidate.min_weight, "precomputed"
        )
        self.cores_ = X_sample[core_indices]
        return self._predict(X)

    def _predict(self, X: Data) -> Labels:
        labels, min_distances = np.full(X.shape[0], -1), np.full(X.shape[0], self.radius_)
        pending_indices, largest_cluster = np.arange(X.shape[0]), np.bincount(self.core_labels_).argmax()
        for block in _split_core_indices(
            self.core_labels_ == largest_cluster, max(MAX_DENSE_ELEMENTS // X.shape[1], 1)
        ):
            # Once only cores of the largest cluster remain, samples assigned to it cannot change label.
            if (self.core_labels_[block] == largest_cluster).all():
                pending_indices = pending_indices[labels[pending_indices] != largest_cluster]
            if not len(pending_indices):
                break
            X_pending, cores = (
                X if len(pending_indices) == len(labels) else X[pending_indices],
                to_dense(self.cores_[block]),
            )
            nearest_core_indices = find_nearest_centroids(X_pending, cores)
            distances = compute_assigned_distances(X_pending, cores, nearest_core_indices)
            is_closer = distances <= min_distances[pending_indices]
            labels[pending_indices[is_closer]] = self.core_labels_[block][nearest_core_indices[is_closer]]
            min_distances[pending_indices[is_closer]] = distances[is_closer]
        return labels


def _split_core_indices(is_in_largest: Vector, block_size: int) -> list[Labels]:
    """Return core indices in blocks. The largest cluster comes last, shuffled so that each block spans it."""
    shuffled_indices = np.random.default_rng(0).permutation(np.flatnonzero(is_in_largest))
    order = np.concatenate([np.flatnonzero(~is_in_largest), shuffled_indices])
    return [np.sort(order[block]) for block in split_into_blocks(len(order), block_size)]


def find_core_points(
    data: Data, weights: Vector, radius: float, min_weight: float, metric: str
) -> tuple[Labels, Labels]:
    """Return the indices of DBSCAN's core points, and their cluster labels."""
    # scikit-learn's `min_samples` is an integer, so scale the weights to a threshold of 1.
    model = cluster.DBSCAN(radius, min_samples=1, metric=metric)
    model.fit(data, sample_weight=weights * TOLERANCE_FACTOR / min_weight)
    return model.core_sample_indices_, model.labels_[model.core_sample_indices_]


def _compute_squared_distances(X: Data, references: Data) -> Matrix:
    """Return squared Euclidean distances. Sparse input uses a sparse product, which is much cheaper."""
    if sparse.issparse(X):
        return euclidean_distances(X.astype(np.float64), references.astype(np.float64), squared=True)
    return compute_squared_distances(X, references)


def _select_radii(X: Data) -> Vector:
    """Return the candidate radii in increasing order."""
    n_samples = X.shape[0]
    distances = np.sqrt(_compute_squared_distances(X, X[:: n_samples // 256 + 1]))
    # Smaller distances are rounding errors between duplicates. The quantile is robust to outliers.
    nonzero_distances = distances[distances > 1e-6 * np.quantile(distances, 0.99)]
    quantiles = np.geomspace(
        min(NEIGHBOUR_COUNT_RANGE[0] / n_samples, 0.02),
        min(NEIGHBOUR_COUNT_RANGE[1] / n_samples, 0.5),
        N_RADII,
    )
    radii = (
        np.quantile(nonzero_distances, quantiles, method="lower") if len(nonzero_distances) else np.ones(1)
    )
    radii = radii[np.diff(radii, prepend=0) > 1e-5 * radii] * TOLERANCE_FACTOR
    # If all neighbours are equidistant, only a smaller radius can separate them.
    return radii * [0.5, 1] if len(radii) == 1 else radii


def _find_neighbour_pairs(X: Data) -> dict[float, Labels]:
    """Map each candidate radius to the index pairs within it, of shape (2, n_pairs).

    The pairs of each radius are a prefix of those of the next.
    """
    radii, pair_blocks, radius_index_blocks = _select_radii(X), [], []
    for block in split_into_blocks(X.shape[0], 256):
        squared_distances = _compute_squared_distances(X[block.start :], X[block])
        flat_indices = np.flatnonzero(squared_distances <= radii[-1] ** 2)
        higher_indices, lower_indices = np.divmod(flat_indices, squared_distances.shape[1])
        is_lower_triangle = higher_indices > lower_indices
        pair_blocks.append(
            np.array([higher_indices[is_lower_triangle], lower_indices[is_lower_triangle]]) + block.start
        )
        radius_index_blocks.append(
            np.searchsorted(radii**2, squared_distances.take(flat_indices[is_lower_triangle])).astype(
                np.uint8
            )
        )
    radius_indices = np.concatenate(radius_index_blocks)
    pairs = np.hstack(pair_blocks).take(np.argsort(radius_indices, kind="stable"), axis=1)
    pair_counts = np.bincount(radius_indices, minlength=len(radii)).cumsum()
    return {
        float(radius): pairs[:, :pair_count] for radius, pair_count in zip(radii, pair_counts, strict=True)
    }


def _build_graph(pairs: Labels, n_samples: int, length: float) -> sparse.csr_array:
    """Return a symmetric graph with self-loops, in which every edge has the given `length`."""
    edges = np.hstack([pairs, pairs[::-1], np.tile(np.arange(n_samples), (2, 1))])
    return sparse.csr_array((np.full(edges.shape[1], length), tuple(edges)), (n_samples, n_samples))


def _evaluate_settings(pairs: dict[float, Labels], weights: Vector) -> Iterator[DBSCANSetting]:
    """Yield DBSCAN's result for each radius, with `min_samples` at quantiles of the neighbourhood weight."""
    n_samples, density, previous_pair_count = len(weights), weights.astype(np.float64), 0
    for radius, radius_pairs in pairs.items():
        for sources, targets in (
            radius_pairs[:, previous_pair_count:],
            radius_pairs[::-1, previous_pair_count:],
        ):
            density += np.bincount(sources, weights[targets], n_samples)
        previous_pair_count = radius_pairs.shape[1]
        # Sort by decreasing density, so that the core points are a prefix.
        order = np.argsort(-density, kind="stable")
        first_ranks, second_ranks = np.argsort(order).astype(np.int32)[radius_pairs]
        densest_neighbours, modes, merge_ranks = _find_merge_events(
            np.maximum(first_ranks, second_ranks), np.minimum(first_ranks, second_ranks), n_samples
        )
        # Require two samples per core point; otherwise every outlier is a cluster and nothing is noise.
        thresholds = np.maximum(np.quantile(density, CORE_QUANTILES, method="lower"), 2 * weights.min())
        for threshold in np.unique(np.minimum(thresholds, density.max())):
            n_cores = np.count_nonzero(density * TOLERANCE_FACTOR >= threshold)
            n_clusters = np.count_nonzero(modes < n_cores) - np.count_nonzero(merge_ranks < n_cores)
            # A sample is noise unless its densest neighbour is a core point.
            is_noise = np.empty(n_samples, bool)
            is_noise[order] = densest_neighbours >= n_cores
            noise_fraction = weights[is_noise].sum() / weights.sum()
            yield DBSCANSetting(radius, float(threshold), int(n_clusters), float(noise_fraction))


def _find_merge_events(
    higher_indices: Labels, lower_indices: Labels, n_samples: int
) -> tuple[Labels, Labels, Vector]:
    """Return the events of a graph whose nodes are added in index order, each edge with its higher node.

    The results are each node's lowest neighbour (or itself), the nodes that start a component, and, for each merge of
    two components, the node that causes it.
    """
    min_neighbours = np.arange(n_samples, dtype=lower_indices.dtype)
    np.minimum.at(min_neighbours, higher_indices, lower_indices)
    modes = min_neighbours
    while ((ancestors := modes[modes]) != modes).any():
        modes = ancestors
    # A node is always connected to its mode, so only the first edge between two modes can cause a merge.
    source_modes, target_modes = modes.take(higher_indices), modes.take(lower_indices)
    crossing_edges = np.flatnonzero(source_modes != target_modes)
    mode_pairs, edge_ranks = np.divmod(
        np.sort(
            (source_modes[crossing_edges] * np.int64(n_samples) + target_modes[crossing_edges]) * n_samples
            + higher_indices[crossing_edges]
        ),
        n_samples,
    )
    is_first = np.diff(mode_pairs, prepend=-1) > 0
    mode_graph = sparse.csr_array(
        (edge_ranks[is_first], np.divmod(mode_pairs[is_first], n_samples)), (n_samples, n_samples)
    )
    merge_ranks = minimum_spanning_tree(mode_graph).data if len(crossing_edges) else np.empty(0)
    return min_neighbours, np.flatnonzero(modes == np.arange(n_samples)), merge_ranks
