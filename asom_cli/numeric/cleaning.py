"""Deduplication, outlier trimming and jitter: what a sample needs before its density is estimated."""

import numpy as np
from scipy import sparse

from asom_cli.numeric.arrays import Data, Labels, Matrix, Vector, draw_weighted_sample

DUPLICATE_QUANTILE = 0.9
"""The weight of a distinct row is capped at this quantile of the duplicate counts."""
MAX_OUTLIERS = 5
OUTLIER_FACTOR = 5
MAX_DISCRETE_LEVELS = 12
JITTER_SCALE = 0.55
"""Just above the standard deviation at which two Gaussians one unit apart have a single mode."""
FREQUENT_FRACTION = 0.1
"""The step from a mode that holds a smaller fraction of the samples is reduced in proportion."""


def rank_columns(X: Data) -> Labels:
    """Return a rank for each column that depends only on its values, to make random draws invariant to their order."""
    if sparse.issparse(X):
        squares = X.astype(np.float64).power(2)
        keys = X.T @ (squares @ np.ravel(squares.sum(axis=0)))
    else:
        totals = np.einsum("ij,ij->j", X, X, dtype=np.float64)
        keys = np.einsum("ij,i->j", X, np.einsum("ij,ij,j->i", X, X, totals / (totals.max() or 1)))
    return np.argsort(np.argsort(keys, kind="stable"))


def sample_distinct_rows(
    X: Data, weights: Vector, size: int, rng: np.random.Generator
) -> tuple[Labels, Vector]:
    """Return the indices of at most `size` distinct rows, and weights of mean 1. Neither depends on the row order.

    Duplicates count fully in a table of a few codes, where they are the density, and hardly at all among continuous
    values, where they would form a spurious cluster.
    """
    direction = rng.normal(size=X.shape[1])[rank_columns(X)]
    # Unlike a BLAS product, einsum rounds equal rows equally at any index.
    keys = X @ direction if sparse.issparse(X) else np.einsum("ij,j->i", X, direction)
    _, first_indices, groups = np.unique(keys, return_index=True, return_inverse=True)
    counts = np.bincount(groups, weights)
    counts = np.minimum(counts, max(np.quantile(counts, DUPLICATE_QUANTILE), 1))
    indices, counts = draw_weighted_sample(counts / counts.max(), size, rng)
    return first_indices[indices], np.maximum(counts / counts.mean(), 1e-6)


def find_extreme_outliers(X: Matrix) -> Vector:
    """Return a mask of the few rows that lie `OUTLIER_FACTOR` times farther from the median than all others."""
    radii = np.linalg.norm(X - np.median(X, axis=0), axis=1)
    return radii > OUTLIER_FACTOR * np.sort(radii)[-1 - min(MAX_OUTLIERS, len(X) // 20)]


def find_discrete_features(X: Matrix) -> Vector:
    """Return a mask of the features that have at most `MAX_DISCRETE_LEVELS` values."""
    return np.count_nonzero(np.diff(np.sort(X, axis=0), axis=0), axis=0) < MAX_DISCRETE_LEVELS


def compute_jitter_scales(X: Matrix, imputation_mask: Matrix | None = None) -> Vector:
    """Return for each feature the standard deviation of the noise that closes the valley beside its mode.

    It is 0 for a continuous feature, and about half a step for a categorical, count or zero-inflated one.
    """
    steps = np.zeros(X.shape[1])
    for feature, column in enumerate(X.T):
        observed_values = column if imputation_mask is None else column[~imputation_mask[:, feature]]
        values, counts = np.unique(observed_values, return_counts=True)
        if 1 < (mode_count := int(counts.max(initial=0))) < len(observed_values):
            distances = np.sort(np.abs(observed_values - values[counts.argmax()]))[mode_count:]
            step = distances[min(mode_count, len(distances)) // 2]
            steps[feature] = step * min(mode_count / len(observed_values) / FREQUENT_FRACTION, 1)
    return JITTER_SCALE * steps
