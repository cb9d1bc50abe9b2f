"""Array type aliases, row sampling and grouped reductions for dense and sparse matrices."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

type Vector = NDArray[Any]
type Matrix = NDArray[Any]
type Labels = NDArray[Any]
"""An integer array of labels or indices."""
type Data = Any
"""A dense float array or a CSR matrix of shape (n_samples, n_features)."""
type Seed = int | np.random.RandomState | None


def to_dense(X: Data) -> Matrix:
    """Return `X` as a dense array. Use it on blocks and prototypes only: a whole sparse input may not fit."""
    return np.asarray(X.toarray() if sparse.issparse(X) else X)


def compute_squared_norms(X: Data) -> Vector:
    """Return the squared Euclidean norm of each row of `X`, in float64."""
    if sparse.issparse(X):
        return np.asarray(X.astype(np.float64).power(2).sum(axis=1)).ravel()
    return np.einsum("ij,ij->i", X, X, dtype=np.float64)


def take_rows(X: Data, row_indices: Labels) -> Data:
    """Return `X[row_indices]`. `ndarray.take` is faster, but copies an `X` that is not C-contiguous."""
    return (
        X.take(row_indices, axis=0) if isinstance(X, np.ndarray) and X.flags.c_contiguous else X[row_indices]
    )


def sample_row_indices(
    n_samples: int,
    max_size: int,
    rng: np.random.Generator,
    notes: list[str] | None = None,
    note_prefix: str = "Fitted",
) -> Labels:
    """Return `min(n_samples, max_size)` sorted indices, drawn without replacement from `range(n_samples)`.

    If `n_samples` exceeds `max_size`, append a sentence that starts with `note_prefix` to `notes`.
    """
    if n_samples <= max_size:
        return np.arange(n_samples)
    if notes is not None:
        notes.append(f"{note_prefix} on a seeded subsample of {max_size:,} samples.")
    return np.sort(rng.choice(n_samples, max_size, replace=False, shuffle=False))


def draw_weighted_sample(weights: Vector, max_size: int, rng: np.random.Generator) -> tuple[Labels, Vector]:
    """Return at most `max_size` row indices, drawn in proportion to `weights`, and their new sample weights."""
    if len(weights) <= max_size or np.ptp(weights) == 0:
        row_indices = sample_row_indices(len(weights), max_size, rng)
        return row_indices, weights[row_indices]
    # Systematic resampling: every sample with at least 1 / max_size of the total weight is drawn.
    order = rng.permutation(len(weights))
    cumulative_weights = np.cumsum(weights[order])
    thresholds = (np.arange(max_size) + 0.5) * cumulative_weights[-1] / max_size
    row_indices, counts = np.unique(
        order[np.searchsorted(cumulative_weights, thresholds)], return_counts=True
    )
    return row_indices, counts.astype(np.float64)


def compute_group_sums(X: Data, groups: Labels, n_groups: int, weights: Vector) -> Matrix:
    """Return the weighted sum of the rows of each group, as a dense array of shape (n_groups, n_features)."""
    weights = weights.astype(X.dtype, copy=False)
    if sparse.issparse(X):
        row_nnz = np.diff(X.indptr)
        coordinates = (np.repeat(groups.astype(X.indices.dtype), row_nnz), X.indices)
        values = X.data if (weights == 1).all() else X.data * np.repeat(weights, row_nnz)
        return sparse.coo_array((values, coordinates), (n_groups, X.shape[1])).toarray()
    if X.size < 2**14:
        # For a small X, bincount is faster than building a sparse membership matrix.
        flat_indices = (groups.astype(np.intp) * X.shape[1])[:, None] + np.arange(X.shape[1])
        group_sums = np.bincount(flat_indices.ravel(), (X * weights[:, None]).ravel(), n_groups * X.shape[1])
        return group_sums.reshape(n_groups, X.shape[1]).astype(X.dtype, copy=False)
    membership = sparse.csc_array((weights, groups, np.arange(len(groups) + 1)), (n_groups, len(groups)))
    return membership @ X


def compute_group_means(X: Data, groups: Labels, n_groups: int, weights: Vector | None = None) -> Matrix:
    """Return the weighted mean of the rows of each group, with shape (n_groups, n_features).

    Rows with a negative group (noise) are ignored. The mean of an empty group is 0.
    """
    weights = (groups >= 0) * (1.0 if weights is None else weights)
    groups = np.maximum(groups, 0)
    group_weights = np.bincount(groups, weights, n_groups)
    group_sums = np.zeros((n_groups, X.shape[1]))
    # Accumulate blocks in float64: a float32 sum of a million rows has three significant digits.
    for start in range(0, len(groups), 2**15):
        block = slice(start, start + 2**15)
        group_sums += compute_group_sums(
            X[block].astype(np.float64, copy=False), groups[block], n_groups, weights[block]
        )
    return group_sums / np.where(group_weights > 0, group_weights, 1)[:, None]
