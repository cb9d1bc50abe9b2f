"""Scaling each row by its own values, so that rows are compared by their profile and not by their size."""

import warnings
from dataclasses import replace

import numpy as np
lazy from sklearn.preprocessing import normalize

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Data, Matrix
from asom_cli.readers.schema.column import Column


def scale_rows(values: Matrix, row_scaling: str) -> Matrix:
    """Scale the rows of `values` to a "total" of 1, to unit "l2" length, or to a "zscore".

    A NaN stays NaN, and counts as the mean of its row. A row of zeros has no total or direction, and becomes NaN.
    """
    width = values.shape[1]
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        if row_scaling == "zscore":
            std = np.nanstd(values, axis=1, keepdims=True)
            return (values - np.nanmean(values, axis=1, keepdims=True)) / np.where(std > 0, std, 1)
        power = 1 if row_scaling == "total" else 2
        return values / (width * np.nanmean(np.abs(values) ** power, axis=1, keepdims=True)) ** (1 / power)


def scale_column_rows(columns: dict[str, Column], names: list[str], row_scaling: str) -> dict[str, Column]:
    """Return `columns`, with `row_scaling` applied across the columns `names`."""
    if not names:
        return columns
    values = np.column_stack([columns[name].values for name in names])
    scaled_values = scale_rows(np.where(np.isinf(values), np.nan, values), row_scaling)
    return columns | {
        name: replace(columns[name], values=scaled_values[:, index].copy())
        for index, name in enumerate(names)
    }


def scale_sparse_rows(X: Data, row_scaling: str) -> Data:
    if row_scaling == "zscore":
        raise InputError("--row-scaling zscore would make a sparse matrix dense. Use total or l2.")
    return X if row_scaling == "none" else normalize(X, "l1" if row_scaling == "total" else "l2", copy=False)
