"""Large Arrow tables as CSV, with users' text escaped."""

import csv
import io
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from asom_cli.safe_text import escape_cells

_BATCH_CELLS = 1_000_000


def is_csv_compatible(table: pa.Table) -> bool:
    """Return whether every column of `table` has a text representation. Lists and bytes have none."""
    dtypes = (dtype.value_type if pa.types.is_dictionary(dtype) else dtype for dtype in table.schema.types)
    return all(
        _is_string(dtype) or pa.types.is_primitive(dtype) or pa.types.is_decimal(dtype) for dtype in dtypes
    )


def write_arrow_csv(file: IO[bytes], table: pa.Table, separator: str = ",") -> None:
    """Write `table` in UTF-8. Strings are quoted only if at least one needs quotes."""
    header = io.StringIO()
    column_names = escape_cells(pa.array(table.column_names)).to_pylist()
    csv.writer(header, delimiter=separator, lineterminator="\n").writerow(column_names)
    file.write(header.getvalue().encode())
    columns, needs_quotes = zip(*map(_escape_column, table.columns), strict=True)
    write_options = pyarrow.csv.WriteOptions(
        include_header=False,
        batch_size=_BATCH_CELLS // len(columns) + 1,
        delimiter=separator,
        quoting_style="needed" if any(needs_quotes) else "none",
    )
    pyarrow.csv.write_csv(pa.table(list(columns), names=table.column_names), file, write_options)


def _escape_column(cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray, bool]:
    """Return the escaped `cells`, and whether any of them needs quotes."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if pa.types.is_timestamp(cells.type) or pa.types.is_duration(cells.type):
        # Arrow would write a date as midnight with microseconds, and a duration as an integer without its unit.
        cells = pa.chunked_array([pa.array(cells.to_pandas().astype("str"), pa.large_string())])
    if not _is_string(cells.type) or cells.null_count == len(cells):
        return cells, False
    cells = cells.cast(pa.large_string())
    # Numeric columns of a file are stored as strings. One regex pass over them avoids the five passes below.
    if pc.all(pc.match_substring_regex(cells, r"^-?[\d.]*([eE][-+]?\d+)?$")).as_py():
        return cells, False
    cells = escape_cells(cells)
    return cells, bool(pc.any(pc.match_substring_regex(cells, r'[,;"\t\r\n]')).as_py())


def _is_string(dtype: pa.DataType) -> bool:
    return dtype in (pa.string(), pa.large_string(), pa.string_view(), pa.null())
