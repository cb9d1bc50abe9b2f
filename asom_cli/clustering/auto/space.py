"""The feature space in which `auto` compares rows."""

from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import normalize

from asom_cli.numeric.arrays import Data, Matrix, Vector
from asom_cli.numeric.cleaning import (
    JITTER_SCALE,
    compute_jitter_scales,
    find_discrete_features,
    rank_columns,
)
from asom_cli.numeric.graph import N_NEIGHBOURS
from asom_cli.numeric.low_rank import compute_pca
from asom_cli.numeric.nearest_centroids import compute_squared_distances

TERM_DAMPING_EXPONENT = 0.25
WHITENING_EXPONENT = 1 / 3
MIN_SHAPE_VARIANCE = 0.9
"""Rows with this fraction of their variance in three components form a shape, which normalization would distort."""
NORM_REGULARIZER = 0.3
"""As a fraction of the median norm. Rows nearer to the origin have no reliable direction, and stay short."""


@dataclass(frozen=True)
class FeatureSpace:
    """An affine map to principal components, scaled so that a typical coordinate is 1."""

    origin: Vector
    projection: Matrix
    """Of shape (n_features, n_components)."""
    normalizes_rows: bool

    def transform(self, X: Matrix) -> Matrix:
        scores = (X - self.origin) @ self.projection
        if not self.normalizes_rows:
            return scores
        return scores / np.sqrt((scores**2).mean(axis=1, keepdims=True) + NORM_REGULARIZER**2)


def fit_feature_space(X: Matrix, is_high_dimensional: bool) -> FeatureSpace:
    """High-dimensional rows are partly whitened, so that no component dominates, and compared by direction."""
    origin, components, deviations = compute_pca(X, X.shape[1])
    components, deviations = components[deviations > 0], deviations[deviations > 0]
    if not len(components):
        return FeatureSpace(origin, np.eye(X.shape[1], 1), False)
    is_shape = (deviations[:3] ** 2).sum() >= MIN_SHAPE_VARIANCE * (deviations**2).sum()
    normalizes_rows = bool(is_high_dimensional and not is_shape)
    projection = components.T / (deviations**WHITENING_EXPONENT if normalizes_rows else 1)
    norms = np.linalg.norm((X - origin) @ projection, axis=1)
    return FeatureSpace(
        origin, projection * np.sqrt(len(components)) / np.median(norms[norms > 0]), normalizes_rows
    )


def compute_term_weights(documents: Data) -> Vector:
    """Return a factor per column, lower for frequent terms, which would otherwise fill the first components."""
    totals = np.ravel(abs(normalize(documents)).sum(axis=0))
    median_total = np.median(totals[totals > 0]) if totals.any() else 1.0
    return (1 + totals / median_total) ** -TERM_DAMPING_EXPONENT


def jitter_discrete_features(X: Matrix, rng: np.random.Generator) -> Matrix:
    """Return `X` with noise in the discrete features of mixed data, whose levels would separate any sample.

    Features that are correlated with each other, or with the continuous ones, still form clusters.
    """
    is_discrete = find_discrete_features(X)
    if is_discrete.all() or not is_discrete.any():
        return X
    rank = min(N_NEIGHBOURS // 2, len(X) - 1)
    squared = compute_squared_distances(X[:: len(X) // 200 + 1], X)
    neighbour_distance = np.sqrt(np.median(np.partition(squared, rank, axis=1)[:, rank]))
    # The neighbour graph bridges a step that is much shorter than its edges.
    scales = compute_jitter_scales(X)
    is_barrier = is_discrete & (scales / JITTER_SCALE > neighbour_distance / 2)
    return X + scales * is_barrier * rng.normal(size=X.shape)[:, rank_columns(X)]
