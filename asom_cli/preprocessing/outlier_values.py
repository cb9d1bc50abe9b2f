"""The extremes of a numeric column: its trimmed range, its outlier values, and sentinel values such as -999."""

import re
import shlex
from dataclasses import dataclass
from typing import Self

import numpy as np

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Vector
from asom_cli.readers.schema.column import Column

WIDE_COLUMN_COUNT = 50
"""Tables with more numeric columns than this mostly come from one instrument."""
NO_BOUNDS = [-1e300, 1e300]
"""Not infinite, because JSON has no infinity."""
_NINES = re.compile(r"-9|-?9{2,}(\.9+)?|-?9{2,}[78]|-9\.9+")


@dataclass(frozen=True)
class TrimmedRange:
    """The range of `count` values without the outer 1% on either side, which no single value can move."""

    low: float
    high: float
    count: int

    @classmethod
    def from_sorted(cls, values: Vector) -> Self:
        trim_count = compute_trim_count(len(values))
        return cls(float(values[trim_count]), float(values[-1 - trim_count]), len(values))

    @classmethod
    def from_union(cls, ranges: list[Self]) -> Self:
        lows, highs, counts = zip(
            *((trimmed_range.low, trimmed_range.high, trimmed_range.count) for trimmed_range in ranges),
            strict=True,
        )
        return cls(min(lows), max(highs), max(counts))

    @property
    def clipping_bounds(self) -> list[float]:
        """4.7 standard deviations from the mean of a normal column."""
        return self._extend_range(0.5)

    @property
    def outlier_bounds(self) -> list[float]:
        """12 standard deviations from the mean of a normal column."""
        return self._extend_range(2)

    def _extend_range(self, width_factor: float) -> list[float]:
        """Extend both ends by `width_factor` widths, and more for few values, whose range is narrow by chance."""
        if self.high == self.low or not compute_trim_count(self.count):
            return NO_BOUNDS
        margin = width_factor * (1 + 20 / self.count) * (self.high - self.low)
        return [self.low - margin, self.high + margin]


def compute_trim_count(value_count: int) -> int:
    """Return the number of values to trim on either side: 1%, but 1 to 3 in a short column."""
    return max(value_count // 100, min(3, (value_count + 12) // 20))


def reject_sentinel_values(columns: list[Column]) -> None:
    """Raise an InputError for a value that repeats far outside the rest of its column, as a missing-value code does."""
    extremes = np.array(
        [[np.fmin.reduce(column.values), np.fmax.reduce(column.values)] for column in columns]
    )
    is_wide = len(columns) > WIDE_COLUMN_COUNT
    # Among thousands of pixels or genes, some column has such a value by chance, so only the table's extremes count.
    lower_bound, upper_bound = (extremes[:, 0].min(), extremes[:, 1].max()) if is_wide else (0, 0)
    for column, column_extremes in zip(columns, extremes.tolist(), strict=True):
        for value in column_extremes:
            if not lower_bound < value < upper_bound and _is_sentinel(
                value, column.values, requires_nines=is_wide
            ):
                raise InputError(
                    f"Column '{column.name}' holds {value:.15g} in {np.count_nonzero(column.values == value):,} "
                    f"rows, far from its other values. If that marks a missing value, add --missing {value:.15g}. "
                    f"If it is a real value, add --keep {shlex.quote(column.name)}."
                )


def _is_sentinel(value: float, values: Vector, requires_nines: bool) -> bool:
    is_nines = bool(_NINES.fullmatch(f"{value:.15g}"))
    if not is_nines and (requires_nines or value == 0 or not value.is_integer()):
        return False
    if np.count_nonzero(values == value) < (2 if is_nines else 3):
        return False
    # Surveys use 97, 98 and 99 together.
    differences = values - value
    is_other = np.abs(differences) > (2 if is_nines else 0)
    other_values = values[is_other]
    if len(other_values) < 5:
        return False
    min_value, max_value = other_values.min(), other_values.max()
    distance = max(min_value - value, value - max_value)
    if is_nines:
        return bool(
            max_value > min_value and (distance > 2 * (max_value - min_value) or value < 0 <= min_value)
        )
    # A small cluster has a variance of its own, and a column of few values is a set of levels.
    return bool(distance > 10 * (max_value - min_value)) and len(np.unique(other_values)) >= 10
