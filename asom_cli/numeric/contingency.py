"""The contingency table of two labelings, and the Jaccard index of their clusters."""

import numpy as np

from asom_cli.numeric.arrays import Labels, Matrix


def compute_contingency_table(
    row_labels: Labels,
    column_labels: Labels,
    n_row_clusters: int | None = None,
    n_column_clusters: int | None = None,
) -> Matrix:
    """Return the sample count of each pair of labels, of shape (n_row_clusters + 1, n_column_clusters + 1).

    The last row and the last column count the noise label -1. So `table[a, b]` is valid for any two labels,
    and `table[:-1, :-1]` excludes noise. Each cluster count defaults to the maximum label plus 1.
    """
    shape = _count_labels(row_labels, n_row_clusters), _count_labels(column_labels, n_column_clusters)
    flat_indices = np.ravel_multi_index((row_labels, column_labels), shape, mode="wrap")
    return np.bincount(flat_indices, minlength=shape[0] * shape[1]).reshape(shape)


def compute_jaccard_matrix(table: Matrix) -> Matrix:
    """Return the Jaccard index of each row and column of the contingency `table`; 0 if both are empty.

    Exclude the noise row and column from the result, not from `table`: the cluster sizes are its margins.
    """
    union_sizes = table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table
    return table / np.maximum(union_sizes, 1)


def _count_labels(labels: Labels, n_clusters: int | None) -> int:
    """Return the number of possible values of `labels`, including noise."""
    return (int(labels.max(initial=-1)) + 1 if n_clusters is None else n_clusters) + 1
