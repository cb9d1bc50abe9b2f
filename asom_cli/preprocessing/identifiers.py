"""Distinguishing ids and row numbers, which must not be features, from measurements. An id has no duplicates."""

import re

import numpy as np

from asom_cli.readers.schema.column import Column
from asom_cli.readers.table.table import ROW_NAMES

_INDEX = re.compile(rf"{ROW_NAMES}|Unnamed: 0|__index_level_0__")
_ROW_ID_NAME = re.compile(
    r"#|index|row( ?names)?|id .+|(.+ )?((uu|gu)?id|idx)"
    r"|(.+ )?(customer|client|user|member|employee|student|order|patient|sample|product|item|case|record|kunden)(id|nr)"
)
_CODE_NAME = re.compile(
    r"(.+ )?(key|nr|no|num|\w*nummer|number|\w*code|zip|plz|postleitzahl|\w*phone|telefon|isbn|ean|sku|ssn)"
)
_MIN_ROWS = 6
_MIN_EXPECTED_DUPLICATES = 6


def explain_identifier(column: Column) -> str | None:
    """Return the reason to treat a numeric or date column as an id, or None."""
    values = np.round(column.values * 86_400) if column.kind == "date" else column.values
    if column.kind == "time" or (values[:100] % 1).any() or (values % 1).any():
        return None
    if _INDEX.fullmatch(column.name):
        return "the index that pandas or R wrote"
    if (
        len(np.unique(values[:5000])) < len(values[:5000])
        or not (differences := np.diff(np.sort(values))).all()
    ):
        return None
    if len(values) >= _MIN_ROWS and (differences == differences[0]).all():
        return "evenly spaced values only number the rows"
    if column.kind == "date":
        return None
    if has_id_name(column):
        return "unique integers, under the name of an id"
    # So many measurements within so narrow a range would have duplicates.
    if len(values) * (len(values) - 1) / 2 >= _MIN_EXPECTED_DUPLICATES * differences.sum():
        return "an id: unique integers in a narrow range"
    return None


def has_id_name(column: Column) -> bool:
    """Return whether the column contains integers under a name such as `CustomerID` or `zip`."""
    is_named = is_row_id_name(column.name) or _CODE_NAME.fullmatch(_split_name(column.name))
    return bool(is_named) and not (np.abs(column.values - np.rint(column.values)) > 0).any()


def is_row_id_name(name: str) -> bool:
    """Return whether `name` is that of a row id, such as `CustomerID`, and not of a phone or passport number."""
    return bool(_ROW_ID_NAME.fullmatch(_split_name(name)))


def _split_name(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))
