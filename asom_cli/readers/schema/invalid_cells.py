"""The error message for cells that do not fit their column's schema."""

import re
import shlex
from collections.abc import Iterable

import pyarrow as pa

from asom_cli.numeric.arrays import Vector
from asom_cli.readers.schema.lists import is_list_column
from asom_cli.readers.schema.numbers import is_known_unit, parse_numbers
from asom_cli.readers.schema.parsing import KIND_NOUNS
from asom_cli.readers.schema.schema import ColumnSchema
from asom_cli.readers.table.table import Table

type InvalidMasks = list[tuple[ColumnSchema, Vector]]

STRICT_KINDS = tuple(KIND_NOUNS)
"""The kinds of column in which an unexpected cell is an error."""
_MAX_LISTED = 30
_DIAGNOSES = {
    "unit": ("is not in the unit of the column ({unit})", "Convert the column to one unit."),
    "annotation": ("is not {noun}", "Correct them."),
    "type": ("is not {noun}", "Correct them."),
}
_COLUMN_REMEDIES = {
    "--keep": "To read the numbers without the text around them",
    "--category": "To use the cells as categories",
    "--drop": "To cluster by the other columns",
}


def format_distinct_cells(table: Table, name: str, mask: Vector) -> list[str]:
    if is_list_column(table.columns[name]):
        return list(map(str, table.columns[name].filter(mask)[:1].to_pylist()))
    return table.get_text(name).filter(mask).unique().to_pylist()


def describe_invalid_cells(table: Table, masks: InvalidMasks) -> str:
    """Name the first invalid cell, and the missing-value markers that settle all columns without erasing a value."""
    schema, mask = masks[0]
    texts = [text for column, cells in masks for text in format_distinct_cells(table, column.name, cells)]
    problem, remedy = _DIAGNOSES[_diagnose_cell(texts[0], schema)]
    problem = problem.format(unit=schema.unit or "none", noun=KIND_NOUNS[schema.kind])
    invalid_count = sum(int(cells.sum()) for _, cells in masks)
    message = (
        f"Column '{schema.name}' of {table.path}: {texts[0][:60]!r} in row {table.row_numbers[mask.argmax()]:,} "
        f"{problem} ({invalid_count:,} such cells in all).\n{remedy}"
    )
    # A cell with a digit holds a value, so only the others can be missing-value markers.
    markers = [text for text in dict.fromkeys(texts) if not re.search(r"\d", text)]
    if 0 < len(markers) <= _MAX_LISTED and max(map(len, markers)) <= 40:
        message += f"\nFor those that mark missing values, add {_format_options('--missing', markers)}"
    return message


def suggest_column_options(table: Table, masks: InvalidMasks) -> list[str]:
    """Return the options of `fit` that resolve the invalid cells of all columns."""
    schema, mask = masks[0]
    is_annotated = _diagnose_cell(format_distinct_cells(table, schema.name, mask)[0], schema) == "annotation"
    return [
        f"{purpose}, add {_format_options(option, (column.name for column, _ in masks))}"
        for option, purpose in _COLUMN_REMEDIES.items()
        if option != "--keep" or is_annotated
    ]


def _diagnose_cell(text: str, schema: ColumnSchema) -> str:
    """Return the key of `_DIAGNOSES` for an invalid cell."""
    parsed_numbers = parse_numbers(pa.array([text]))
    if schema.kind != "number" or not parsed_numbers.has_number[0]:
        return "type"
    # Among "90 min", the "2 Seasons" is a quantity too.
    has_unit = parsed_numbers.has_known_unit[0] or (
        len(parsed_numbers.units[0]) > 3 and is_known_unit(schema.unit or "")
    )
    return "unit" if has_unit or parsed_numbers.match_unit("")[0] else "annotation"


def _format_options(option: str, values: Iterable[str]) -> str:
    return " ".join(f"{option} {shlex.quote(value)}" for value in list(values)[:_MAX_LISTED])
