"""Nearest-neighbour lookup, and the reduction of samples to micro-clusters or occupied grid cells."""

import numpy as np
from scipy.spatial import KDTree

from asom_cli.numeric.arrays import Labels, Matrix, Vector, compute_group_means, sample_row_indices
from asom_cli.numeric.nearest_centroids import compute_assigned_distances, find_nearest_centroids

KD_TREE_MAX_FEATURES = 6
"""Above this `n_features`, a matrix product is faster than a k-d tree."""


def find_nearest_points(X: Matrix, points: Matrix) -> tuple[Vector, Labels]:
    """Return the Euclidean distance from each row of `X` to the nearest of `points`, and that point's index."""
    if X.shape[1] <= KD_TREE_MAX_FEATURES or not len(X):
        return KDTree(points, balanced_tree=False).query(X)
    point_indices = find_nearest_centroids(X, points)
    return compute_assigned_distances(X, points, point_indices), point_indices


def find_nearest_labels(X: Matrix, points: Matrix, labels: Labels, max_distance: float = np.inf) -> Labels:
    """Return the label of the point nearest to each row of `X`, or -1 if it is beyond `max_distance`."""
    if not len(points):
        return np.full(len(X), -1)
    distances, point_indices = find_nearest_points(X, points)
    return np.where(distances <= max_distance, labels[point_indices], -1)


def assign_noise_points(points: Matrix, labels: Labels) -> Labels:
    """Return a copy of `labels` in which each noise point (-1) has the label of the nearest non-noise point."""
    is_noise, new_labels = labels < 0, labels.copy()
    new_labels[is_noise] = find_nearest_labels(points[is_noise], points[~is_noise], labels[~is_noise])
    return new_labels


def reduce_to_micro_clusters(
    X: Matrix, weights: Vector, max_clusters: int, rng: np.random.Generator, notes: list[str]
) -> tuple[Matrix, Vector]:
    """Return the centroids and total weights of at most `max_clusters` micro-clusters of `X`.

    If `len(X) <= max_clusters`, the centroids are the distinct rows. Otherwise a sentence is appended to `notes`.
    """
    X = X.astype(np.float64, copy=False)
    if len(X) <= max_clusters:
        distinct_rows, labels = np.unique(X, axis=0, return_inverse=True)
        return distinct_rows, np.bincount(labels, weights)
    labels = renumber_keys(find_nearest_points(X, X[sample_row_indices(len(X), max_clusters, rng)])[1])
    cluster_weights = np.bincount(labels, weights)
    notes.append(f"Fitted on the weighted centroids of {len(cluster_weights):,} micro-clusters.")
    return compute_group_means(X, labels, len(cluster_weights), weights), cluster_weights


def renumber_keys(keys: Labels) -> Labels:
    """Map the integer `keys` to 0, 1, 2, ... in ascending order. A narrow range of keys needs no sort."""
    keys = keys - keys.min()
    if keys.max() > 8 * len(keys) + 1024:
        return np.unique(keys, return_inverse=True)[1]
    is_present = np.zeros(keys.max() + 1, bool)
    is_present[keys] = True
    return (np.cumsum(is_present) - 1)[keys]


def find_first_indices(groups: Labels) -> Labels:
    """Return the index of the first occurrence of each group. `groups` are consecutive integers from 0."""
    first_indices = np.full(groups.max() + 1, len(groups))
    np.minimum.at(first_indices, groups, np.arange(len(groups)))
    return first_indices


def find_occupied_cells(coordinates: Matrix) -> tuple[Labels, Labels]:
    """Return the first row index of each distinct row of integer `coordinates`, and each row's cell index."""
    grid_shape = np.array([np.ptp(column) + 1.0 for column in coordinates.T])
    if np.log2(grid_shape).sum() < 40 and np.abs(coordinates[0]).max() < 2**12:
        # Fast path: float64 represents the flat index of every cell exactly.
        cell_indices = renumber_keys((coordinates @ np.cumprod([1.0, *grid_shape[:-1]])).astype(np.int64))
    else:
        cell_indices = np.zeros(len(coordinates), np.int64)
        for column in coordinates.T:
            ranks = np.unique(column, return_inverse=True)[1]
            cell_indices = renumber_keys(cell_indices * (ranks.max() + 1) + ranks)
    return find_first_indices(cell_indices), cell_indices


def find_nearest_cell_labels(
    coordinates: Matrix, cells: Matrix, labels: Labels, max_distance: float, cell_size: Vector
) -> Labels:
    """Apply `find_nearest_labels` to integer `coordinates` scaled by `cell_size`, with one query per occupied cell."""
    first_indices, cell_indices = find_occupied_cells(coordinates)
    queries = coordinates[first_indices] * cell_size
    return find_nearest_labels(queries, cells * cell_size, labels, max_distance)[cell_indices]
