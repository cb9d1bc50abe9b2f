"""Finding duplicate rows."""

import numpy as np
import pandas as pd
from scipy import sparse

from asom_cli.numeric.arrays import Data, Vector


def find_duplicates(X: Data) -> Vector:
    """Return the mask of the rows that equal an earlier row, by a 64-bit hash."""
    factors = np.random.default_rng(0).integers(2**63, size=X.shape[1], dtype=np.uint64) * np.uint64(
        2
    ) + np.uint64(1)
    if sparse.issparse(X):
        # Zero hashes to zero, so stored zeros change nothing.
        cumulative_hashes = np.cumsum(pd.util.hash_array(X.data + 0.0) * factors[X.indices])
        hashes = np.diff(np.concatenate([np.zeros(1, np.uint64), cumulative_hashes])[X.indptr])
    else:
        hashes = np.zeros(len(X), np.uint64)
        for column, factor in zip(X.T, factors, strict=True):
            hashes += pd.util.hash_array(column + 0.0) * factor
    return pd.Series(hashes).duplicated().to_numpy()
