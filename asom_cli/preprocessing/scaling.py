"""Feature scaling. z-scores suit different units; they distort pixels, spectra and genes."""

import numpy as np

from asom_cli.numeric.arrays import Matrix, Vector
from asom_cli.preprocessing.dataset import Feature
from asom_cli.preprocessing.outlier_values import WIDE_COLUMN_COUNT

COMMON_UNIT = "none (the columns' ranges show one unit)"
MIXED_UNITS = "standard (the columns may have different units)"
_MAX_ABS_ZSCORE = 6


def compute_std(values: Vector) -> float:
    """Return the standard deviation, computed in units of a power of two so that tiny squares do not underflow."""
    unit = 2.0 ** int(np.frexp(np.ptp(values))[1])
    scaled_values = values / unit
    scaled_values -= scaled_values.mean()
    return float(np.sqrt(np.square(scaled_values, out=scaled_values).mean()) * unit)


def standardize_columns(X: Matrix, names: list[str]) -> tuple[Matrix, list[Feature]]:
    """Return columns of mean 0 and standard deviation 1. float32 stays float32, and a constant column becomes zeros."""
    Z, features = np.empty(X.shape, np.float32 if X.dtype == np.float32 else np.float64), []
    # Column by column, so that float64 arithmetic needs no float64 copy of the whole.
    for index, name in enumerate(names):
        column = X[:, index].astype(np.float64)
        scale, offset = (compute_std(column), column.mean()) if np.ptp(column) else (1.0, column[0])
        Z[:, index] = (column - offset) / scale
        features.append(Feature(name, scale=scale, offset=float(offset)))
    return Z, features


def has_common_unit(low: Vector, high: Vector) -> bool:
    """Return whether columns with these ranges evidently have one unit. Fewer than five could agree by chance."""
    widths = high - low
    if len(widths) < 5:
        return False
    narrow_width, median_width, upper_quartile_width, wide_width = np.quantile(widths, [0.1, 0.5, 0.75, 0.9])
    if len(widths) > WIDE_COLUMN_COUNT:
        # Near-constant pixels and genes are common, so only a much wider column indicates another unit.
        is_even = wide_width <= 5 * median_width or upper_quartile_width >= 0.9 * widths.max()
        return bool(is_even and widths.max() <= 5 * wide_width and np.ptp(low) <= 50 * wide_width)
    if _has_common_bounds(low, high):
        return bool(widths.min() >= widths.max() / 5)
    return bool(
        low.max() < high.min() and widths.max() <= 2.5 * narrow_width and widths.min() >= narrow_width / 2.5
    )


def _has_common_bounds(low: Vector, high: Vector) -> bool:
    """Return whether most columns have the same minimum and maximum, as pixels and ratings do."""
    return bool(np.mean((low <= low.min()) & (high >= high.max() - 0.02 * (high - low).max())) >= 0.5)


def compute_scale_and_offset(
    scaling: str, mean: Vector, std: Vector, low: Vector, high: Vector
) -> tuple[Vector, Vector]:
    """Return the parameters of feature = (value − offset) / scale."""
    if scaling == "standard":
        # In a column that is nearly constant, the few other values would lie dozens of deviations out.
        return np.maximum(std, np.maximum(high - mean, mean - low) / _MAX_ABS_ZSCORE), mean
    if scaling == "range":
        return high - low, low
    return np.ones(len(mean)), np.zeros(len(mean))
