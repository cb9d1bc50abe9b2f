"""Inferring a column's type and unit from its cells. The order of the rows has no effect."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asom_cli.numeric.arrays import Vector
from asom_cli.readers.schema import dates
from asom_cli.readers.schema.column import Column
from asom_cli.readers.schema.lists import infer_text_lists, infer_typed_lists, is_list_column
from asom_cli.readers.schema.numbers import ParsedNumbers
from asom_cli.readers.schema.parsing import ColumnCells
from asom_cli.readers.schema.schema import ColumnSchema

_MAX_SCALE_POINTS = 12
_CLEAR_MAJORITY = 0.8
_MIN_UNCHECKED_FRACTION = 0.05
_MAX_BINARY_LEVELS = 9
_CODE = r"\p{Lu}(\P{Ll}.*)?\d|\d\p{Lu}+$"
_UNCHECKED = {"", "na", "nan"}


def infer_column(column: ColumnCells, is_forced_numeric: bool) -> tuple[ColumnSchema, str | None]:
    """Return the column's schema, without its locale, and a note if mostly numeric cells are read as text.

    `is_forced_numeric` (--keep) reads zero-padded and annotated cells as numbers.
    """
    name = column.name
    if is_list_column(column.cells):
        return infer_typed_lists(name, column.cells), None
    if column.cells.type != pa.string():
        return ColumnSchema(name, column.stored_values[0]), None
    if column.plain_numbers:
        if not is_forced_numeric and _is_zero_padded(column.cells, *column.plain_numbers.values()):
            return ColumnSchema(
                name, "text"
            ), f"{name}: read as text because of leading zeros (--keep reads numbers)."
        return ColumnSchema(name, "number"), None
    cells = column.distinct
    if not len(cells.texts):
        return ColumnSchema(name, "number"), None
    # Names, categories and free text are recognized here, without the slower parsers.
    if cells.match(r"(?i)^.{0,24}\d|^\W?inf").mean() <= 0.2:
        return infer_text_lists(name, cells) or ColumnSchema(name, "text"), None
    is_time = cells.match(dates.TIME) & ~cells.match(dates.ELAPSED_TIME).any()
    # 10.10.12 matches both patterns, so the one that matches more rows decides.
    masks = {"date": cells.match(dates.DATE), "time": is_time}
    kind = max(masks, key=lambda candidate: cells.counts @ masks[candidate])
    if _is_majority(column, masks[kind]):
        return ColumnSchema(name, kind), None
    schema, note = _infer_number(column, is_forced_numeric)
    is_numeric = schema.kind == "number" and column.numbers.match_unit(schema.unit).all()
    list_schema = not is_numeric and infer_text_lists(name, cells)
    return (list_schema, None) if list_schema else (schema, note)


def _is_majority(column: ColumnCells, mask: Vector) -> bool:
    """Return whether `mask` holds most rows, or nearly all distinct texts beside a frequent missing-value marker."""
    return column.distinct.compute_row_fraction(mask) > 0.5 or bool(mask.mean() >= _CLEAR_MAJORITY)


def _infer_number(column: ColumnCells, is_forced_numeric: bool) -> tuple[ColumnSchema, str | None]:
    name, cells, numbers = column.name, column.distinct, column.numbers
    unit = _infer_unit(numbers, cells.counts)
    is_plain, schema = numbers.match_unit(unit), ColumnSchema(name, "number", unit=unit)
    is_other = ~(is_plain | numbers.has_known_unit | numbers.match_unit(""))
    if not is_other.any():
        return schema, None
    if scale_labels := _infer_scale_labels(column, is_plain, is_other):
        schema.scale_labels = scale_labels
        return schema, None
    is_bare_integer = cells.match(r"^\d+$")
    if np.count_nonzero(is_other & cells.match(_CODE)) > 1 and not cells.match(r"^\W*\d*[.,]\d+$").any():
        return ColumnSchema(name, "code" if _is_majority(column, is_bare_integer) else "text"), None
    # Flags and bounds, as in "7.9 b" and "<0.5", may be on most of the numbers.
    is_flagged = cells.match(r"^(-?\d[\d.,]* \pL{1,3}|[<>≤≥]=? ?\d[\d.,]*)$") & (is_plain.mean() > 0.2)
    if not _is_majority(column, ~is_other | is_flagged):
        return ColumnSchema(name, "text"), None
    is_short_scale = len(cells.texts) <= _MAX_SCALE_POINTS and cells.counts[is_other].min() > 1
    if is_short_scale and cells.compute_row_fraction(~is_other) < _CLEAR_MAJORITY and not is_forced_numeric:
        example = min(cells.texts.filter(is_other).to_pylist())[:40]
        return ColumnSchema(name, "text"), f"{name}: read as categories, because {example!r} is not a number."
    schema.ignores_annotations = is_forced_numeric
    return schema, None


def _infer_unit(numbers: ParsedNumbers, row_counts: Vector) -> str:
    """Return the most frequent known unit; else a suffix that nearly all distinct numbers have; else ""."""
    is_known = numbers.has_known_unit
    if known_units := sorted(set(numbers.units[is_known])):
        return max(known_units, key=lambda unit: row_counts[is_known & (numbers.units == unit)].sum())
    suffixes = Counter(numbers.units[numbers.has_number])
    return next(
        (unit for unit, count in suffixes.items() if count > max(1, _CLEAR_MAJORITY * suffixes.total())), ""
    )


def _infer_scale_labels(column: ColumnCells, is_plain: Vector, is_other: Vector) -> dict[str, float]:
    """Return the numbers of the worded cells, if those continue a short scale of plain numbers without a jump."""
    values = column.numbers.candidates["point"]
    is_worded = is_other & ~np.isnan(values)
    if not is_plain.any() or len(np.unique(values[is_plain])) > _MAX_SCALE_POINTS:
        return {}
    # In "Poor-1" the hyphen is a minus only if the scale has negative points.
    values = values if (values[is_plain] < 0).any() else np.abs(values)
    steps = np.diff(np.sort(np.append(np.unique(values[is_plain]), values[is_worded])))
    if (steps != 1).any() or not (is_plain | is_worded).mean() >= _CLEAR_MAJORITY:
        return {}
    return dict(
        zip(column.distinct.texts.filter(is_worded).to_pylist(), values[is_worded].tolist(), strict=True)
    )


def _is_zero_padded(cells: pa.ChunkedArray, values: Vector, *_: Vector) -> bool:
    if (np.rint(values[:100]) > values[:100]).any():
        return False
    return bool(
        pc.any(pc.match_substring_regex(cells.filter(pc.starts_with(cells, "0")), r"^0\d\d+$")).as_py()
    )


def infer_binary_token(column: Column) -> str | None:
    """Return the single token of a number or text column whose other cells are empty, as a checkbox exports it."""
    if column.kind == "number":
        is_empty = np.isnan(column.values)
        is_binary = _MIN_UNCHECKED_FRACTION <= is_empty.mean() < 1 and (column.values[~is_empty] == 1).all()
        return "1" if is_binary else None
    tokens = set(map(str.lower, column.levels[:_MAX_BINARY_LEVELS])) - _UNCHECKED
    if len(tokens) != 1 or len(column.levels) > _MAX_BINARY_LEVELS:
        return None
    is_empty = np.array([level.lower() in _UNCHECKED for level in column.levels])[column.values]
    return min(tokens) if is_empty.mean() >= _MIN_UNCHECKED_FRACTION else None
