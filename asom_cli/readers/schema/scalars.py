"""The columns of numbers, dates and times of a table, each under one locale."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Vector
from asom_cli.readers.options import FileOptions
from asom_cli.readers.schema import dates
from asom_cli.readers.schema.locales import (
    LOCALE_OPTIONS,
    choose_locale,
    find_proven_locale,
    get_customary_locale,
    reject_ambiguous_cells,
)
from asom_cli.readers.schema.numbers import mask_missing_numbers
from asom_cli.readers.schema.parsing import Candidates, ColumnCells
from asom_cli.readers.schema.schema import ColumnSchema
from asom_cli.readers.table.table import Table

SCALAR_KINDS = ("number", "date", "time")


@dataclass
class ScalarColumn:
    cells: ColumnCells
    schema: ColumnSchema
    candidates: Candidates
    locale: str
    default_locale: str | None
    """The locale that the option, the fitted file or the separator implies, whatever the other cells prove."""
    values: Vector
    invalid_mask: Vector

    def find_short_years(self) -> Vector:
        """Return the mask of the dates that are written with a two-digit year."""
        if self.cells.cells.type != pa.string():
            return np.zeros(len(self.values), bool)
        distinct_cells = self.cells.distinct
        return distinct_cells.expand(distinct_cells.match(dates.SHORT_YEAR), False) & np.isfinite(self.values)


@contextmanager
def name_column_in_errors(table: Table, name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Column '{name}' of {table.path} {error}.") from error


def parse_scalars(
    table: Table,
    cells: dict[str, ColumnCells],
    schemas: list[ColumnSchema],
    options: FileOptions,
    parse: Callable[[ColumnCells, ColumnSchema], Candidates],
) -> list[ScalarColumn]:
    """Parse the columns of `SCALAR_KINDS`, and set the locales of their `schemas`. Two-digit years are 20yy."""

    def parse_column(schema: ColumnSchema) -> tuple[ColumnSchema, Candidates]:
        with name_column_in_errors(table, schema.name):
            return schema, parse(cells[schema.name], schema)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        parsed_columns = list(
            pool.map(parse_column, (schema for schema in schemas if schema.kind in SCALAR_KINDS))
        )
    specified_locales = {kind: getattr(options, option) for kind, option in LOCALE_OPTIONS.items()}
    table_locales = {
        kind: specified_locales[kind]
        or find_proven_locale(candidates for schema, candidates in parsed_columns if schema.kind == kind)
        for kind in LOCALE_OPTIONS
    }
    scalars = []
    for schema, candidates in parsed_columns:
        column, kind = cells[schema.name], schema.kind
        default = (
            specified_locales.get(kind)
            or schema.locale
            or get_customary_locale(column, candidates, table.separator)
        )
        proven_locale = choose_locale(candidates, table_locales.get(kind), default)
        if proven_locale is None:
            with name_column_in_errors(table, schema.name):
                reject_ambiguous_cells(column, kind, candidates, *candidates.best_locales)
        schema.locale, locale = (
            proven_locale or table_locales.get(kind),
            proven_locale or candidates.best_locales[0],
        )
        values = candidates.values[locale]
        invalid_mask = candidates.may_be_invalid & np.isnan(values)
        scalars.append(ScalarColumn(column, schema, candidates, locale, default, values, invalid_mask))
    for scalar in select_scalars(scalars, "number"):
        scalar.values = mask_missing_numbers(scalar.values, options.missing)
    return scalars


def select_scalars(scalars: list[ScalarColumn], kind: str) -> list[ScalarColumn]:
    return [scalar for scalar in scalars if scalar.schema.kind == kind]


def resolve_centuries(table: Table, scalar: ScalarColumn, first_year: int | None) -> None:
    """Move the two-digit years of a date column into the 100 years from `first_year`, and store that year."""
    has_short_year, scalar.schema.first_year = scalar.find_short_years(), first_year
    if first_year is not None:
        scalar.values = dates.shift_centuries(scalar.values, has_short_year, first_year)
    elif has_short_year.any():
        raise InputError(
            f"Column '{scalar.schema.name}' of {table.path} has "
            f"{scalar.cells.cells[int(has_short_year.argmax())].as_py()!r}, whose century is ambiguous. Specify the "
            "earliest possible year, such as --first-year 1925 for births or --first-year 2000 for due dates."
        )
