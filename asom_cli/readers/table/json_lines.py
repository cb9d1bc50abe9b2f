"""JSON Lines: one JSON object per row."""

import re
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
lazy import pyarrow.json

from asom_cli.readers.corruption import guard_file_read
from asom_cli.readers.limits import check_shape
from asom_cli.readers.options import FileOptions
from asom_cli.readers.table.table import Table, make_unique_names

_BLOCK_BYTES = 1 << 24
"""Arrow rejects a line that is longer than its block."""
_KEY = re.compile(rb'"([^"\n]*+)"\s*+:')


def read_json_lines(path: Path, options: FileOptions) -> Table:
    """Read `path`. A nested object becomes the columns `parent.child`, and an array a list column."""
    with guard_file_read(path, "JSON Lines with one object per line and one type per key", pa.ArrowException):
        _check_size(path)
        records = pyarrow.json.read_json(path, pyarrow.json.ReadOptions(block_size=_BLOCK_BYTES))
        # Arrow's parser does not validate UTF-8.
        records.validate(full=True)
        while any(map(pa.types.is_struct, records.schema.types)):
            records = records.flatten()
    check_shape(path, *records.shape)
    columns = [column.cast(pa.string()) if column.type == pa.null() else column for column in records.columns]
    table = Table(
        path, dict(zip(make_unique_names(records.column_names), columns, strict=True)), may_have_totals=False
    )
    return _add_omitted_keys(table, options.fitted_layout.column_names) if options.fitted_layout else table


def _check_size(path: Path) -> None:
    """Check the number of lines and distinct keys, because Arrow allocates a cell for each combination."""
    line_count = 0
    keys: set[bytes] = set()
    with path.open("rb") as file:
        while block := file.read(1 << 20) + file.readline(_BLOCK_BYTES):
            line_count += block.count(b"\n")
            keys.update(_KEY.findall(block))
            check_shape(path, line_count, len(keys))


def _add_omitted_keys(table: Table, fitted_names: tuple[str, ...]) -> Table:
    """Add the `fitted_names` that no record has as missing values, which is what an omitted key means.

    A table with none of `fitted_names` is unrelated to the model, and is returned unchanged to be rejected.
    """
    omitted_names = [name for name in fitted_names if not table.find_column(name)]
    if len(omitted_names) in (0, len(fitted_names)):
        return table
    missing_column = pa.chunked_array([pa.nulls(len(table), pa.string())])
    note = f"No record has {len(omitted_names):,} of the model's keys, so their values are missing."
    return replace(table, columns=table.columns | dict.fromkeys(omitted_names, missing_column), notes=[note])
