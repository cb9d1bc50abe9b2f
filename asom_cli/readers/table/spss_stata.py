"""SPSS and Stata files, read by pyreadstat. User-defined missing values are missing, and dates are dates.

Whether a cell contains a code or its value label depends on the variable's metadata alone, so that `predict`
reads a row identically whichever other rows are present.
"""

from collections import Counter
from functools import partial
from pathlib import Path

import pyarrow as pa
lazy import pandas as pd
lazy import pyreadstat

from asom_cli.readers.corruption import guard_file_read
from asom_cli.readers.limits import MAX_CELLS, check_shape
from asom_cli.readers.options import FileOptions
from asom_cli.readers.table.stored import convert_series
from asom_cli.readers.table.table import Table, make_unique_names

type ValueLabels = dict[float | str, str]

_NUMERIC_MEASURES = ("ordinal", "scale")


def read_spss_or_stata(path: Path, options: FileOptions) -> Table:
    """Read a .sav, .zsav, .por or .dta file. Columns take the variable names."""
    suffix = path.suffix.lower()
    format_name = "a Stata file" if suffix == ".dta" else "an SPSS file"
    with guard_file_read(path, format_name, pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
        frame, metadata = _read_frame_and_metadata(path, suffix, options.encoding)
    columns, kinds = {}, {}
    for name, (variable, series) in zip(make_unique_names(list(frame.columns)), frame.items(), strict=True):
        is_string = metadata.readstat_variable_types[variable] == "string"
        labels = _select_value_labels(metadata, variable, is_string)
        measure = metadata.variable_measure.get(variable)
        is_categorical = is_string or measure not in _NUMERIC_MEASURES
        uses_labels = bool(labels) and is_categorical and (is_string or _is_enumeration(labels, measure))
        columns[name] = _apply_labels(series, labels) if uses_labels else convert_series(series)
        # `kinds` is read only by `fit`, so it may depend on the values. Two codes are a binary feature anyway.
        if is_categorical and (uses_labels or len(labels) > 2) and series.dropna().isin(list(labels)).all():
            kinds[name] = "text"
    return Table(path, columns, kinds=kinds, may_have_totals=False)


def _read_frame_and_metadata(
    path: Path, suffix: str, encoding: str | None
) -> tuple[pd.DataFrame, pyreadstat.metadata_container]:
    """Return the values, with NaN for user-defined missing values, and metadata that lists those values."""
    if suffix == ".por":
        read_file = read_metadata = partial(pyreadstat.read_por, path)
    else:
        read_file = partial(
            pyreadstat.read_dta if suffix == ".dta" else pyreadstat.read_sav, path, encoding=encoding
        )
        read_metadata = partial(read_file, user_missing=True)
    metadata = read_metadata(metadataonly=True)[1]
    column_count = max(len(metadata.column_names), 1)
    check_shape(path, metadata.number_rows or 0, column_count)
    # Some headers do not declare the number of rows.
    frame = read_file(row_limit=MAX_CELLS // column_count + 1)[0]
    check_shape(path, *frame.shape)
    return frame, metadata


def _select_value_labels(
    metadata: pyreadstat.metadata_container, variable: str, is_string: bool
) -> ValueLabels:
    """Return the labels of `variable`, except those of missing values and those that only repeat the code."""
    missing_ranges = [
        bounds for bounds in metadata.missing_ranges.get(variable, []) if isinstance(bounds, dict)
    ]
    return {
        code: label.strip()
        for code, label in metadata.variable_value_labels.get(variable, {}).items()
        # Stata's missing values .a to .z are the string codes of a numeric variable.
        if isinstance(code, str) == is_string
        and not any(bounds["lo"] <= code <= bounds["hi"] for bounds in missing_ranges)
        and label.strip() not in ("", _format_code(code))
    }


def _is_enumeration(labels: ValueLabels, measure: str | None) -> bool:
    """Return whether numeric `labels` enumerate categories, as opposed to marking some values of a quantity."""
    codes = sorted(map(float, labels))
    if {0, 1} <= labels.keys() or {1, 2} <= labels.keys():
        return True
    # SPSS declares new variables nominal, including scales such as 1 to 7 with labelled ends and midpoint.
    are_scale_anchors = len(codes) == 1 or (len(codes) <= 3 and codes[0] <= 1)
    return measure == "nominal" and not are_scale_anchors


def _apply_labels(series: pd.Series, labels: ValueLabels) -> pa.ChunkedArray:
    """Replace each code by its label. A code without a label, or with a shared one, stays distinguishable."""
    label_counts = Counter(labels.values())
    indices, codes = pd.factorize(series)
    texts = [labels.get(code, _format_code(code)) for code in codes]
    texts = [
        f"{text} ({_format_code(code)})" if label_counts[text] > 1 else text
        for code, text in zip(codes, texts, strict=True)
    ]
    return pa.chunked_array([pa.array(texts, pa.string()).take(pa.array(indices, mask=indices < 0))])


def _format_code(code: float | str) -> str:
    return str(code).removesuffix(".0") if isinstance(code, float) else str(code)
