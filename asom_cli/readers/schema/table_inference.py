"""Inferring a table's schema for `fit`."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pyarrow as pa

from asom_cli.errors import InputError
from asom_cli.readers.options import FileLayout, FileOptions
from asom_cli.readers.schema.dates import infer_first_year
from asom_cli.readers.schema.inference import infer_binary_token, infer_column
from asom_cli.readers.schema.invalid_cells import STRICT_KINDS, describe_invalid_cells, suggest_column_options
from asom_cli.readers.schema.parsing import ColumnCells, parse_candidates
from asom_cli.readers.schema.scalars import (
    SCALAR_KINDS,
    ScalarColumn,
    parse_scalars,
    resolve_centuries,
    select_scalars,
)
from asom_cli.readers.schema.schema import ColumnSchema, Schema
from asom_cli.readers.schema.totals import find_totals
from asom_cli.readers.schema.typed_table import TypedTable
from asom_cli.readers.table.table import Table


def infer_schema(
    table: Table,
    options: FileOptions,
    names: list[str],
    text_names: Collection[str] = (),
    forced_numeric_names: Collection[str] = (),
) -> TypedTable:
    """Infer the schema of the columns `names`, and parse them. Rows of totals are removed.

    Columns in `text_names` are text whatever they hold. Those in `forced_numeric_names` were named in --keep.
    """
    cells = {name: ColumnCells(name, table.columns[name], options.missing) for name in names}

    def infer(name: str) -> tuple[ColumnSchema, str | None]:
        if name in text_names or table.kinds.get(name) == "text":
            return ColumnSchema(name, "text"), None
        return infer_column(cells[name], name in forced_numeric_names)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        inferred = list(pool.map(infer, names))
    schemas = [schema for schema, _ in inferred]
    scalars = parse_scalars(table, cells, schemas, options, parse_candidates)
    if table.may_have_totals and (totals := _find_totals(table, scalars)):
        table = replace(
            table.drop_rows(totals, "whose numbers are totals of other rows"), may_have_totals=False
        )
        return replace(
            infer_schema(table, options, names, text_names, forced_numeric_names), skipped_indices=totals
        )
    for scalar in select_scalars(scalars, "date"):
        first_year = options.first_year or infer_first_year(scalar.values, scalar.find_short_years())
        resolve_centuries(table, scalar, first_year)
    for scalar in select_scalars(scalars, "number"):
        magnitudes = np.abs(scalar.values)
        scalar.schema.max_magnitude = float(magnitudes.max(initial=0, where=np.isfinite(magnitudes)))

    typed = TypedTable.from_scalars(table, schemas, scalars)
    typed.notes = {schema.name: note for schema, note in inferred if note}
    invalid_names = {schema.name for schema, _ in typed.find_unexpected_cells("number")}
    for schema in typed.select_schemas("number", "text"):
        if schema.name not in invalid_names and (token := infer_binary_token(typed.columns[schema.name][0])):
            schema.kind, schema.tokens = "binary", [token]
    typed.expand_columns(cells)
    if masks := typed.find_unexpected_cells(*STRICT_KINDS):
        raise InputError(
            "\n".join([describe_invalid_cells(table, masks), *suggest_column_options(table, masks)])
        )
    return typed


def build_schema(typed: TypedTable, names: Collection[str], options: FileOptions) -> Schema:
    """Return the schema that `apply_schema` needs to read the columns `names` of new rows."""
    table, columns = typed.table, [schema for name, schema in typed.schemas.items() if name in names]
    layout = FileLayout(
        encoding=table.encoding,
        separator=table.separator,
        is_compensated=table.is_compensated,
        is_transformed=table.is_transformed,
        header_checksums=table.header_checksums,
    )
    if not table.has_column_names:
        return Schema(columns, layout, options.missing, options.header_row, len(table.columns))
    layout = replace(
        layout,
        column_names=tuple(column.name for column in columns),
        numeric_column_names=tuple(column.name for column in columns if column.kind in SCALAR_KINDS),
    )
    return Schema(columns, layout, options.missing)


def _find_totals(table: Table, scalars: list[ScalarColumn]) -> list[int]:
    valid_names = {scalar.schema.name for scalar in scalars if not scalar.invalid_mask.any()}
    label_columns = [
        cells
        for name, cells in table.columns.items()
        if cells.type == pa.string() and name not in valid_names
    ]
    return find_totals([scalar.values for scalar in select_scalars(scalars, "number")], label_columns)
