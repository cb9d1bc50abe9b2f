"""Conversions between CSV text, datasets and plain values."""

import numpy as np


def get_column_values(data):
    """Return each feature column's texts or numbers, with None for a missing value."""
    return {
        column.name: [column.levels[code] for code in column.values]
        if column.kind == "text"
        else [None if np.isnan(value) else value for value in column.values.tolist()]
        for column in data.columns
    }


def format_csv(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)
