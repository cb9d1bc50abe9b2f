"""Detection of columns that form one series, such as t1 to t144 or a spectrum."""

import re
from collections import defaultdict

import numpy as np

from asom_cli.numeric.arrays import Labels
from asom_cli.profiles.variables import Variables

MIN_SERIES_LENGTH = 8
MIN_ADJACENT_CORRELATION = 0.6
"""The threshold on the median correlation of adjacent columns. Numbered genes and survey items fall below it."""
_NUMBER_PATTERN = re.compile(r"\d+(?:\.\d+)?")


def find_series(variables: Variables, sample_indices: Labels) -> list[int]:
    """Return the largest set of dense variables whose names differ only in numbers, as indices in numeric order.

    Return an empty list unless adjacent variables are correlated on the rows at `sample_indices`.
    """
    dense_variables = variables.dense_variables
    spectrum = [index for index, variable in enumerate(dense_variables) if variable.kind == "frequency"]
    if len(spectrum) >= MIN_SERIES_LENGTH:
        return spectrum
    entries_by_pattern: dict[str, list[tuple[list[float], int]]] = defaultdict(list)
    for index, variable in enumerate(dense_variables):
        # A curve has a linear value axis.
        if not variable.is_circular:
            sort_key = [float(number) for number in _NUMBER_PATTERN.findall(variable.name)]
            entries_by_pattern[_NUMBER_PATTERN.sub("0", variable.name)].append((sort_key, index))
    longest_entries = max([[], *entries_by_pattern.values()], key=len)
    series = [index for _, index in sorted(longest_entries)]
    if len(series) < MIN_SERIES_LENGTH:
        return []
    values = np.ma.masked_invalid([variables.dense_values[index][sample_indices] for index in series])
    z_scores = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    correlations = (z_scores[1:] * z_scores[:-1]).mean(axis=1).filled(0)
    return series if np.median(correlations) >= MIN_ADJACENT_CORRELATION else []
