"""Low-rank approximations: principal components and the interpolative decomposition."""

from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from asom_cli.numeric.arrays import Data, Labels, Matrix, Vector, to_dense

INTERPOLATION_TOLERANCE = 1e-9
"""The maximum squared error, relative to the largest squared norm. In a product it is about float32's rounding."""
EXACT_PCA_SIZE = 300
"""Up to this many rows or columns, decomposing the Gram matrix is as fast as subspace iteration."""
PCA_OVERSAMPLES = 10
PCA_N_ITER = 5


def compute_pca(X: Data, n_components: int, *, center: bool = True) -> tuple[Vector, Matrix, Vector]:
    """Return `compute_principal_components` to full accuracy, with exactly min(`n_components`, *X.shape) components.

    Components beyond the rank of `X` are zero, and the largest entry of every other one is positive.
    """
    n_components = min(n_components, *X.shape)
    is_exact = min(X.shape) <= EXACT_PCA_SIZE and not sparse.issparse(X)
    subspace_size = min(X.shape) if is_exact else n_components + PCA_OVERSAMPLES
    mean, components, deviations = compute_principal_components(X, subspace_size, PCA_N_ITER, center=center)
    components, padding = components[:n_components], (0, max(n_components - len(components), 0))
    signs = np.sign(np.take_along_axis(components, np.abs(components).argmax(axis=1)[:, None], axis=1))
    return mean, np.pad(components * signs, (padding, (0, 0))), np.pad(deviations[:n_components], padding)


def compute_principal_components(
    X: Data, n_components: int, n_iter: int, *, center: bool = True
) -> tuple[Vector, Matrix, Vector]:
    """Return the mean of `X`, at most `n_components` principal components, and their standard deviations.

    The components are unit rows. They are exact if `min(X.shape) <= n_components`. Otherwise they come from
    `n_iter` subspace iterations (Halko, Martinsson and Tropp), and the leading ones are the most accurate.
    Without `center`, this is the truncated SVD, and the mean is zero.
    """
    n_samples, n_features = X.shape
    mean = np.asarray(X.mean(axis=0, dtype=np.float64)).ravel() if center else np.zeros(n_features)
    # Sparse input is centred implicitly, in the products. Scaling prevents float32 overflow and underflow.
    shift = np.zeros(n_features, X.dtype) if sparse.issparse(X) else mean.astype(X.dtype)
    X_scaled = X.copy() if sparse.issparse(X) else X - shift
    scale = float(max(X_scaled.max(), -X_scaled.min())) or 1.0
    X_scaled /= scale
    residual_mean = ((mean - shift) / scale).astype(X.dtype)
    if min(n_samples, n_features) <= n_components:
        sketch = to_dense(X_scaled) - residual_mean
    else:
        basis = np.random.default_rng(0).standard_normal((n_components, n_samples)).astype(X.dtype)
        for _ in range(n_iter):
            sketch = basis @ X_scaled - np.outer(basis.sum(axis=1), residual_mean)
            # Orthonormalize after each product, or a dominant component would round the others away.
            sketch = _compute_svd(sketch)[0].astype(X.dtype)
            basis = _compute_svd(sketch @ X_scaled.T - (sketch @ residual_mean)[:, None])[0].astype(X.dtype)
        sketch = basis @ X_scaled - np.outer(basis.sum(axis=1), residual_mean)
    components, singular_values = _compute_svd(sketch)
    return mean, components, scale * singular_values / np.sqrt(max(n_samples - 1, 1))


def _compute_svd(X: Matrix) -> tuple[Matrix, Vector]:
    """Return the right singular vectors and the non-zero singular values of `X`, in descending order."""
    if not len(X):
        return X, np.empty(0)
    X = X.astype(np.float64, copy=False)
    is_tall = len(X) >= X.shape[1]
    eigenvalues, eigenvectors = np.linalg.eigh(X.T @ X if is_tall else X @ X.T)
    nonzero_indices = np.flatnonzero(eigenvalues > 1e-14 * eigenvalues[-1])[::-1]
    vectors, singular_values = eigenvectors.T[nonzero_indices], np.sqrt(eigenvalues[nonzero_indices])
    return vectors if is_tall else (vectors / singular_values[:, None]) @ X, singular_values


def compute_interpolative_decomposition(X: Matrix, max_rank: int) -> tuple[Labels, Matrix] | None:
    """Return (row_indices, coefficients) such that X ≈ coefficients.T @ X[row_indices].

    Return None if `max_rank` rows cannot reach `INTERPOLATION_TOLERANCE`.
    """
    n_rows, n_features = X.shape
    multipliers, test_vector = _draw_gaussian_vectors(n_features, X.dtype)
    # A sum of column blocks with random multipliers preserves the linear dependencies between the rows.
    n_blocks = n_features // n_rows
    sketch = X
    if n_blocks > 1:
        block_size = n_features // n_blocks
        n_summed = n_blocks * block_size
        block_sums = np.einsum(
            "ifk,fk->ik",
            X[:, :n_summed].reshape(n_rows, n_blocks, block_size),
            multipliers[:n_summed].reshape(n_blocks, block_size),
        )
        sketch = np.hstack([block_sums, X[:, n_summed:]])
    sketch = sketch.astype(np.float64)
    gram = sketch @ sketch.T
    max_squared_error = INTERPOLATION_TOLERANCE * gram.diagonal().max()
    cholesky, pivots, rank, _ = lapack.dpstrf(gram.T, max_squared_error, lower=True, overwrite_a=True)
    if not 0 < rank <= max_rank:
        return None
    pivots -= 1
    coefficients = np.empty((rank, n_rows))
    coefficients[:, pivots[:rank]] = np.eye(rank)
    inverse = np.tril(lapack.dtrtri(cholesky[:rank, :rank], lower=True)[0])
    coefficients[:, pivots[rank:]] = (cholesky[rank:, :rank] @ inverse).T
    # Verify on an independent random vector, because the sketch can have a lower rank than X.
    projections = X @ test_vector
    if np.abs(projections - projections[pivots[:rank]] @ coefficients).max() ** 2 > 400 * max_squared_error:
        return None
    return pivots[:rank], coefficients


@lru_cache(4)
def _draw_gaussian_vectors(n_features: int, dtype: np.dtype) -> Matrix:
    return np.random.default_rng(0).standard_normal((2, n_features)).astype(dtype)
