"""Rows of totals and means. Most of a row's numbers must prove it; a label such as "Total" only nominates it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asom_cli.numeric.arrays import Vector

_SUM_LABEL = r"(?i)^\W*(\S+ ){0,3}((sub-?)?totals?|sum|\w*summe|(ins)?gesamt)\b.{0,30}$"
_MEAN_LABEL = r"(?i)^\W*(average|mean|mittelwert)\W*$"
_MIN_UNLABELLED_TERMS = 6


def find_totals(numeric_columns: list[Vector], text_columns: list[pa.ChunkedArray]) -> list[int]:
    """Return the indices of the rows that contain sums, subtotals or means of other rows."""
    if not numeric_columns:
        return []
    has_sum_label, has_mean_label = np.zeros((2, len(numeric_columns[0])), bool)
    for cells in text_columns:
        has_sum_label |= pc.match_substring_regex(cells, _SUM_LABEL).fill_null(False).to_numpy()
        has_mean_label |= pc.match_substring_regex(cells, _MEAN_LABEL).fill_null(False).to_numpy()
    has_mean_label &= has_mean_label.sum() == 1  # "Average" in several rows is a category.
    with np.errstate(all="ignore"):
        return _find_labelled(numeric_columns, has_sum_label, has_mean_label) or _find_unlabelled(
            numeric_columns
        )


def _find_unlabelled(columns: list[Vector]) -> list[int]:
    """Return the row that is the sum of all others in most columns, and at least in two."""
    votes = [
        np.nanargmax(values)
        for values in columns
        if abs(np.nansum(values) / np.fmax.reduce(values) - 2) < 2e-3
        and np.sum(values > 0) >= _MIN_UNLABELLED_TERMS
    ]
    row_indices, vote_counts = np.unique(np.array(votes, int), return_counts=True)
    candidate_values = np.array([values[row_indices] for values in columns], float)
    value_counts = np.isfinite(candidate_values).sum(axis=0)
    return row_indices[(vote_counts > 1) & (2 * vote_counts > value_counts)].tolist()


def _find_labelled(columns: list[Vector], has_sum_label: Vector, has_mean_label: Vector) -> list[int]:
    is_term = ~(has_sum_label | has_mean_label)
    row_indices = np.flatnonzero(~is_term)
    if not len(row_indices) or is_term.sum() < 3:
        return []
    # Per labelled row, the columns that prove a total, a subtotal and a mean; and the columns with a value.
    proof_counts, value_counts = np.zeros((3, len(row_indices))), np.zeros(len(row_indices))
    for values in columns:
        is_counted, labelled_values = is_term & np.isfinite(values), values[row_indices]
        terms = np.where(is_counted, values, 0)
        cumulative_sums, term_counts = np.cumsum(terms), np.cumsum(terms != 0)
        block_sums, block_counts = (
            np.diff(cumulative_values[row_indices], prepend=0)
            for cumulative_values in (cumulative_sums, term_counts)
        )
        # A sum of one term is a copy of another cell, which is common by chance.
        proof_counts[0] += np.isclose(labelled_values, cumulative_sums[-1], rtol=5e-3, atol=0) & (
            term_counts[-1] > 1
        )
        proof_counts[1] += np.isclose(labelled_values, block_sums, rtol=5e-3, atol=0) & (block_counts > 1)
        proof_counts[2] += np.isclose(
            labelled_values, cumulative_sums[-1] / is_counted.sum(), rtol=2e-2, atol=0
        )
        value_counts += np.isfinite(labelled_values) & ((labelled_values != 0) | (block_counts > 0))
    is_sum = (2 * proof_counts[:2] > value_counts).any(axis=0)
    is_mean = (proof_counts[2] >= value_counts) & (value_counts > 0)
    return row_indices[np.where(has_mean_label[row_indices], is_mean, is_sum)].tolist()
