"""A row order that depends only on the rows' values, so that sorting a table changes no result."""

import numpy as np
from scipy import sparse

from asom_cli.numeric.arrays import Data, Labels, Matrix, Vector
from asom_cli.numeric.threads import split_into_blocks
from asom_cli.readers.schema.column import map_table_chunks

_BLOCK_ELEMENTS = 1 << 16


def compute_canonical_order(X: Data) -> Labels:
    """Return row indices sorted by a sum that is symmetric in the columns, ties by a weighted sum. NaN counts as 0."""
    if sparse.issparse(X):
        primary_keys = (X + X.power(2) / np.pi) @ np.ones(X.shape[1])
    else:
        row_blocks = split_into_blocks(len(X), max(1, _BLOCK_ELEMENTS // X.shape[1]))
        primary_keys = np.concatenate(
            map_table_chunks(lambda rows: _compute_symmetric_sums(X[rows]), row_blocks, len(X))
        )
    # Rounding hides what a change of unit does to the last digits.
    primary_keys = np.round(primary_keys / (np.abs(primary_keys).max() or 1.0), 10)
    order = np.argsort(primary_keys)
    sorted_keys = np.sort(primary_keys)
    is_tied = sorted_keys[1:] == sorted_keys[:-1]
    tie_positions = np.flatnonzero(np.r_[is_tied, False] | np.r_[False, is_tied])
    rows = np.sort(order[tie_positions])
    factors = np.random.default_rng(0).uniform(1, 2, X.shape[1])
    secondary_keys = (
        X[rows] @ factors if sparse.issparse(X) else np.einsum("ij,j->i", _replace_nan(X[rows]), factors)
    )
    order[tie_positions] = rows[np.lexsort((secondary_keys, primary_keys[rows]))]
    return order


def _compute_symmetric_sums(block: Matrix) -> Vector:
    block = _replace_nan(block)
    return np.einsum("ij,ij->i", block, 1 + block / np.pi).astype(np.float64, copy=False)


def _replace_nan(block: Matrix) -> Matrix:
    is_missing = np.isnan(block)
    return np.where(is_missing, 0.0, block) if is_missing.any() else block
