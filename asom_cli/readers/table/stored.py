"""Tables with typed columns: DataFrames, Parquet and npy."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
lazy import pandas as pd
lazy import pyarrow.dataset
lazy import pyarrow.parquet

from asom_cli.readers.corruption import CorruptFileError, guard_file_read, translate_parser_errors
from asom_cli.readers.limits import check_shape
from asom_cli.readers.table.table import Table, make_unique_names


def _name_columns(names: list[str], columns: Sequence[pa.ChunkedArray]) -> dict[str, pa.ChunkedArray]:
    return dict(zip(make_unique_names(names), columns, strict=True))


def read_frame(frame: pd.DataFrame) -> Table:
    """Return the columns of `frame`, preceded by its named index levels. Every row is data."""
    path = Path("the DataFrame")
    check_shape(path, *frame.shape)
    if named_levels := [level for level, name in enumerate(frame.index.names) if name is not None]:
        frame = frame.reset_index(named_levels, allow_duplicates=True)
    columns = [convert_series(series) for _, series in frame.items()]
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    return Table(path, _name_columns(names, columns), may_have_totals=False)


def convert_series(series: pd.Series) -> pa.ChunkedArray:
    """Convert `series` to Arrow. Values without a common native Arrow type become strings."""
    try:
        array = pa.array(series)
    except pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError:
        # A mix of numbers and strings is parsed like the same column of a spreadsheet.
        array = pa.array(series.astype("str"))
    value_type = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    if getattr(value_type, "extension_name", "").startswith("pandas."):
        array = pa.array(series.astype("str"))  # Periods, and the intervals of `pd.cut`.
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def read_parquet(path: Path) -> Table:
    """Read one Parquet file, after checking the shape in its metadata."""
    with (
        guard_file_read(path, "a Parquet file", pa.ArrowException),
        pyarrow.parquet.ParquetFile(path) as file,
    ):
        check_shape(path, file.metadata.num_rows, file.metadata.num_columns)
        arrow_table = file.read()
    return Table(path, _name_columns(arrow_table.column_names, arrow_table.columns))


def read_parquet_files(directory: Path, files: list[Path]) -> Table:
    """Read the partitions `files` as one table. A subdirectory such as `year=2024` becomes a column."""
    with translate_parser_errors(
        directory, "a directory of Parquet files with compatible schemas", pa.ArrowException
    ):
        open_dataset = partial(
            pyarrow.dataset.dataset, files, partitioning="hive", partition_base_dir=str(directory)
        )
        # By default Arrow applies the schema of the first file to all files.
        schemas = [open_dataset().schema, *map(pyarrow.parquet.read_schema, files)]
        dataset = open_dataset(schema=pa.unify_schemas(schemas, promote_options="permissive"))
        check_shape(directory, dataset.count_rows(), len(dataset.schema))
        arrow_table = dataset.to_table()
    return Table(directory, _name_columns(arrow_table.column_names, arrow_table.columns))


def read_npy(path: Path) -> Table:
    """Read a 1-D or 2-D NumPy array as unnamed columns."""
    with guard_file_read(path, "a NumPy array of numbers or text (pickled objects are never loaded)"):
        # Memory mapping rejects a header that declares more data than the file has, without allocating it.
        array = np.lib.format.open_memmap(path, mode="r")
    if array.ndim not in (1, 2) or array.dtype.kind not in "biufUM":
        raise CorruptFileError(
            path,
            f"contains {array.dtype} in {array.ndim} dimensions; expected numbers, text or dates in 1 or 2",
        )
    matrix = array[:, None] if array.ndim == 1 else array
    check_shape(path, *matrix.shape)
    # Always a copy, because Windows cannot delete an extracted file while it is memory-mapped.
    columns = np.array(
        matrix.T, float if array.dtype.kind in "bf" else array.dtype.newbyteorder("="), order="C"
    )
    return Table(path, _name_columns([""] * len(columns), [pa.chunked_array([column]) for column in columns]))
