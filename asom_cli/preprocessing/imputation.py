"""Imputing missing values by sampling from a k-means (k-POD) cluster of similar rows.

A column's mean lies between the clusters, and would become one. Even a conditional mean puts the imputed rows on a
line. A random draw gives them the variance of the complete rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from asom_cli.numeric.arrays import Labels, Matrix, Vector, compute_group_sums

_MAX_CLUSTERS = 64
_ROWS_PER_CLUSTER = 10
_MAX_SAMPLE_ROWS = 2000
_MAX_SAMPLE_ELEMENTS = 2_000_000
_MAX_ITER = 8
_BLOCK_ELEMENTS = 1 << 18


@dataclass
class Imputer:
    centroids: Matrix
    sizes: Vector
    within_std: Vector
    """Per feature, the standard deviation within the clusters."""
    low: Vector
    high: Vector

    def impute(self, X: Matrix, row_indices: Labels) -> None:
        """Replace each NaN in `X[row_indices]` in place: draw a cluster given the other values, then a value."""
        origin, std = self.centroids.mean(axis=0), self.within_std
        centroids = self.centroids - origin
        unit = max(np.sqrt(np.mean(std**2)), 1e-3 * centroids.std()) or 1.0
        block_rows = max(1, _BLOCK_ELEMENTS // max(centroids.shape))
        for start in range(0, len(row_indices), block_rows):
            block = X[row_indices[start : start + block_rows]]
            is_observed = ~np.isnan(block)
            values = np.where(is_observed, block - origin, 0.0)
            distances = _compute_partial_distances(values, is_observed, centroids) / unit**2
            cumulative_weights = np.cumsum(
                self.sizes * np.exp((distances.min(axis=1, keepdims=True) - distances) / 2), axis=1
            )
            seeds = np.arcsinh(values / unit).sum(axis=1)
            clusters = (
                cumulative_weights < _hash_to_uniform(seeds)[:, None] * cumulative_weights[:, -1:]
            ).sum(axis=1)
            rows, columns = np.nonzero(~is_observed)
            noise = std[columns] * ndtri(_hash_to_uniform(np.e * seeds[rows] + std[columns] / unit))
            draws = self.centroids[clusters[rows], columns] + noise
            X[row_indices[start + rows], columns] = np.clip(draws, self.low[columns], self.high[columns])


def fit_imputer(X: Matrix, order: Labels) -> Imputer | None:
    """Fit k-POD to a sample of `X`, which has NaN for missing values. Return None if it has too few rows.

    `order` is `compute_canonical_order(X)`. The result depends on neither the row nor the column order.
    """
    sample_size = min(len(X), _MAX_SAMPLE_ROWS, max(100, _MAX_SAMPLE_ELEMENTS // X.shape[1]))
    sample = X[order[np.linspace(0, len(X) - 1, sample_size).astype(int)]]
    sample = sample[~np.isnan(sample).all(axis=1)]
    n_clusters = min(_MAX_CLUSTERS, max(len(sample) // _ROWS_PER_CLUSTER, min(len(sample) // 4, 4)))
    if n_clusters < 2:
        return None
    is_observed = ~np.isnan(sample)
    means = np.nansum(sample, axis=0) / np.maximum(is_observed.sum(axis=0), 1)
    centred_sample, weights = sample - means, np.ones(len(sample))
    values = np.where(is_observed, centred_sample, 0.0)
    # Incomplete rows would initialize clusters of their own, between the real ones.
    observed_counts = is_observed.sum(axis=1)
    most_complete = values[observed_counts >= np.sort(observed_counts)[-n_clusters]]
    centroids = most_complete[((np.arange(n_clusters) + 0.5) * len(most_complete) / n_clusters).astype(int)]
    unit = np.square(values).mean() or 1.0
    for _ in range(_MAX_ITER):
        # Rounding keeps the last digits, which a change of unit moves, from breaking ties.
        labels = np.round(_compute_partial_distances(values, is_observed, centroids) / unit, 8).argmin(axis=1)
        counts = compute_group_sums(is_observed.astype(float), labels, n_clusters, weights)
        cluster_sums = compute_group_sums(values, labels, n_clusters, weights)
        centroids = np.where(counts > 0, cluster_sums / np.maximum(counts, 1), centroids)
    degrees_of_freedom = np.maximum(counts - 1, 0).sum(axis=0)
    within_std = np.sqrt(
        np.nansum((centred_sample - centroids[labels]) ** 2, axis=0) / np.maximum(degrees_of_freedom, 1)
    )
    lower_bound, upper_bound = np.nan_to_num([np.fmin.reduce(sample), np.fmax.reduce(sample)])
    sizes = np.bincount(labels, minlength=n_clusters)
    is_stored = (
        sizes >= 3
    )  # The model stores the centroids, and a cluster of one or two would disclose its rows.
    return Imputer(centroids[is_stored] + means, sizes[is_stored], within_std, lower_bound, upper_bound)


def _compute_partial_distances(values: Matrix, is_observed: Matrix, centroids: Matrix) -> Matrix:
    """Return squared distances over the observed values, up to a constant per row. `values` are 0 elsewhere."""
    return is_observed @ np.square(centroids).T - 2 * values @ centroids.T


def _hash_to_uniform(seeds: Vector) -> Vector:
    """Return values in [0.01, 0.99) that depend on a row's own digits, so imputation is independent of the file."""
    return 0.01 + 0.98 * ((seeds * 101 + np.pi) % 1)
