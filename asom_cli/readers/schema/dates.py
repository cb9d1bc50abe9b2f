"""Dates and times of day in text cells, parsed by pandas."""

import warnings
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd
lazy from pandas.tseries.api import guess_datetime_format

from asom_cli.numeric.arrays import Vector

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
_TRAILING_CLOCK = rf"(,?[ T]{_CLOCK}.{{0,7}})?$"
_NUMERIC = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b"
_NUMERIC_DATE = r"(\d\d?[-/]|(0?[1-9]|[123]\d)\.)(0?[1-9]|[123]\d)[-/.](\d{4}|\d\d)"
_MONTH_AND_DAY = rf"(?:[a-z]+, )?(?:(?:\d\d?\.?[- ])?{_MONTH}[- ]|{_MONTH} \d\d?,? )"
_ISO_REWRITES = {
    "dmy": (_NUMERIC, r"~\3-\2-\1"),
    # With points as separators, the day is first in every locale.
    "mdy": (_NUMERIC.replace(".", ""), r"~\3-\1-\2"),
    "ymd": (r"^(\d\d)[-/](\d\d?)[-/](\d\d?)\b", r"~\1-\2-\3"),
}
_MAX_YEARS_AHEAD = 50
TIME = rf"(?i)^({_CLOCK}|[012]\d\.[0-5]\d\.[0-5]\d)$"
ELAPSED_TIME = r"^(24:(0[1-9]|[1-5]\d)|(2[5-9]|[3-9]\d|\d{3,}):[0-5]\d)"
"""A clock reading beyond 24:00, which proves that its column holds durations."""
DATE = (
    rf"(?i)^(\d{{4}}[-/.]\d\d?[-/.]\d\d?|(19|20)\d\d-(0\d|1[012])|{_NUMERIC_DATE}|{_MONTH_AND_DAY}(\d{{4}}|\d\d))"
    + _TRAILING_CLOCK
)
SHORT_YEAR = rf"(?i)^(\d\d?[-/.]\d\d?[-/.]|{_MONTH_AND_DAY})\d\d{_TRAILING_CLOCK}"


def parse_hours(texts: pa.Array) -> Vector:
    """Return times of day as hours since midnight, and NaN for other text."""
    texts = pc.replace_substring_regex(texts, r"^(\d\d)\.(\d\d)\.(\d\d)$", r"\1:\2:\3")
    texts = pc.replace_substring_regex(texts, r"^24:00", "00:00")
    return _parse_days(pc.utf8_replace_slice(texts, 0, 0, "1970-01-01 ")) * 24


def parse_dates(texts: pa.Array) -> dict[str, Vector]:
    """Return days since 1970 in UTC under each field order, and NaN for other text. Two-digit years are 20yy."""
    texts = pc.replace_substring_regex(texts, rf"(?i)^({_MONTH_AND_DAY})(\d\d{_TRAILING_CLOCK})", r"\1~\2")
    texts = pc.replace_substring(texts, "~", "20")
    if not pc.any(pc.match_substring_regex(texts, _NUMERIC)).as_py():
        return dict.fromkeys(_ISO_REWRITES, _parse_days(texts))
    candidates = {}
    for order, rewrite in _ISO_REWRITES.items():
        iso = pc.replace_substring_regex(texts, *rewrite)
        iso = pc.replace_substring_regex(pc.replace_substring_regex(iso, r"^~(\d\d-)", r"20\1"), "^~", "")
        # pandas would swap day and month where the given order fails.
        is_invalid = pc.match_substring_regex(iso, rf"^\d{{4}}-(1[3-9]|[2-9]\d)-|{_NUMERIC}")
        candidates[order] = _parse_days(pc.if_else(is_invalid, None, iso))
    return candidates


def _parse_days(texts: pa.Array) -> Vector:
    series = texts.to_pandas()
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        first_format = guess_datetime_format(min(series.dropna()[:1], default="")) or "ISO8601"
        timestamps = pd.to_datetime(series, format=first_format, errors="coerce", utc=True).dt.as_unit("us")
        # Parsing cell by cell is slow, so it is limited to the dates in another format than the first.
        unparsed_texts = series[timestamps.isna()]
        unparsed_texts = unparsed_texts[unparsed_texts.str.match(DATE)]
        timestamps = timestamps.fillna(
            pd.to_datetime(unparsed_texts, format="mixed", errors="coerce", utc=True).dt.as_unit("us")
        )
    elapsed = timestamps - pd.Timestamp(0, tz="UTC").as_unit("us")
    return (elapsed / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)


def infer_first_year(days: Vector, has_short_year: Vector) -> int | None:
    """Return the start of the 100 years that two-digit years denote, or None if the dates leave it open.

    The years must be past ones, and form one run that would end more than 50 years ahead if read a century later.
    The window then ends halfway between today and that later reading, which leaves room for new rows.
    """
    current_year, is_present = date.today().year, np.isfinite(days)
    years = np.unique(_get_years(shift_centuries(days, has_short_year, current_year - 99)[is_present]))
    if not len(years):
        return None
    wraparound = years[0] + 100 - years[-1]
    if has_short_year.any():
        is_proven = (
            wraparound >= np.diff(years).max(initial=0) and years[-1] + 100 > current_year + _MAX_YEARS_AHEAD
        )
    else:
        is_proven = wraparound > 0
    return (
        min(int(years[0]), (max(current_year, int(years[-1])) + int(years[0]) - 99) // 2)
        if is_proven
        else None
    )


def shift_centuries(days: Vector, has_short_year: Vector, first_year: int) -> Vector:
    """Move the dates in `has_short_year` by whole centuries into the 100 years from `first_year`."""
    mask, shifted_days = has_short_year & np.isfinite(days), days.copy()
    months = np.floor(days[mask]).astype("M8[D]").astype("M8[M]")
    month_offsets = (-1200 * ((_get_years(days[mask]) - first_year) // 100)).astype("m8[M]")
    shifted_days[mask] += ((months + month_offsets).astype("M8[D]") - months.astype("M8[D]")).astype(float)
    return shifted_days


def _get_years(days: Vector) -> Vector:
    return np.floor(days).astype("M8[D]").astype("M8[Y]").astype(int) + 1970
