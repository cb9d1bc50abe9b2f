"""Log and asinh transforms for heavy-tailed columns, so that a few large values do not dominate the distances."""

import numpy as np

from asom_cli.numeric.arrays import Vector
from asom_cli.preprocessing.outlier_values import TrimmedRange, compute_trim_count

_MIN_DISTINCT_VALUES = 20
"""Fewer are the levels of a scale, or too few to show a tail."""


def apply_transform(values: Vector, transform: str, cofactor: float) -> Vector:
    """asinh(x / cofactor) is a logarithm above the cofactor, and a straight line through zero below it."""
    if transform == "log":
        # New rows may hold a zero, which the clipping bounds then limit.
        return np.log(np.maximum(values, cofactor * 1e-3))
    return np.arcsinh(values / cofactor) if transform == "asinh" else values


def invert_transform(values: Vector, transform: str, cofactor: float) -> Vector:
    if transform == "log":
        return np.exp(values)
    return np.sinh(values) * cofactor if transform == "asinh" else values


def choose_cofactor(sorted_values: Vector) -> float:
    """Return the magnitude below which asinh is nearly linear. It scales with the column's unit."""
    magnitudes = np.sort(np.abs(sorted_values[sorted_values != 0]))
    if _is_signed(sorted_values):
        # Any smaller, and the values around zero would be pulled apart into two false clusters.
        return 1.5 * float(magnitudes[len(magnitudes) // 2])
    return float(magnitudes[len(magnitudes) // 10])


def has_heavy_tail(sorted_values: Vector) -> bool:
    """Return whether the values are strongly skewed, or span orders of magnitude, even without the outermost."""
    if np.count_nonzero(np.diff(sorted_values)) + 1 < _MIN_DISTINCT_VALUES:
        return False
    magnitudes = np.sort(np.abs(sorted_values))
    nonzero, trim_count = magnitudes[magnitudes > 0], compute_trim_count(len(magnitudes))
    if len(nonzero) < 3 * trim_count + 3:
        return False
    max_magnitude, median = magnitudes[-1 - trim_count], nonzero[len(nonzero) // 2]
    # A tail keeps growing, whereas a distant cluster is compact and needs no transform.
    if max_magnitude < 1.15 * magnitudes[-3 - 3 * trim_count]:
        return False
    if max_magnitude < (15 if _is_signed(sorted_values) else 3) * median:
        return False
    clipped_magnitudes = (
        np.minimum(magnitudes, TrimmedRange.from_sorted(magnitudes).clipping_bounds[1]) / max_magnitude
    )
    skewness = np.mean((clipped_magnitudes - clipped_magnitudes.mean()) ** 3) / clipped_magnitudes.std() ** 3
    return bool(skewness > 2 or max_magnitude > 20 * median)


def _is_signed(sorted_values: Vector) -> bool:
    return bool(sorted_values[len(sorted_values) // 20] < 0 < sorted_values[-1 - len(sorted_values) // 20])
