"""A typed column of a table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
lazy import pyarrow as pa

from asom_cli.numeric.arrays import Vector
from asom_cli.numeric.threads import map_in_threads

_MIN_THREADED_ROWS = 50_000


@dataclass
class Column:
    name: str
    kind: str
    """One of "number", "date" (days since 1970), "time" (hours since midnight) and "text"."""
    values: Vector
    """Floats, with NaN for missing values. For text, indices into `levels`."""
    levels: list[str] = field(default_factory=list)
    """The distinct texts; "" is the missing value."""
    is_percent: bool = False
    row_numbers: Vector = field(default_factory=lambda: np.zeros(0, int))
    """Each value's row number in the input file, for messages."""
    is_free_text: bool = False

    @property
    def missing_mask(self) -> Vector:
        return (np.array(self.levels) == "")[self.values] if self.kind == "text" else np.isnan(self.values)

    def get_texts(self) -> list[str]:
        return [self.levels[code] for code in self.values.tolist()]

    def take(self, row_indices: Vector) -> Self:
        row_numbers = self.row_numbers[row_indices] if len(self.row_numbers) else self.row_numbers
        return replace(self, values=self.values[row_indices], row_numbers=row_numbers)


def map_table_chunks[Chunk, Output](
    function: Callable[[Chunk], Output], chunks: Sequence[Chunk], row_count: int
) -> list[Output]:
    """Apply `function` to columns or row blocks of a table, on Arrow's thread count if the table is long."""
    return list(map_in_threads(function, chunks, pa.cpu_count() if row_count >= _MIN_THREADED_ROWS else 1))
