"""The rows that the HTML report lists and searches: all rows, or a subsample of a long table."""

from typing import Any

import numpy as np

from asom_cli.numeric.arrays import Labels, Vector, sample_row_indices
from asom_cli.profiles.array_encoding import encode_array
from asom_cli.profiles.variables import Variables
from asom_cli.readers.schema.column import Column

MAX_UNSAMPLED_ROWS = 50_000
MAX_SAMPLE_SIZE = 20_000
MAX_OUTLIER_ROWS = 1_000
MAX_CELLS = 200_000
MAX_SELECTED_COLUMNS = 20
MAX_ID_LENGTH = 1000
MAX_EXCERPT_LENGTH = 160
MIN_EXCERPT_LENGTH = 40
MAX_TEXT_BYTES = 1_000_000
"""The size limit for the ids of a subsample, and separately for all text excerpts."""


def select_listed_rows(
    ids: Vector, groups: Labels, required_rows: Labels, outlier_mask: Vector | None
) -> Labels:
    """Return the sorted indices of `required_rows`, outliers, each group's first row and a random subsample."""
    n_rows = len(groups)
    if n_rows <= MAX_UNSAMPLED_ROWS:
        return np.arange(n_rows)
    first_rows = np.full(groups.max() + 1, n_rows)
    np.minimum.at(first_rows, groups, np.arange(n_rows))
    mean_id_bytes = np.mean([len(str(row_id).encode(errors="replace")) for row_id in ids[:: len(ids) // 100]])
    sample_size = min(MAX_SAMPLE_SIZE, int(MAX_TEXT_BYTES / max(mean_id_bytes, 1)))
    index_arrays = [sample_row_indices(n_rows, sample_size, np.random.default_rng(0)), required_rows]
    index_arrays.append(first_rows[first_rows < n_rows][:sample_size])
    if outlier_mask is not None:
        index_arrays.append(np.flatnonzero(outlier_mask)[:MAX_OUTLIER_ROWS])
    return np.unique(np.concatenate(index_arrays))


def serialize_rows(variables: Variables, ids: Vector, row_indices: Labels, ranking: Labels) -> dict[str, Any]:
    """Return the ids, text excerpts and values of `row_indices` as JSON.

    Above MAX_CELLS values, only the label and the first columns in `ranking` are included.
    """
    categoricals = {column.name: column for column in variables.categorical_columns}
    # A key is the name of a categorical column or the index of a dense variable.
    ranked_keys = (variables.all_variables[index].column or int(index) for index in ranking)
    n_dense = len(variables.dense_variables)
    keys = [key for key in dict.fromkeys(ranked_keys) if key in categoricals or key < n_dense]
    n_columns = len(keys)
    if n_columns * len(row_indices) > MAX_CELLS:
        keys.sort(key=lambda key: key not in categoricals or categoricals[key].role != "label")
        keys = keys[: min(MAX_SELECTED_COLUMNS, MAX_CELLS // len(row_indices))]
    columns: list[dict[str, Any]] = []
    values = []
    for index in sorted(key for key in keys if isinstance(key, int)):
        variable = variables.dense_variables[index]
        columns.append({"name": variable.name, "kind": variable.kind})
        values.append(variables.dense_values[index][row_indices])
    for column in (column for name, column in categoricals.items() if name in keys):
        columns.append({"name": column.name, "kind": "category", "levels": column.levels})
        values.append(np.where(column.codes[row_indices] < 0, np.nan, column.codes[row_indices]))
    return {
        "ids": [_truncate_text(str(row_id), MAX_ID_LENGTH) for row_id in ids[row_indices].tolist()],
        "texts": _extract_excerpts(variables.free_text, row_indices) if variables.free_text else [],
        "columns": columns,
        "hidden_columns": n_columns - len(columns),
        "cells": encode_array(np.reshape(values, (len(values), len(row_indices))), "f8"),
    }


def _extract_excerpts(column: Column, row_indices: Labels) -> list[str]:
    """Return a prefix of each text, shortened further if the total would exceed MAX_TEXT_BYTES."""
    texts = [
        " ".join(column.levels[code][: 2 * MAX_EXCERPT_LENGTH].split())[: MAX_EXCERPT_LENGTH + 1]
        for code in column.values[row_indices]
    ]
    length_fraction = MAX_TEXT_BYTES / max(len("".join(texts).encode(errors="replace")), MAX_TEXT_BYTES)
    max_length = max(MIN_EXCERPT_LENGTH, int(length_fraction * MAX_EXCERPT_LENGTH))
    return [_truncate_text(text, max_length) for text in texts]


def _truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"
