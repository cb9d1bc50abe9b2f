"""Outlier detection in feature space. It covers every sample, also if the clustering method used a subsample."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from asom_cli.numeric.arrays import Data, Labels, Matrix, Vector, compute_group_means, to_dense
from asom_cli.numeric.nearest_centroids import compute_assigned_distances, compute_squared_distances
from asom_cli.numeric.threads import map_in_threads, split_into_blocks

THRESHOLD_MULTIPLIER = 5
"""For a Gaussian cluster, the radius is about 6 standard deviations with 1 feature, and 10 with 20 features."""
BACKGROUND_MULTIPLIER = 2
"""Amid background noise, a row just beyond a cluster is more probably noise than a member."""
SMALL_CLUSTER_FRACTION = 0.05
"""Relative to the size of the largest cluster."""
MAX_SCALE_ELEMENTS = 1_000_000
BLOCK_ROWS = 8192


@dataclass
class OutlierThresholds:
    """A ball around each cluster mean that contains its inliers, by analogy with Tukey's fences."""

    centers: Matrix
    radii: Vector
    feature_scales: Vector | None = None
    """The factors by which dense features are multiplied before distances are computed."""

    @classmethod
    def from_clusters(
        cls, X: Data, labels: Labels, n_jobs: int | None = 1, multiplier: float = THRESHOLD_MULTIPLIER
    ) -> Self:
        """Set each radius to q90 + `multiplier` × (q90 − q50) of the distances to the cluster mean."""
        if (labels < 0).any():
            X, labels = X[labels >= 0], labels[labels >= 0]
        if not len(labels):
            return cls(np.empty((0, X.shape[1])), np.empty(0))
        labels = (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
        sizes = np.bincount(labels)
        centers = compute_group_means(X, labels, len(sizes))
        feature_scales = None if sparse.issparse(X) else _compute_feature_scales(X, centers, labels)
        scaled_centers = _scale_features(centers, feature_scales)

        def compute_distances(block: slice) -> Vector:
            return compute_assigned_distances(
                _scale_features(X[block], feature_scales), scaled_centers, labels[block]
            )

        distances = _map_blocks(compute_distances, X, n_jobs)
        medians, upper_quantiles = np.transpose(
            [
                np.quantile(distances[labels == label], [0.5, 0.9], method="lower")
                for label in range(len(sizes))
            ]
        )
        # A cluster of identical samples has zero variance, so the pooled per-feature deviation is a lower bound.
        pooled_std = np.sqrt(np.mean(np.minimum(distances, np.quantile(distances, 0.99)) ** 2) / X.shape[1])
        min_range = max(pooled_std, 1e-6 * np.ptp(centers))
        radii = upper_quantiles + multiplier * np.maximum(upper_quantiles - medians, min_range)
        # Without this bound, a small cluster of scattered outliers would get a ball that contains every sample.
        max_radius = radii[sizes >= SMALL_CLUSTER_FRACTION * sizes.max()].max()
        return cls(centers, np.minimum(radii, max_radius), feature_scales)

    def flag_outliers(
        self, X: Data, clipping_distances: Vector | None = None, n_jobs: int | None = 1
    ) -> Vector:
        """Return whether each sample is outside every ball, after adding its `clipping_distances` entry."""
        if not (len(self.centers) and X.shape[0]):
            return np.zeros(X.shape[0], bool)
        centers = _scale_features(self.centers, self.feature_scales)

        def compute_min_excess(block: slice) -> Vector:
            distances = np.sqrt(
                compute_squared_distances(_scale_features(X[block], self.feature_scales), centers)
            )
            # Transposed, because numpy is slow to reduce a short last axis.
            return np.subtract(distances.T, self.radii[:, None], order="C").min(axis=0)

        min_excess = _map_blocks(compute_min_excess, X, n_jobs)
        return min_excess + (0 if clipping_distances is None else clipping_distances) > 0


def _map_blocks(function: Callable[[slice], Vector], X: Data, n_jobs: int | None) -> Vector:
    return np.concatenate(list(map_in_threads(function, split_into_blocks(X.shape[0], BLOCK_ROWS), n_jobs)))


def _compute_feature_scales(X: Matrix, centers: Matrix, labels: Labels) -> Vector:
    """Return factors that undo how standardization shrinks the outliers of a feature with distant clusters."""
    row_slice = slice(None, None, X.size // MAX_SCALE_ELEMENTS + 1)
    # Column-major, because numpy is slow to reduce many short rows.
    sample = np.asfortranarray(X[row_slice])
    within_std = np.sqrt(np.mean((sample.T - centers.T.take(labels[row_slice], axis=1)) ** 2, axis=1))
    # A categorical feature may have no within-cluster variance, and yet another category is not an outlier.
    extreme_fraction = np.mean((sample == sample.min(axis=0)) | (sample == sample.max(axis=0)), axis=0)
    total_std = sample.std(axis=0)
    is_continuous = (extreme_fraction < 0.5) & (within_std > 1e-6 * total_std)
    target_std = np.minimum(total_std, within_std.max())
    return np.maximum(np.divide(target_std, within_std, out=np.ones(len(within_std)), where=is_continuous), 1)


def _scale_features(X: Data, feature_scales: Vector | None) -> Data:
    return X if feature_scales is None else to_dense(X) * feature_scales
