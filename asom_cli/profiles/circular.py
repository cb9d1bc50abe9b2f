"""Circular arithmetic for times of day, in hours since midnight, and for longitudes."""

import numpy as np

from asom_cli.numeric.arrays import Matrix, Vector

HOURS_PER_DAY = 24
RADIANS_PER_HOUR = 2 * np.pi / HOURS_PER_DAY


def unwrap_hours(hours: Matrix, reference: Matrix | float) -> Matrix:
    """Return `hours` shifted by whole days into [`reference` - 12, `reference` + 12)."""
    return hours - HOURS_PER_DAY * np.floor((hours - reference) / HOURS_PER_DAY + 0.5)


def find_arc_midpoint(hours: Vector) -> float:
    """Return the midpoint of the shortest arc that contains all of `hours`, ignoring NaN.

    Unwrapping around it cuts the circle in the middle of the longest interval without values.
    """
    unique_hours = np.unique(hours[~np.isnan(hours)] % HOURS_PER_DAY)
    if not len(unique_hours):
        return HOURS_PER_DAY / 2
    intervals = np.diff(unique_hours, prepend=unique_hours[-1] - HOURS_PER_DAY)
    longest_index = intervals.argmax()
    return float(unique_hours[longest_index] + (HOURS_PER_DAY - intervals[longest_index]) / 2)


def unwrap_longitudes(degrees: Vector) -> Vector:
    """Return `degrees` shifted by whole turns onto one continuous arc, whose midpoint is within ±180."""
    degrees_per_hour = 360 / HOURS_PER_DAY
    midpoint = (find_arc_midpoint(degrees / degrees_per_hour) * degrees_per_hour + 180) % 360 - 180
    turns = np.floor((degrees - midpoint) / 360 + 0.5)
    return degrees - 360 * turns


def compute_phasors(hours: Matrix) -> Matrix:
    """Return `hours` as complex numbers on the unit circle."""
    return np.exp(1j * RADIANS_PER_HOUR * hours)


def compute_direction(resultants: Matrix) -> Matrix:
    """Return the time of day in which each of the complex `resultants` points."""
    return np.angle(resultants) / RADIANS_PER_HOUR % HOURS_PER_DAY


def compute_cosine_distance(hour_differences: Matrix) -> Matrix:
    """Return 1 - cos of `hour_differences`, in a form that stays accurate for small differences."""
    return 2 * np.sin(RADIANS_PER_HOUR * hour_differences / 2) ** 2


def compute_circular_std(circular_variance: Matrix) -> Matrix:
    """Return sqrt(-2 ln R) in hours, where `circular_variance` is 1 - R and R is the mean resultant length."""
    # R is 0 for evenly spaced times. The upper bound keeps the result finite.
    return np.sqrt(-2 * np.log1p(-np.minimum(circular_variance, 1 - 1e-12))) / RADIANS_PER_HOUR


def compute_resultant_length(circular_std: Matrix) -> Matrix:
    """Return the mean resultant length R for `circular_std` in hours. NaN, as for a single value, gives 1."""
    return np.exp(-((RADIANS_PER_HOUR * np.nan_to_num(circular_std)) ** 2) / 2)
