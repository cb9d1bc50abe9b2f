"""Applying a fitted schema to the new rows of `predict`."""

from dataclasses import replace
from functools import partial

import numpy as np

from asom_cli.errors import InputError, format_name_list
from asom_cli.numeric.arrays import Vector
from asom_cli.readers.options import FileOptions
from asom_cli.readers.schema.invalid_cells import STRICT_KINDS, describe_invalid_cells, format_distinct_cells
from asom_cli.readers.schema.locales import get_separator_locale, reject_ambiguous_cells
from asom_cli.readers.schema.numbers import ParsedNumbers, is_currency
from asom_cli.readers.schema.parsing import Candidates, ColumnCells, parse_candidates
from asom_cli.readers.schema.percent import convert_percentages
from asom_cli.readers.schema.scalars import (
    name_column_in_errors,
    parse_scalars,
    resolve_centuries,
    select_scalars,
)
from asom_cli.readers.schema.schema import ColumnSchema, Schema
from asom_cli.readers.schema.typed_table import TypedTable
from asom_cli.readers.table.table import Table, make_unique_names

_UNKNOWN_TOKEN_EFFECTS = {
    "binary": "are not the fitted token {!r}, and count as 0",
    "items": "have an item without a feature, which is ignored",
}


def apply_schema(table: Table, options: FileOptions, schema: Schema) -> TypedTable:
    """Parse every row of `table` under `schema`. Columns are matched by name, or by position if they have none."""
    table = _select_fitted_columns(table, schema)
    # Another separator means another program, perhaps with the other decimal mark.
    keeps_decimal_mark = table.separator == schema.layout.separator
    schemas = [
        replace(column, locale=column.locale if keeps_decimal_mark or column.kind != "number" else None)
        for column in schema.columns
    ]
    cells = {name: ColumnCells(name, column, options.missing) for name, column in table.columns.items()}
    scalars = parse_scalars(table, cells, schemas, options, partial(_parse_new_cells, table.separator))
    for scalar in scalars:
        # Evidence from other cells must not change a value.
        with name_column_in_errors(table, scalar.schema.name):
            reject_ambiguous_cells(
                scalar.cells, scalar.schema.kind, scalar.candidates, scalar.locale, scalar.default_locale
            )
    for scalar in select_scalars(scalars, "date"):
        resolve_centuries(table, scalar, options.first_year or scalar.schema.first_year)
    is_workbook = table.path.suffix.lower().startswith(".xls")
    for scalar in select_scalars(scalars, "number"):
        with name_column_in_errors(table, scalar.schema.name):
            has_sign = scalar.candidates.has_percent_sign
            scalar.values = convert_percentages(scalar.values, has_sign, scalar.schema, is_workbook)

    typed = TypedTable.from_scalars(table, schemas, scalars)
    typed.expand_columns(cells)
    if masks := typed.find_unexpected_cells(*STRICT_KINDS):
        raise InputError(describe_invalid_cells(table, masks))
    unknown_tokens = typed.find_unexpected_cells(*_UNKNOWN_TOKEN_EFFECTS)
    typed.notes = {
        column.name: _describe_unknown_tokens(table, column, mask) for column, mask in unknown_tokens
    }
    return typed


def _parse_new_cells(separator: str | None, column: ColumnCells, schema: ColumnSchema) -> Candidates:
    expected_locale = schema.locale or get_separator_locale(separator)
    return parse_candidates(column, schema, expected_locale, _match_new_units)


def _match_new_units(numbers: ParsedNumbers, fitted_unit: str | None) -> Vector:
    """New rows may omit the fitted unit. Where none was fitted, a spreadsheet's export may add a format."""
    units = {"", fitted_unit or ""}
    new_unit = min(numbers.units[numbers.has_known_unit], default="")
    if fitted_unit is None or (not fitted_unit and (new_unit == "%" or is_currency(new_unit))):
        units.add(new_unit)
    return np.any(list(map(numbers.match_unit, units)), axis=0)


def _select_fitted_columns(table: Table, schema: Schema) -> Table:
    """Return the schema's columns of `table`, under their fitted names."""
    if schema.unnamed_column_count and len(table.columns) > schema.unnamed_column_count:
        table = _remove_empty_columns(table, schema)
    if absent := [f"'{column.name}'" for column in schema.columns if not table.find_column(column.name)]:
        present = format_name_list((f"'{name}'" for name in table.columns), 8)
        raise InputError(
            f"{table.path} is missing {len(absent)} of the model's {len(schema.columns)} columns: "
            f"{format_name_list(absent, 8)}. It has {present}. Add or rename columns; cells may be empty."
        )
    names = {column.name: table.require_column(column.name, "The model") for column in schema.columns}
    return replace(table, columns={fitted_name: table.columns[name] for fitted_name, name in names.items()})


def _remove_empty_columns(table: Table, schema: Schema) -> Table:
    """Return a table without column names at its fitted width, or raise InputError if it has more values."""
    # Models before format 3 numbered the columns without the empty ones.
    positional_count = 0 if schema.layout.header_checksums is None else schema.unnamed_column_count or 0
    columns = [
        cells
        for index, (name, cells) in enumerate(table.columns.items())
        if index < positional_count or table.get_text(name).unique().to_pylist() != [""]
    ]
    if len(columns) != schema.unnamed_column_count:
        raise InputError(
            f"{table.path} has {len(table.columns)} unnamed columns, and the model was fitted on "
            f"{schema.unnamed_column_count}. Provide the same columns in the same order."
        )
    return replace(table, columns=dict(zip(make_unique_names([""] * len(columns)), columns, strict=True)))


def _describe_unknown_tokens(table: Table, schema: ColumnSchema, mask: Vector) -> str:
    examples = ", ".join(repr(text[:40]) for text in format_distinct_cells(table, schema.name, mask)[:10])
    effect = _UNKNOWN_TOKEN_EFFECTS[schema.kind].format(schema.tokens[0])
    return f"{schema.name}: {np.count_nonzero(mask):,} cells {effect}, such as {examples}."
