"""The sample on which cluster tendency is tested."""

from dataclasses import dataclass

import numpy as np

from asom_cli.clustering.auto.background import find_background
from asom_cli.clustering.auto.partitioning import MAX_MIXTURE_DIMS
from asom_cli.diagnostics.space import fit_projection, is_text, is_wide_sparse, project_rows
from asom_cli.numeric.arrays import Data, Labels, Matrix, Vector, sample_row_indices, to_dense
from asom_cli.numeric.cleaning import (
    JITTER_SCALE,
    compute_jitter_scales,
    find_discrete_features,
    find_extreme_outliers,
    sample_distinct_rows,
)
from asom_cli.numeric.graph import GRAPH_KD_TREE_MAX_FEATURES, N_NEIGHBOURS

MAX_SAMPLES = 3_000
TERM_STEP = 0.25
"""A term counts as this fraction of a discrete step, because one term can mark the topic of a short text."""


@dataclass(frozen=True)
class TendencySample:
    row_indices: Labels
    X: Matrix
    """The principal-component scores of those rows."""
    jitter_axes: Matrix
    """Of shape (n_discrete_features, n_components): one standard deviation of each feature's jitter."""
    has_background: bool
    """Whether background noise was found, and left out."""

    def add_jitter(self, rng: np.random.Generator) -> Matrix:
        """Return `X` with enough noise to close the valleys between the levels of every discrete feature."""
        variances, axes = np.linalg.eigh(self.jitter_axes.T @ self.jitter_axes)
        return self.X + (rng.normal(size=self.X.shape) * np.sqrt(variances.clip(0))) @ axes.T

    def compute_jitter_along(self, direction: Vector) -> float:
        """Return the jitter that closes one step along `direction`. A valley that many features share stays open."""
        # Two features, because a change of category changes two one-hot features.
        return float(np.linalg.norm(np.sort(np.abs(self.jitter_axes @ direction))[-2:]))


def draw_sample(X: Data, rng: np.random.Generator, imputation_mask: Matrix | None = None) -> TendencySample:
    """Return at most `MAX_SAMPLES` rows of `X`, without duplicates, extreme outliers and background noise."""
    indices, is_sparse = np.arange(X.shape[0]), is_wide_sparse(X)
    # In few dimensions, imputed values form modes of their own.
    if imputation_mask is not None and X.shape[1] <= GRAPH_KD_TREE_MAX_FEATURES:
        is_complete = ~imputation_mask.any(axis=1)
        indices = indices[is_complete] if 4 * is_complete.mean() >= 1 else indices
    indices = indices[sample_row_indices(len(indices), MAX_SAMPLES, rng)]
    values = (X[indices] if is_sparse else to_dense(X[indices])).astype(np.float64)
    # With only discrete features, duplicates are the density.
    if is_sparse or not find_discrete_features(values).all():
        distinct = sample_distinct_rows(values, np.ones(len(indices)), MAX_SAMPLES, rng)[0]
        indices, values = indices[distinct], values[distinct]
    has_background = False
    if is_sparse:
        scales = _compute_sparse_jitter_scales(values)
    else:
        is_inlier = ~find_extreme_outliers(values)
        is_background = find_background(values[is_inlier], rng)
        is_inlier[is_inlier], has_background = ~is_background, bool(is_background.any())
        indices, values = indices[is_inlier], values[is_inlier]
        scales = compute_jitter_scales(values, None if imputation_mask is None else imputation_mask[indices])
    origin, components = fit_projection(
        values, int(np.clip(len(indices) // N_NEIGHBOURS, 3, MAX_MIXTURE_DIMS))
    )
    scores = project_rows(values, origin, components, is_text(values))
    jitter_axes = (scales * components).T[scales > 0]
    if is_text(values):
        jitter_axes /= np.median(np.linalg.norm(values @ components.T, axis=1)) or 1
    unit = scores.std() or 1
    return TendencySample(indices, scores / unit, jitter_axes / unit, has_background)


def _compute_sparse_jitter_scales(X: Data) -> Vector:
    """Handle terms beside the columns of a table, which are mostly non-zero or have one non-zero value."""
    counts = np.bincount(X.indices, minlength=X.shape[1])
    means = np.bincount(X.indices, np.abs(X.data), X.shape[1]) / counts.clip(1)
    is_binary = np.isclose(means, to_dense(abs(X).max(axis=0)).ravel())
    scales = JITTER_SCALE * np.where(is_binary, means, TERM_STEP * means)
    dense_columns = np.flatnonzero(counts > X.shape[0] / 2)
    scales[dense_columns] = compute_jitter_scales(to_dense(X[:, dense_columns]))
    return scales
