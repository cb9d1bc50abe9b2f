"""The cells of a sheet or text file, before the header and the data rows are identified."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asom_cli.numeric.arrays import Vector
from asom_cli.readers.table.row_profile import Row, Rows

SEPARATORS = ",;\t|"


@dataclass
class Grid:
    path: Path
    cells: pa.Table
    """The rows that have the table's width, as text."""
    row_numbers: Vector
    """The 1-based number of each row of `cells`, as a spreadsheet counts."""
    ragged_rows: Rows = field(default_factory=dict)
    """The non-empty rows of any other width."""
    separator: str | None = None
    notes: list[str] = field(default_factory=list)

    def select_cells(self, row_numbers: Vector) -> pa.Table:
        """Return the rows of `cells` with the ascending `row_numbers`."""
        return _take_rows(self.cells, np.searchsorted(self.row_numbers, row_numbers))

    def get_rows(self, row_numbers: Vector, strip: Callable[[str], str] = str.strip) -> Rows:
        """Return the rows with the ascending `row_numbers`, ragged or not. `strip` trims each cell."""
        regular_numbers = row_numbers[~np.isin(row_numbers, list(self.ragged_rows))]
        columns = self.select_cells(regular_numbers).to_pydict().values()
        rows = dict(zip(regular_numbers.tolist(), zip(*columns, strict=True), strict=True)) | self.ragged_rows
        return {row_number: list(map(strip, rows[row_number])) for row_number in row_numbers.tolist()}

    def find_equal_rows(self, row: Row) -> Vector:
        """Return the numbers of the rows whose stripped cells start with those of `row`."""
        indices = np.arange(len(self.cells))
        for column, text in zip(self.cells.itercolumns(), row, strict=False):
            if not len(indices):
                break
            indices = indices[pc.equal(pc.utf8_trim_whitespace(_take_rows(column, indices)), text).to_numpy()]
        return self.row_numbers[indices]


def _take_rows(cells: pa.Table | pa.ChunkedArray, indices: Vector) -> pa.Table | pa.ChunkedArray:
    """Select the ascending `indices`. A contiguous range is sliced, because `take` copies all chunks into one."""
    span = cells[indices.min(initial=len(cells)) : indices.max(initial=-1) + 1]
    return span if len(span) == len(indices) else span.take(indices - indices[0])
