"""The profile of a table's data rows, used to detect header, title and footer rows."""

import re
from dataclasses import dataclass
from itertools import zip_longest
from typing import Self

import numpy as np

from asom_cli.numeric.arrays import Vector
from asom_cli.readers.schema.cells import MISSING

type Row = list[str]
type Rows = dict[int, Row]
"""Non-empty rows by their 1-based row number in the file."""

MAX_PROFILED_COLUMNS = 300
_NUMERIC = re.compile(r"\W*\d[\W\deETZ]*")
_DECIMAL = re.compile(r"-?\d+\.?\d*")


def is_numeric(cell: str) -> bool:
    """Return whether `cell` is a number, date or time written without words."""
    return bool(_NUMERIC.fullmatch(cell))


def count_nonempty(row: Row) -> int:
    return len(row) - row.count("")


@dataclass(frozen=True)
class RowProfile:
    width: int
    median_nonempty_count: float
    missing_tokens: frozenset[str]
    numeric_indices: tuple[int, ...]

    @classmethod
    def from_sample(cls, sample: list[Row], missing: list[str]) -> Self:
        """Profile the equally long rows of `sample`. `missing` lists the user's missing-value tokens."""
        missing_tokens = frozenset(MISSING).union(map(str.lower, missing))
        columns = list(zip_longest(*sample, fillvalue=""))[:MAX_PROFILED_COLUMNS]
        numeric_indices = tuple(
            index
            for index, cells in enumerate(columns)
            if 2 * sum(map(is_numeric, cells))
            >= max(1, sum(cell.lower() not in missing_tokens for cell in cells))
        )
        median_count = float(np.median(list(map(count_nonempty, sample))))
        return cls(len(sample[0]), median_count, missing_tokens, numeric_indices)

    def is_text(self, cell: str) -> bool:
        return cell.lower() not in self.missing_tokens and not is_numeric(cell)

    def select_numeric_cells(self, row: Row) -> Row:
        """Return the cells of `row` that lie in numeric columns."""
        padded_row = row + [""] * self.width
        return [padded_row[index] for index in self.numeric_indices]

    def select_labels(self, row: Row) -> Row:
        """Return the text cells of `row` that lie in numeric columns."""
        return list(filter(self.is_text, self.select_numeric_cells(row)))

    def is_label_row(self, row: Row) -> bool:
        """Return whether `row` has text in most numeric columns."""
        return 2 * len(self.select_labels(row)) > len(self.numeric_indices)

    def parse_numbers(self, row: Row) -> Vector:
        """Return one float per numeric column, with NaN for a cell that is no plain decimal number."""
        cells = (cell.replace(",", ".") for cell in self.select_numeric_cells(row))
        return np.array([cell if _DECIMAL.fullmatch(cell) else "nan" for cell in cells], float)

    def is_annotation(self, row: Row) -> bool:
        """Return whether `row` cannot be data: a lone text in a ragged row, or a phrase in a numeric column."""
        text = "".join(row)
        is_misplaced = len(row) != self.width or (" " in text and bool(self.select_labels(row)))
        return count_nonempty(row) == 1 and self.width > 1 and self.is_text(text) and is_misplaced

    def may_be_annotation(self, row: Row) -> bool:
        """Return whether `row` is ragged, a `key:` line, or sparse and without numbers."""
        first_cell = next(filter(None, row), "")
        max_nonempty_count = max(2, self.width // 2) if self.numeric_indices else 1
        is_sparse = count_nonempty(row) <= max_nonempty_count and not any(map(is_numeric, row))
        is_key = first_cell.endswith(":") and self.is_text(first_cell)
        return (
            self.width > 1 and not is_numeric(first_cell) and (len(row) != self.width or is_key or is_sparse)
        )
