"""The confidence of a row in its cluster, from the votes of micro-clusters. The model contains no training row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from asom_cli.clustering.auto.partitioning import MAX_MIXTURE_DIMS
from asom_cli.clustering.kmeans import run_kmeans
from asom_cli.clustering.shared.mixtures import BLOCK_ELEMENTS
from asom_cli.diagnostics.space import fit_projection, is_text, project_rows
from asom_cli.numeric.arrays import Data, Labels, Matrix, Vector, compute_group_means, compute_squared_norms
from asom_cli.numeric.resampling import MIN_ROWS_PER_CLUSTER
from asom_cli.numeric.threads import map_in_threads, split_into_blocks

N_MICRO_CLUSTERS = 60
"""The approximate total. Splitting the clusters lets them have any shape."""


@dataclass(frozen=True)
class ConfidenceModel:
    """Micro-clusters in a principal-component space."""

    origin: Vector
    components: Matrix
    unit_length: bool
    centroids: Matrix
    clusters: Labels
    """The cluster of each micro-cluster."""
    sizes: Vector
    retention: Vector
    """For each micro-cluster, the fraction of its rows that the refits keep in their cluster."""
    variance: float
    """The largest eigenvalue of the covariance within the micro-clusters."""
    max_squared_distance: float
    """Beyond this squared distance from the nearest centroid, the confidence falls in inverse proportion."""

    @classmethod
    def from_clusters(cls, X: Data, labels: Labels, retention: Vector, rng: np.random.Generator) -> Self:
        """`retention` is, for each row, the fraction of the refits that keep it in its cluster."""
        if not (is_clustered := labels >= 0).any():
            empty = np.empty(0)
            return cls(empty, empty, False, empty, empty, empty, empty, 1.0, 1.0)
        X, labels, retention = X[is_clustered], labels[is_clustered], retention[is_clustered]
        origin, components = fit_projection(X, 3 * MAX_MIXTURE_DIMS // 2)
        scores = project_rows(X, origin, components, is_text(X))
        groups, group_size = (
            np.empty_like(labels),
            max(len(labels) / N_MICRO_CLUSTERS, 2 * MIN_ROWS_PER_CLUSTER),
        )
        for cluster in np.unique(labels):
            indices = np.flatnonzero(labels == cluster)
            n_groups = max(int(len(indices) / group_size), 1)
            groups[indices] = run_kmeans(scores[indices], np.ones(len(indices)), n_groups, 1, rng).labels_
        keys, groups, sizes = np.unique(
            labels * len(labels) + groups, return_inverse=True, return_counts=True
        )
        centroids = compute_group_means(scores, groups, len(keys))
        residuals = scores - centroids[groups]
        variance = (
            max(np.linalg.eigvalsh(residuals.T @ residuals / len(scores))[-1], 1e-9 * scores.var()) or 1.0
        )
        return cls(
            origin,
            components.astype(np.float32),
            is_text(X),
            centroids,
            keys // len(labels),
            sizes,
            np.bincount(groups, retention) / sizes,
            float(variance),
            float(max(np.quantile(compute_squared_norms(residuals), 0.99), 3**2 * variance)),
        )

    def compute_confidence(self, X: Data, labels: Labels, n_jobs: int | None = 1) -> Vector:
        """Return a value from 0 to 1 for each row of `X` and its cluster in `labels`; 0 for noise."""
        if not (len(self.clusters) and len(labels)):
            return np.zeros(len(labels))
        # Each micro-cluster votes by a Student's t kernel with 6 degrees of freedom: (1 + d² / 6σ²)^-3.
        scale, center = 6 * self.variance, self.centroids.mean(axis=0)
        centroids = self.centroids - center
        slopes, intercepts = -2 * centroids / scale, compute_squared_norms(centroids)[:, None] / scale

        def compute_block(block: slice) -> Vector:
            scores = project_rows(X[block], self.origin, self.components, self.unit_length) - center
            # Scaled squared distances of shape (n_centroids, n_rows), less the row's norm, which cancels.
            distances = slopes @ scores.T
            distances += intercepts
            min_distances = distances.min(axis=0)
            distances -= min_distances - 1
            # Products are several times as fast as a power.
            votes = distances * distances
            votes *= distances
            total_votes = self.sizes @ np.reciprocal(votes, out=votes)
            votes *= self.clusters[:, None] == labels[block]
            nearest = np.maximum(
                min_distances * scale + compute_squared_norms(scores), self.max_squared_distance
            )
            return (self.sizes * self.retention) @ votes / total_votes * self.max_squared_distance / nearest

        blocks = split_into_blocks(len(labels), BLOCK_ELEMENTS // len(centroids) + 1)
        return np.concatenate(list(map_in_threads(compute_block, blocks, n_jobs)))
