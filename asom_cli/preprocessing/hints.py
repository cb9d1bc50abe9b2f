"""Notes that suggest an option, where numeric columns may not be independent continuous quantities."""

import re
import shlex

import numpy as np

from asom_cli.errors import format_name_list
from asom_cli.preprocessing.identifiers import has_id_name
from asom_cli.readers.schema.column import Column

_MAX_CODES = 12
_MIN_PROFILE_COLUMNS = 5
_MAX_PROFILE_COLUMNS = 200
_MAX_PROFILE_ROWS = 2000


def suggest_categories(columns: list[Column]) -> list[str]:
    if names := [column.name for column in columns if _has_few_integers(column)]:
        return [
            f"Used as continuous, though they hold only a few integers: {format_name_list(names)}. "
            "If some are unordered codes, name them in --category."
        ]
    return []


def suggest_dropping_ids(columns: list[Column]) -> list[str]:
    if names := [column.name for column in columns if has_id_name(column)]:
        return [
            f"Named like ids, but used as numbers because their values repeat: {format_name_list(names)}. "
            "If they are ids or codes, name them in --drop or --category."
        ]
    return []


def suggest_coordinates(columns: list[Column]) -> list[str]:
    names = [
        column.name
        for pattern, limit in ((r"lat(itude)?", 90), (r"lon(g|gitude)?|lng", 360))
        for column in [
            column
            for column in columns
            if re.search(rf"(?i)(^|[\W_]|(?-i:(?=L)))({pattern})($|[\W_])", column.name)
        ][:1]
        if np.fmax.reduce(np.abs(column.values)) <= limit
    ]
    if len(names) < 2:
        return []
    return [f"For distances on the globe, add --coordinates {shlex.quote(','.join(names))}."]


def suggest_row_scaling(columns: list[Column]) -> list[str]:
    """Suggest it for non-negative columns that rise and fall together with a row total that varies threefold."""
    if len(columns) < _MIN_PROFILE_COLUMNS:
        return []
    row_step, column_step = (
        1 + len(columns[0].values) // _MAX_PROFILE_ROWS,
        1 + len(columns) // _MAX_PROFILE_COLUMNS,
    )
    values = np.column_stack([column.values[::row_step] for column in columns[::column_step]])
    values = values[np.isfinite(values).all(axis=1)]
    if len(values) < 10 or values.min() < 0:
        return []
    totals = values.sum(axis=1)
    low, high = np.quantile(totals, [0.1, 0.9])
    centred, remainders = values - values.mean(axis=0), totals[:, None] - values
    remainders -= remainders.mean(axis=0)
    norms = np.linalg.norm(centred, axis=0) * np.linalg.norm(remainders, axis=0)
    if not high > 3 * low or np.median((centred * remainders).sum(axis=0) / np.maximum(norms, 1e-300)) < 0.5:
        return []
    return [
        "The numeric columns rise and fall with the row totals, so the clusters will follow the totals. "
        "To compare proportions instead, add --row-scaling total."
    ]


def _has_few_integers(column: Column) -> bool:
    if len(np.unique(column.values[:50])) > _MAX_CODES + 1:
        return False
    distinct = np.unique(column.values[np.isfinite(column.values)])
    return 2 < len(distinct) <= min(_MAX_CODES, len(column.values) / 5) and not (distinct % 1).any()
