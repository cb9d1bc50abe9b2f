"""Format scores, p-values and data values as display strings."""

import math

import numpy as np

UNDEFINED = "n/a"


def format_score(value: float) -> str:
    return UNDEFINED if math.isnan(value) else f"{value:z.3f}"


def format_signed(value: float, decimals: int = 3) -> str:
    return UNDEFINED if math.isnan(value) else f"{value:+z.{decimals}f}"


def format_interval(low: float, high: float) -> str:
    return UNDEFINED if math.isnan(low) else f"{format_signed(low)} to {format_signed(high)}"


def format_p_value(value: float) -> str:
    """Format `value` with four decimals, enough to compare it with the paper's threshold of 0.001."""
    return UNDEFINED if math.isnan(value) else "< 0.0001" if value < 1e-4 else f"{value:.4f}"


def format_percentage(fraction: float) -> str:
    return f"{fraction:.1%}"


def format_quantity(value: float, significant_digits: int = 3) -> str:
    """Format `value` with thousands separators, without rounding its integer part."""
    if 10 ** (significant_digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:,.{significant_digits}g}"


def format_number_pair(first: float, second: float) -> tuple[str, str]:
    """Format both values with enough significant digits (3 to 7) to show their difference."""
    difference = abs(first - second)
    digit_count = 2 + round(math.log10(max(abs(first), abs(second)) / difference)) if difference else 3
    digit_count = min(max(3, digit_count), 7)
    # A value that is rounding error relative to the difference, such as a mean of z-scores, is shown as 0.
    first, second = (value if abs(value) > 1e-5 * difference else 0 for value in (first, second))
    return format_quantity(first, digit_count), format_quantity(second, digit_count)


def format_variable_values(kind: str, first: float, second: float) -> tuple[str, ...]:
    """Format two values of a variable by its `kind` in `map.json`: as dates, times, percentages or numbers."""
    if kind in ("date", "datetime", "time"):
        timestamps = np.rint(np.array([first, second]) * (60 if kind == "time" else 1440)).astype("M8[m]")
        is_date_only = kind == "date" or abs(first - second) >= 2
        text_slice = slice(-5, None) if kind == "time" else slice(-6 if is_date_only else None)
        return tuple(str(timestamp).replace("T", " ")[text_slice] for timestamp in timestamps)
    if kind in ("flag", "level", "word"):
        return format_percentage(first), format_percentage(second)
    if kind == "year":
        return f"{first:.1f}", f"{second:.1f}"
    return tuple(f"{text}%" if kind == "percent" else text for text in format_number_pair(first, second))


def join_names(names: list[str]) -> str:
    """Join `names` as "a, b and c"."""
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)
