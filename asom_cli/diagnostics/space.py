"""The principal-component space in which the diagnostics measure distances, whatever the number of features."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from asom_cli.clustering.shared.base import SVD_N_COMPONENTS
from asom_cli.numeric.arrays import Data, Matrix, Vector, to_dense
from asom_cli.numeric.low_rank import compute_pca


def fit_projection(X: Data, max_components: int) -> tuple[Vector, Matrix]:
    """Return an origin and from 1 to `max_components` components, of shape (n_components, n_features)."""
    is_sparse = is_wide_sparse(X)
    origin, components, deviations = compute_pca(
        X if is_sparse else to_dense(X), max_components, center=not is_sparse
    )
    return origin, components[: max(np.count_nonzero(deviations), 1)]


def project_rows(X: Data, origin: Vector, components: Matrix, unit_length: bool) -> Matrix:
    scores = X @ components.T - origin @ components.T if sparse.issparse(X) else (X - origin) @ components.T
    return normalize(scores) if unit_length else scores


def is_wide_sparse(X: Data) -> bool:
    return bool(sparse.issparse(X) and X.shape[1] > 2 * SVD_N_COMPONENTS)


def is_text(X: Data) -> bool:
    """Return whether only the direction of a row matters. Normalizing signed rows would separate them by sign."""
    return is_wide_sparse(X) and bool(X.data.min(initial=0) >= 0)
